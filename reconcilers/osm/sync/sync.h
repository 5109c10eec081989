/* One sync of a repository with OSM, in three stages: plan, spool, run. The operator and
 * `lastop osm` share it. Only the last stage writes to OSM, and it no longer reads the source. */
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
    ITEM_BLOCKED, /* by a dependency, or by OSM being away */
} ItemState;

/* A package's part in a sync. */
typedef struct {
    const Package *package;
    Upload upload; /* another thread's while the item is ITEM_UPLOADING */
    Step step;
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
} Memory;

typedef struct {
    Owner owner;
    /* Refusals are forgotten when this text changes. May be NULL. */
    const char *epoch;

    /* These may be NULL. They run on the caller's thread. */
    Memory (*recall)(void *data, const Package *package); /* borrowed until the next call */
    /* During sync_run. The first holds uploads up, and the second does only a small piece of work
     * while they run, and returns whether it has more. */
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
