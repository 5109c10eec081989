#include "reconcilers/osm/sync/sync.h"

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

const char *sync_item_activity(const SyncItem *item)
{
    return item->upload.sending == SEND_ARCHIVE ? "uploading" : "marking";
}

void sync_warn(const Sync *sync, Problems *problems)
{
    for (size_t i = 0; i < sync->count; i++)
        if (sync->items[i].stale_files)
            problems_add(problems, PROBLEM_WARNING, sync->items[i].package->dir, 0,
                         STALE_FILES_WARNING);
}

void item_settle(SyncItem *item, ItemState state, const char *reason, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    item->state = state;
    item->reason = reason;
    replace_string(&item->message, text_clean(message, MESSAGE_MAX));
}

void item_settle_action(SyncItem *item)
{
    const Record *live = &item->upload.live;
    AUTO(char) *foreign = item->action == SYNC_FOREIGN
                              ? owner_explain_foreign(item->upload.owner, live->marks.owner)
                              : NULL;
    if (foreign)
        item_settle(item, ITEM_STALLED, "OwnedElsewhere", "in OSM it %s", foreign);
    else if (item->action == SYNC_AMBIGUOUS)
        item_settle(item, ITEM_STALLED, "Ambiguous",
                    "OSM has %zu packages with this id; delete all but one", live->duplicates + 1);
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

    ARRAY_EACH(needed, package->dependencies, package->dependency_count) {
        if (needed->package)
            buf_printf(&inputs, " %s", needed->package->digest);
        else
            describe_live(&inputs, sync, needed->kind, needed->id);
    }
    return digest_of(DIGEST_SHA256, buf_text(&inputs));
}
