/* What an instance's status remembers of OSM between runs. */
#pragma once

#include "controller/status/status.h"
#include "reconcilers/osm/instance/ns_step.h"

/* Forgets the request that was sent: it has arrived, or no longer matters. */
void ns_status_resolve(Status *status);

/* Sets `instanceId`, or with "" clears it. A change drops what is known of the old instance. */
void ns_status_hold(Status *status, const char *instance_id);
/* Stores what a step has found out about the instance. */
void ns_status_observe(Status *status, const NsStep *step, const NsFacts *facts);
