#pragma once

#include "reconcilers/osm/sync/sync.h"

/* Packs every pending item. ERROR_CONFLICT says that the source changed, and must be read again. */
MUST_CHECK int sync_spool(Sync *sync, Error *error);

/* Uploads, dependencies first, until every item is settled. */
void sync_run(Sync *sync);
