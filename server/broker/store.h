/* The resources that requests become, and the Secrets with their parameters. All reads are live,
 * and all writes guarded, so replicas need no lock among them. */
#pragma once

#include "base/scan.h"
#include "reconcilers/services/platform.h"
#include "server/broker/call.h"

/* On a binding: its ServiceInstance's name. */
#define BOUND_INSTANCE_LABEL "lastop.dev/broker-api-instance"

typedef struct {
    char text[sizeof "osb-" + 32];
} StoreName;

/* The name of the resource for an instance's or a binding's id. */
StoreName store_name(const char *id);

/* Whether a resource came through this API and, if it is a binding, has the path's instance. */
bool store_is_addressed(const Request *request, Span object);

/* What the path names. `text` stays empty if there is none, or not store_is_addressed. */
MUST_CHECK int store_read_text(Call *call, Buf *text);
/* These give NULL likewise: the same as a tree, and for a binding's path its instance. */
MUST_CHECK int store_find(Call *call, json_t **ret);
MUST_CHECK int store_find_instance(Call *call, json_t **ret);

/* The parameters that its spec asks for. */
MUST_CHECK int store_parameters(Call *call, const json_t *object, json_t **ret);
/* The resolved spec (see drivers/job.h) that is in force, always with `given` and `credentials`.
 * It is from the record, which is written before status says that an operation has succeeded. */
MUST_CHECK int store_applied(Call *call, const json_t *object, json_t **ret);

/* Whether nothing is known yet of its present generation, or that is being worked on. */
bool store_is_pending(const json_t *object);

/* Makes what the path names. It refuses with 409 if the id is taken by what store_find hides. */
MUST_CHECK int store_create(Call *call, json_t *spec, const json_t *parameters, json_t **ret);
/* Merges `changes` into the spec, replaces the parameters unless NULL, and always raises the
 * generation, which also runs a failed action again. */
MUST_CHECK int store_change(Call *call, const json_t *object, json_t *changes,
                            const json_t *parameters, json_t **ret);
/* Gives NULL if it went at once. */
MUST_CHECK int store_delete(Call *call, const json_t *object, json_t **ret);
/* Deletes the parameter Secrets for the path, if its resource is gone or going. */
MUST_CHECK int store_sweep(Call *call);
