/* sync_plan: decides what each package needs, and writes nothing. */

#include "base/text.h"
#include "reconcilers/osm/sync/compare.h"
#include "reconcilers/osm/sync/sync.h"

/* Settles an item if a package that it needs is neither in the repository nor in OSM. */
static void check_outside_dependencies(const Sync *sync, SyncItem *item)
{
    const Package *package = item->package;
    for (size_t i = 0; i < package->dependency_count && item->state == ITEM_PENDING; i++) {
        const Dependency *needed = &package->dependencies[i];
        const char *kind = package_kind_name(needed->kind);
        if (needed->package)
            continue;

        const Record *live = catalog_find(&sync->catalog, needed->kind, needed->id);
        bool maybe_broken = !live || owner_has_mark(&sync->options.owner, live->marks.owner);
        if (maybe_broken && !sync->repository->complete)
            item_settle(item, ITEM_BLOCKED, "DependencyNotReady",
                        "waiting for the %s %s, which no readable package provides", kind,
                        needed->id);
        else if (!live)
            item_settle(item, ITEM_STALLED, REASON_MISSING,
                        "%s:%d: the %s %s is neither in the repository nor in OSM",
                        package->descriptor_path, needed->line, kind, needed->id);
    }
}

static int is_in_use(const Sync *sync, const SyncItem *item, bool *ret, Error *error)
{
    AUTO(json_t) *users = NULL;
    if (catalog_users(sync->nbi, &item->upload.live, &users, error) < 0)
        return -1;
    *ret = json_array_size(users) > 0;
    return 0;
}

/* Settles an item that OSM has refused before, unless something has changed since. */
static int repeat_refusal(const Sync *sync, SyncItem *item, const LastSync *earlier, Error *error)
{
    Digest hash = item_refusal_hash(sync, item);
    if (!streq(earlier->refusal, hash.hex) || catalog_refusal_is_temporary(earlier->message))
        return 0;

    bool was_in_use = streq(earlier->reason, REASON_IN_USE) && item->upload.live.uuid,
         stands = true;
    if (was_in_use && is_in_use(sync, item, &stands, error) < 0)
        return -1;
    if (stands) {
        item_settle(item, ITEM_STALLED, was_in_use ? REASON_IN_USE : REASON_REFUSED, "%s",
                    earlier->message);
        item->refusal = hash;
    }
    return 0;
}

static int has_same_record(const Sync *sync, const SyncItem *item, bool *ret, Error *error)
{
    const Record *live = &item->upload.live;
    AUTO(Descriptor) *descriptor = NULL;
    AUTO(json_t) *record = NULL;
    if (package_descriptor(item->package, &descriptor, error) < 0 ||
        catalog_get(sync->nbi, live->kind, live->uuid, &record, error) < 0)
        return -1;
    *ret = compare_record(record, descriptor->body);
    return 0;
}

/* An upload would make running instances look outdated, so a package that has the right content
 * already is only marked. */
static int inspect_unowned(const Sync *sync, SyncItem *item, Error *error)
{
    bool same_record = false, same_files = false, used = false;
    if (has_same_record(sync, item, &same_record, error) < 0 ||
        (same_record &&
         compare_files(sync->nbi, &item->upload.live, item->package, &same_files, error) < 0) ||
        (same_record && !same_files && is_in_use(sync, item, &used, error) < 0))
        return -1;
    item->upload.sending = same_files ? SEND_MARKS : used ? SEND_STALE_MARKS : SEND_ARCHIVE;
    item->stale_files = used;
    return 0;
}

static int inspect_stale(const Sync *sync, SyncItem *item, bool untouched, Error *error)
{
    bool same_record = true;
    if (is_in_use(sync, item, &item->stale_files, error) < 0 ||
        (item->stale_files && !untouched && has_same_record(sync, item, &same_record, error) < 0))
        return -1;
    if (item->stale_files) {
        item->action = same_record ? SYNC_NONE : SYNC_RESTORE;
        item->upload.sending = SEND_RECORD;
    }
    return 0;
}

/* An edit of the record leaves the marks as they are, and so does an upload to a release that does
 * not count them. */
static int inspect_current(const Sync *sync, SyncItem *item, Error *error)
{
    const Record *live = &item->upload.live;
    bool same = false;
    if (has_same_record(sync, item, &same, error) < 0 ||
        (same && !live->revision &&
         compare_files(sync->nbi, live, item->package, &same, error) < 0))
        return -1;
    item->upload.altered = !same;
    item->action = upload_next_action(&item->upload);
    return 0;
}

/* Looks closer where the marks alone do not say what has to be sent. */
static int inspect(const Sync *sync, SyncItem *item, const LastSync *earlier, Error *error)
{
    bool untouched = streq(earlier->modified, item->upload.live.modified.text);
    if (item->action == SYNC_CREATE && *earlier->uuid)
        item->action = SYNC_RESTORE;
    if (item->action == SYNC_ADOPT)
        return inspect_unowned(sync, item, error);
    if (item->action == SYNC_REFRESH)
        return inspect_stale(sync, item, untouched, error);
    return item->action == SYNC_NONE && !untouched ? inspect_current(sync, item, error) : 0;
}

static int plan_item(Sync *sync, SyncItem *item, Error *error)
{
    const Package *package = item->package;
    if (package->problem) {
        item_settle(item, ITEM_STALLED, "InvalidPackage", "%s", package->problem);
        return 0;
    }

    const Record *live = catalog_find(&sync->catalog, package->kind, package->id);
    LastSync earlier = sync->options.last_sync
                           ? sync->options.last_sync(sync->options.data, package)
                           : (LastSync){"", "", "", "", ""};
    item->upload = (Upload){package, &sync->options.owner, sync->options.scope};
    if (live)
        item->upload.live = record_copy(live);
    item->action = upload_next_action(&item->upload);

    if (repeat_refusal(sync, item, &earlier, error) < 0 ||
        (item->state == ITEM_PENDING && inspect(sync, item, &earlier, error) < 0))
        return -1;
    if (item->state == ITEM_PENDING && !sync_action_uploads(item->action))
        item_settle_action(item);
    else if (item->state == ITEM_PENDING && !item_block(sync, item))
        check_outside_dependencies(sync, item);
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
