/* Takes out of OSM what has left an OsmRepository's source, or all that a deleted one owns.
 * Instances go first, then packages. */
#pragma once

#include "reconcilers/osm/source.h"
#include "reconcilers/osm/sync/prune.h"

/* Returns false if pruning is off or nothing is left to prune, and otherwise gives the run's
 * outcome. */
bool removal_prune(Reconcile *r, const Source *source, const Sync *sync, Outcome *ret);

/* The whole reconcile of a repository that is being deleted. */
Outcome removal_finalize(Reconcile *r);
