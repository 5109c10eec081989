/* An OsmNetworkService's status: OSM's operations as its own, and what it remembers between runs.
 *
 *     requested --OSM answers, or its operation shows--> followed --that ends--> finished
 *
 * Every text is masked with `secrets`, an array for redact. */
#pragma once

#include "controller/reconcile.h"
#include "reconcilers/osm/ns_step.h"

/* Notes that the step's request is about to be sent. Save this before it is. */
void ns_status_request(Reconcile *r, const NsStep *step, const NsFacts *facts);
/* The request is known to have arrived, or to have had no effect. */
void ns_status_resolve(Reconcile *r);
/* For how much longer a request without an answer may yet arrive; 0 if there is none, or it has. */
Usec ns_status_doubt(const Reconcile *r, const NsFacts *facts);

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
