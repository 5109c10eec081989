/* A repository's syncs as operations in its status. */
#pragma once

#include "controller/runtime/reconcile.h"

/* Says what is going on, and begins an operation unless one is running. */
void sync_status_describe(Reconcile *r, const char *reason, int progress, const char *description);

/* Ends the operation. A result that is the same as the last one does not begin another. */
Outcome sync_status_end(Reconcile *r, OperationState state, const char *reason, const char *text);

/* For a stall that a change in OSM may end: runs again after as long as it has lasted so far. */
Outcome sync_status_recheck(Reconcile *r, Outcome stalled);

/* For r->error: ends the operation if trying again cannot help, and otherwise retries. */
Outcome sync_status_fail(Reconcile *r, const char *reason);
/* The same for an error from OSM. */
Outcome sync_status_osm_failed(Reconcile *r);
