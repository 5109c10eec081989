/* One sync of a repository with OSM, for the operator and `lastop osm` alike: sync_plan, then
 * sync_spool, then sync_run. Only the last writes to OSM, and it no longer reads the source. */
#pragma once

#include "reconcilers/osm/repository/repository.h"
#include "reconcilers/osm/sync/upload.h"

/* OSM takes writes in turn, so more would only wait there. */
#define SYNC_UPLOADS_MAX 4

#define REASON_IN_USE "InUse"
#define REASON_MISSING "MissingDependency"
#define REASON_REFUSED "Refused"

typedef enum {
    ITEM_PENDING,
    ITEM_UPLOADING,
    ITEM_IN_SYNC, /* it needed no write */
    ITEM_WRITTEN,
    ITEM_STALLED, /* trying again cannot help until something changes */
    ITEM_FAILED,  /* trying again may help */
    ITEM_BLOCKED, /* by a dependency, or by an outage of OSM */
} ItemState;

/* A package's part in a sync. It is *settled* once it is neither pending nor uploading. */
typedef struct {
    const Package *package;
    Upload upload; /* another thread's while the item is ITEM_UPLOADING */
    SyncAction action;
    ItemState state;
    const char *reason; /* in CamelCase, once it is settled */
    char *message;
    bool stale_files; /* it counts as in sync, but the files that OSM stores are older */
    /* If OSM refused the package: a hash of all that the refusal could depend on. Otherwise "". */
    Digest refusal;
} SyncItem;

/* What an earlier sync found. A string is "" where it found nothing. */
typedef struct {
    const char *refusal, *reason, *message;
    const char *uuid, *modified; /* of the record when it was last known to be in sync */
} LastSync;

typedef struct {
    Owner owner;
    /* Refusals are forgotten when this text changes. May be NULL. */
    const char *epoch;

    /* These may be NULL. They run on the caller's thread. */
    LastSync (*last_sync)(void *data, const Package *package); /* borrowed until the next call */
    /* During sync_run. No upload starts while `on_change` runs, so it must be quick. `on_idle` runs
     * beside the uploads, does a small piece of work, and returns whether it has more. */
    void (*on_change)(void *data, const SyncItem *item);
    bool (*on_idle)(void *data);
    void *data;

    const char *scope; /* see Marks; may be NULL */
} SyncOptions;

typedef struct {
    const Repository *repository;
    Nbi *nbi;
    SyncOptions options;
    Catalog catalog; /* as it was before any write */
    SyncItem *items; /* one for each package, in the same order */
    size_t count;
    size_t planned, finished; /* uploads */
    Error outage;             /* what put OSM out of reach, after which no upload starts */
    Fd spool;
} Sync;

void sync_free(Sync *sync);
DEFINE_AUTO(Sync, sync_free)

/* Reads OSM and decides. Each item is then settled or ITEM_PENDING. The arguments are borrowed. */
MUST_CHECK int sync_plan(const Repository *repository, Nbi *nbi, const SyncOptions *options,
                         Sync **ret, Error *error);
/* Packs every pending item. ERROR_CONFLICT says that the source changed, and must be read again. */
MUST_CHECK int sync_spool(Sync *sync, Error *error);
/* Uploads, dependencies first, until every item is settled. */
void sync_run(Sync *sync);

#define STALE_FILES_WARNING                                                                        \
    "OSM's record is current, but its stored files are not; they are uploaded once no instance "   \
    "uses the package"

size_t sync_count(const Sync *sync, ItemState state);
/* NULL if there is none. */
const SyncItem *sync_first(const Sync *sync, ItemState state);
bool sync_item_succeeded(const SyncItem *item);
/* "uploading", or "marking" for one whose files are not sent. */
const char *sync_item_activity(const SyncItem *item);

/* Adds a warning for each package with stale files. */
void sync_warn(const Sync *sync, Problems *problems);

/* The rest is for planning and running. */

void item_settle(SyncItem *item, ItemState state, const char *reason, const char *pattern, ...)
    PRINTF(4, 5);
/* Settles an item whose action is not an upload. */
void item_settle_action(SyncItem *item);
/* Settles an item, and returns true, if a package that it needs has gone wrong. */
bool item_block(const Sync *sync, SyncItem *item);

/* For `refusal`. */
Digest item_refusal_hash(const Sync *sync, const SyncItem *item);
