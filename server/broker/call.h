/* One request to the broker API, and the steps that its routes share.
 *
 * A step returns a negative int to end the call: either it has answered, or `error` says why it
 * could not. */
#pragma once

#include <stdatomic.h>

#include "controller/runtime/manager.h"
#include "server/broker/login.h"
#include "server/broker/tombstones.h"
#include "server/http/server.h"

#define VERSION_HEADER "X-Broker-API-Version"
#define REQUEST_IDENTITY_HEADER "X-Broker-API-Request-Identity"
#define ORIGINATING_IDENTITY_HEADER "X-Broker-API-Originating-Identity"

typedef struct {
    Manager *manager;
    const char *namespace;
    json_t *bundle_selector, *target_selector; /* NULL if not given */
    char *certificate_file, *key_file;
    Login login;
    Tombstones deleted_instances, deleted_bindings;
    atomic_int waiting_calls;
} BrokerApi;

typedef struct {
    BrokerApi *api;
    Kube *kube;
    const Request *request;
    Response *response;
    const Resource *resource; /* that the path names */
    json_t *body;             /* of a PUT or PATCH; an object */

    bool answered;
    Error error;
} Call;

/* A route on a worker. It is run again after a conflicting write. */
typedef int (*CallStep)(Call *call);
void call_run(BrokerApi *api, CallStep step, const Request *request, Response *response);

/* Which kind the path names, and by which id. */
const Resource *call_resource(const Request *request);
const char *call_id(const Request *request);
/* The x in the client's version 2.x, or -1. */
int call_minor_version(const Request *request);
/* The user on whose behalf the platform asks, or "", as a new string. */
char *call_requester(const Call *call);

/* An error body. `code` may be NULL. */
void call_write_error(Response *response, int status, const char *code, const char *description);

/* These answer. `owned` may be NULL for an empty object. */
int call_answer(Call *call, int status, json_t *owned);
void call_set_refusal(Call *call, int status, const char *code, const char *pattern, ...)
    PRINTF(4, 5);
#define call_refuse(...) (call_set_refusal(__VA_ARGS__), -1)
#define call_refuse_busy(call, what)                                                               \
    call_refuse(call, 422, "ConcurrencyError", "%s; try again when that has ended", what)

/* Refuses a body that lacks one of these strings. The list ends with NULL. */
MUST_CHECK int call_require_fields(Call *call, const char *const *names);

/* A shallow copy of the body's object at `key`, or a new empty one. */
json_t *call_object(const Call *call, const char *key);

/* Whether the query has accepts_incomplete=true. */
bool call_will_poll(const Call *call);
/* Refuses a client that will not poll, unless it predates asynchronous bindings and can wait. */
MUST_CHECK int call_require_async(Call *call);
