/* How a repository's packages depend on each other. */
#pragma once

#include "reconcilers/osm/package/package.h"

/* Links each dependency to its package, and sorts `packages` so that dependencies come first.
 * Duplicates fail, and so does at least one member of each cycle: a dependency that comes later has
 * failed. One that is not among them is a warning, since OSM may have it.
 *
 * Returns false if a descriptor could not be read, so that nothing can be said to be missing. */
bool graph_build(Package **packages, size_t count, Problems *problems);
