/* What an OsmRepository remembers in order to hold a prune back: `status.pruneBaseline`, which
 * describes the last revision that needed no approval or had one. Errors go to r->error. */
#pragma once

#include "reconcilers/osm/source.h"
#include "reconcilers/osm/sync/safeguard.h"

#define APPROVE_PRUNE_ANNOTATION "lastop.dev/approve-prune"

/* Makes one if there is none. Call it before the revision's services are generated. */
void baseline_start(Reconcile *r, const Source *source);

/* Fills in the rest of a request that has its packages and instances, and moves the baseline to
 * this revision unless the request waits for an approval.
 *
 * An approval is for one revision under one spec. Its annotation is removed once the spec changes
 * or nothing is left to prune, since the same revision may later lose more by a change of spec. */
MUST_CHECK int baseline_compare(Reconcile *r, const Source *source, PruneRequest *request);
