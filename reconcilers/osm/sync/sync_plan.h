/* What planning a sync and running it share. For those two files only. */
#pragma once

#include "reconcilers/osm/sync/sync.h"

void item_settle(SyncItem *item, ItemState state, const char *reason, const char *pattern, ...)
    PRINTF(4, 5);
/* Settles an item whose step is not an upload. */
void item_settle_step(SyncItem *item);
/* Settles an item, and returns true, if a package that it needs has gone wrong. */
bool item_block(const Sync *sync, SyncItem *item);

Digest item_refusal_hash(const Sync *sync, const SyncItem *item);
