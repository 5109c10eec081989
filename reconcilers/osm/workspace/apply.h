#pragma once

#include "reconcilers/osm/workspace/workspace.h"

/* Connects, uploads packages, brings instances in line, and prunes if that is asked for. It tells
 * of each package or instance that fails, and counts those with the repository's errors. */
MUST_CHECK int workspace_apply(Workspace *w, size_t *ret_failures, Error *error);
