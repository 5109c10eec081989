#include "reconcilers/osm/sync_plan.h"

#include <inttypes.h>

#include "base/text.h"

#define MESSAGE_MAX 1024

void sync_free(Sync *sync)
{
    if (!sync)
        return;
    for (size_t i = 0; i < sync->count; i++) {
        osm_record_done(&sync->items[i].upload.live);
        free(sync->items[i].message);
    }
    free(sync->items);
    catalog_done(&sync->catalog);
    fd_done(&sync->spool);
    free(sync);
}

size_t sync_count(const Sync *sync, ItemState state)
{
    size_t count = 0;
    for (size_t i = 0; i < sync->count; i++)
        count += sync->items[i].state == state;
    return count;
}

const SyncItem *sync_first(const Sync *sync, ItemState state)
{
    for (size_t i = 0; i < sync->count; i++)
        if (sync->items[i].state == state)
            return &sync->items[i];
    return NULL;
}

bool sync_item_succeeded(const SyncItem *item)
{
    return item->state == ITEM_IN_SYNC || item->state == ITEM_WRITTEN;
}

void item_settle(SyncItem *item, ItemState state, const char *reason, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO(char) *message = vformat(pattern, arguments);
    va_end(arguments);

    item->state = state;
    item->reason = reason;
    replace_string(&item->message, text_clean(message, MESSAGE_MAX));
}

void item_settle_step(SyncItem *item)
{
    const Record *live = &item->upload.live;
    if (item->step == STEP_FOREIGN)
        item_settle(item, ITEM_STALLED, "OwnedElsewhere", "in OSM it belongs to %s",
                    live->marks.owner);
    else if (item->step == STEP_AMBIGUOUS)
        item_settle(item, ITEM_STALLED, "Ambiguous",
                    "OSM has %zu packages with this id; delete all but one", live->twins + 1);
    else
        item_settle(item, ITEM_IN_SYNC, "InSync", "in sync");
}

static bool has_gone_wrong(const SyncItem *item)
{
    return item->state == ITEM_STALLED || item->state == ITEM_FAILED || item->state == ITEM_BLOCKED;
}

bool item_block(const Sync *sync, SyncItem *item)
{
    for (size_t i = 0; i < item->package->dependency_count; i++) {
        const Package *needed = item->package->dependencies[i].package;
        if (needed && has_gone_wrong(&sync->items[needed->position])) {
            item_settle(item, ITEM_BLOCKED, "DependencyNotReady", "waiting for the %s %s",
                        package_kind_name(needed->kind), needed->id);
            return true;
        }
    }
    return false;
}

/* Settles an item, and returns true, if a package that it needs is not to be had. */
static bool lacks_outside_dependency(const Sync *sync, SyncItem *item)
{
    const Package *package = item->package;
    for (size_t i = 0; i < package->dependency_count && item->state == ITEM_PENDING; i++) {
        const Dependency *needed = &package->dependencies[i];
        const char *kind = package_kind_name(needed->kind);
        if (needed->package)
            continue;

        const Record *live = catalog_find(&sync->catalog, needed->kind, needed->id);
        bool maybe_broken = !live || streq(live->marks.owner, sync->options.owner);
        if (maybe_broken && !sync->repository->complete)
            item_settle(item, ITEM_BLOCKED, "DependencyNotReady",
                        "waiting for the %s %s, which no readable package provides", kind,
                        needed->id);
        else if (!live)
            item_settle(item, ITEM_STALLED, "MissingDependency",
                        "%s:%d: the %s %s is neither in the repository nor in OSM",
                        package->descriptor_path, needed->line, kind, needed->id);
    }
    return item->state != ITEM_PENDING;
}

static void describe_live(Buf *out, const Sync *sync, PackageKind kind, const char *id)
{
    const Record *live = catalog_find(&sync->catalog, kind, id);
    buf_printf(out, " %s:%" PRId64, live ? live->uuid : "", live ? live->revision : 0);
}

Digest item_refusal_hash(const Sync *sync, const SyncItem *item)
{
    const Package *package = item->package;
    AUTO(Buf) inputs = buf_make(BUF_UNLIMITED);
    buf_printf(&inputs, "%s %s", text_or(sync->options.epoch, ""), package->digest);
    describe_live(&inputs, sync, package->kind, package->id);

    for (size_t i = 0; i < package->dependency_count; i++) {
        const Dependency *needed = &package->dependencies[i];
        if (needed->package)
            buf_printf(&inputs, " %s", needed->package->digest);
        else
            describe_live(&inputs, sync, needed->kind, needed->id);
    }
    return digest_of(DIGEST_SHA256, buf_text(&inputs));
}

/* Settles an item that OSM has refused before, unless something has changed since. */
static int recall_refusal(const Sync *sync, SyncItem *item, Error *error)
{
    Refusal earlier;
    Digest hash = item_refusal_hash(sync, item);
    if (!sync->options.recall ||
        !sync->options.recall(sync->options.data, item->package, &earlier) ||
        !streq(earlier.hash, hash.hex))
        return 0;

    bool was_in_use = streq(earlier.reason, REASON_IN_USE) && item->upload.live.uuid, stands = true;
    if (was_in_use && catalog_is_in_use(sync->nbi, &item->upload.live, &stands, error) < 0)
        return -1;
    if (stands) {
        item_settle(item, ITEM_STALLED, was_in_use ? REASON_IN_USE : "Refused", "%s",
                    earlier.message);
        item->refusal = hash;
    }
    return 0;
}

static int plan_item(Sync *sync, SyncItem *item, Error *error)
{
    const Package *package = item->package;
    if (package->problem) {
        item_settle(item, ITEM_STALLED, "InvalidPackage", "%s", package->problem);
        return 0;
    }

    const Record *live = catalog_find(&sync->catalog, package->kind, package->id);
    item->upload = (Upload){package, sync->options.owner};
    if (live)
        item->upload.live = record_copy(live);
    item->step = upload_next_step(&item->upload);

    if (!step_uploads(item->step))
        item_settle_step(item);
    else if (!item_block(sync, item) && !lacks_outside_dependency(sync, item))
        return recall_refusal(sync, item, error);
    return 0;
}

int sync_plan(const Repository *repository, Nbi *nbi, const SyncOptions *options, Sync **ret,
              Error *error)
{
    AUTO(Sync) *sync = NEW(Sync, repository, nbi, *options, .spool = -1);
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        if (catalog_load(&sync->catalog, nbi, kind, error) < 0)
            return -1;

    for (size_t i = 0; i < repository->count; i++)
        APPEND(sync->items, sync->count, (SyncItem){.package = repository->packages[i]});
    for (size_t i = 0; i < sync->count; i++)
        if (plan_item(sync, &sync->items[i], error) < 0)
            return -1;

    sync->planned = sync_count(sync, ITEM_PENDING);
    *ret = TAKE(sync);
    return 0;
}
