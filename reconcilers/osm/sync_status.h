/* A repository's syncs as operations in its status. */
#pragma once

#include "controller/runtime/reconcile.h"

/* Says what is going on, and begins an operation unless one is running. */
void sync_status_describe(Reconcile *r, const char *reason, int progress, const char *description);

/* Ends the operation. A result that is no news does not become another one. */
Outcome sync_status_end(Reconcile *r, OperationState state, const char *reason, const char *text);

/* Runs a repository again that has stalled on OSM's state, after as long as it has been stalled. */
Outcome sync_status_look_again(Reconcile *r, Outcome stalled);

/* For r->error: ends the operation if trying again cannot help, and otherwise retries. */
Outcome sync_status_fail(Reconcile *r, const char *reason);
/* The same for an error from OSM. */
Outcome sync_status_osm_failed(Reconcile *r);
