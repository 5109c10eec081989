#pragma once

#include "reconcilers/osm/sync/sync.h"

/* Reads OSM and decides. Each item is then settled or ITEM_PENDING. The arguments are borrowed. */
MUST_CHECK int sync_plan(const Repository *repository, Nbi *nbi, const SyncOptions *options,
                         Sync **ret, Error *error);
