/* How a repository's packages depend on each other. */
#pragma once

#include "reconcilers/osm/package.h"

/* Links each dependency to its package, and sorts `packages` so that dependencies come first.
 * Duplicates and members of a cycle fail. A dependency that is not among them is a warning, since
 * OSM may have it. */
void graph_build(Package **packages, size_t count, Problems *problems);
