/* What a sync does to one package, from what the repository and OSM hold. No I/O. */
#pragma once

#include "reconcilers/osm/client/catalog.h"
#include "reconcilers/osm/client/owner.h"

typedef enum {
    SYNC_NONE,
    SYNC_CREATE,
    SYNC_UPDATE,
    SYNC_ADOPT,     /* it is there without an owner, or with one to take it from */
    SYNC_RESTORE,   /* it was ours and current, but someone has changed or deleted it */
    SYNC_REFRESH,   /* it was adopted with stale files */
    SYNC_FOREIGN,   /* it has another owner */
    SYNC_AMBIGUOUS, /* several have its id */
} SyncAction;

/* Goes before the digest in the marks if the record is current and the stored files are not. */
#define STALE_MARK "stale-"

/* `live` is NULL if OSM has no package of that id. */
SyncAction sync_action_for(const Owner *owner, const char *digest, const Record *live);
bool sync_action_uploads(SyncAction action);

/* "create" and "created". */
const char *sync_action_name(SyncAction action);
const char *sync_action_done_name(SyncAction action);
