#pragma once

#include "reconcilers/osm/workspace/workspace.h"

/* What a workspace holds and, if it is connected, what applying it would do, in the form that
 * `lastop osm plan -o json` prints. Problems that only OSM can show join the repository's. */
MUST_CHECK int workspace_preview(const Workspace *w, json_t **ret, Error *error);
