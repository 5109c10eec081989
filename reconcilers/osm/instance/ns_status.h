/* An OsmNetworkService's status: OSM's operations as its own, and what it remembers between runs.
 *
 *     requested --OSM answers, or its operation shows--> followed --that ends--> finished
 *
 * Every text is masked with `secrets`, an array for redact. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/osm/instance/ns_step.h"

/* Notes that the step's request is about to be sent. Save this before it is. `inputs` tells later
 * whether the same is still asked for. */
void ns_status_request(Reconcile *r, const NsStep *step, const NsFacts *facts, const char *inputs);
/* That request, as in ns_pending.h, or NULL. */
json_t *ns_status_pending(const Reconcile *r);
/* Forgets it: it has arrived, or no longer matters. */
void ns_status_resolve(Reconcile *r);

/* The OSM operation that is being followed, or "". */
const char *ns_status_followed(const Reconcile *r);
/* Follows one of OSM's operations from now on, whoever started it. */
void ns_status_follow(Reconcile *r, const json_t *operation);
/* Shows how it stands, and returns whether it still runs. `operation` is NULL if it is gone. */
bool ns_status_show(Reconcile *r, const json_t *operation, const json_t *instance,
                    const json_t *secrets);

/* Takes hold of an instance, or with "" lets go. */
void ns_status_hold(Reconcile *r, const char *instance_id);
void ns_status_observe(Reconcile *r, const NsStep *step, const NsFacts *facts);
