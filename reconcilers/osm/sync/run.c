/* sync_spool and sync_run: packs the pending packages, and uploads several at once. */

#include <unistd.h>

#include "base/thread.h"
#include "reconcilers/osm/package/archive.h"
#include "reconcilers/osm/sync/sync.h"

typedef struct Runner Runner;

/* One upload under way. Until it has ended, its thread has the item's `upload` to itself. */
typedef struct {
    Runner *runner;
    SyncItem *item; /* NULL while the slot is free */
    Thread *thread;
    bool ended, failed;
    Error error;
} Slot;

struct Runner {
    Sync *sync;
    HttpHooks hooks;
    Slot slots[SYNC_UPLOADS_MAX];
    size_t busy;
    size_t first_pending;

    Mutex mutex; /* guards each slot's `ended` */
    Cond some_ended;
};

static int spool_item(Sync *sync, SyncItem *item, Error *error)
{
    const Package *package = item->package;
    if (sync->spool < 0 && archive_open_spool(&sync->spool, error) < 0)
        return -1;

    off_t start = lseek(sync->spool, 0, SEEK_CUR);
    if (archive_pack(&package->contents, sync->repository->tree, package->top, sync->spool, error) <
        0)
        return -1;
    item->upload.archive = (HttpFile){sync->spool, start, lseek(sync->spool, 0, SEEK_CUR) - start};
    return 0;
}

int sync_spool(Sync *sync, Error *error)
{
    ARRAY_EACH(item, sync->items, sync->count) {
        if (item->state != ITEM_PENDING || item->upload.sending != SEND_ARCHIVE ||
            spool_item(sync, item, error) == 0)
            continue;
        if (tree_changed(sync->repository->tree))
            return fail(error, ERROR_CONFLICT, "the source changed while it was read");
        return -1;
    }
    return 0;
}

static void announce(const Sync *sync, const SyncItem *item)
{
    if (sync->options.on_change)
        sync->options.on_change(sync->options.data, item);
}

static void run_slot(void *data)
{
    Slot *slot = data;
    Runner *runner = slot->runner;
    http_set_hooks(runner->hooks);
    slot->failed = upload_perform(&slot->item->upload, runner->sync->nbi, &slot->error) < 0;

    LOCKED(&runner->mutex);
    slot->ended = true;
    pthread_cond_signal(&runner->some_ended);
}

static void start(Runner *runner, SyncItem *item)
{
    Slot *slot = runner->slots;
    while (slot->item)
        slot++;
    item->state = ITEM_UPLOADING;
    runner->busy++;
    *slot = (Slot){.runner = runner, .item = item};
    slot->thread = thread_start("osm-upload", run_slot, slot);
}

static bool can_start(const Sync *sync, const SyncItem *item)
{
    for (size_t i = 0; i < item->package->dependency_count; i++) {
        const Package *needed = item->package->dependencies[i].package;
        if (needed && !sync_item_succeeded(&sync->items[needed->position]))
            return false;
    }
    return true;
}

/* Items are in dependency order, so one pass carries a failure to all that depend on it. */
static void start_or_block(Runner *runner)
{
    Sync *sync = runner->sync;
    for (size_t i = runner->first_pending; i < sync->count && runner->busy < SYNC_UPLOADS_MAX;
         i++) {
        SyncItem *item = &sync->items[i];
        if (item->state != ITEM_PENDING) {
            runner->first_pending += i == runner->first_pending;
            continue;
        }

        if (sync->outage.code != ERROR_NONE)
            item_settle(item, ITEM_BLOCKED, "Interrupted", "not tried: %s", sync->outage.message);
        else if (!item_block(sync, item) && can_start(sync, item))
            start(runner, item);

        sync->finished += item->state == ITEM_BLOCKED;
        if (item->state != ITEM_PENDING)
            announce(sync, item);
    }
}

/* NULL if none has ended by the deadline. */
static Slot *await_slot(Runner *runner, Usec deadline)
{
    LOCKED(&runner->mutex);
    for (;;) {
        for (Slot *slot = runner->slots; slot < runner->slots + SYNC_UPLOADS_MAX; slot++)
            if (slot->item && slot->ended)
                return slot;
        if (clock_now() >= deadline)
            return NULL;
        cond_wait_until(&runner->some_ended, &runner->mutex, deadline);
    }
}

static void settle_refusal(const Sync *sync, SyncItem *item, const Error *error)
{
    if (catalog_refusal_is_temporary(error->message)) {
        item_settle(item, ITEM_FAILED, REASON_REFUSED, "%s", error->message);
        return;
    }

    const char *way_out = item->package->kind == PACKAGE_VNFD
                              ? "change software-version too, or end the instances"
                              : "give it a new id, or end the instances";
    if (catalog_refused_in_use(error))
        item_settle(item, ITEM_STALLED, REASON_IN_USE,
                    "in use, so its descriptor cannot change; %s. %s", way_out, error->message);
    else
        item_settle(item, ITEM_STALLED, REASON_REFUSED, "%s", error->message);
    item->refusal = item_refusal_hash(sync, item);
}

static void settle_failure(Sync *sync, SyncItem *item, const Error *error)
{
    ErrorCode code = error->code;
    bool locked_out = code == ERROR_DENIED && nbi_login_rejected(sync->nbi);
    if (code == ERROR_INVALID || code == ERROR_EXISTS || (code == ERROR_DENIED && !locked_out)) {
        settle_refusal(sync, item, error);
        return;
    }

    item_settle(item, ITEM_FAILED, "UploadFailed", "%s", error->message);
    if (locked_out || code == ERROR_UNREACHABLE || code == ERROR_NO_REPLY ||
        code == ERROR_CANCELLED)
        sync->outage = *error;
}

static void settle_success(SyncItem *item)
{
    SyncAction left = upload_next_action(&item->upload);
    if (left == SYNC_FOREIGN || left == SYNC_AMBIGUOUS) {
        item->action = left;
        item_settle_action(item);
    } else {
        item_settle(item, ITEM_WRITTEN, "InSync", "%s", sync_action_done_name(item->action));
    }
}

static void collect(Runner *runner, Slot *slot)
{
    thread_join(slot->thread);
    SyncItem *item = TAKE(slot->item);
    runner->busy--;
    runner->sync->finished++;

    if (slot->failed)
        settle_failure(runner->sync, item, &slot->error);
    else
        settle_success(item);
    announce(runner->sync, item);
}

void sync_run(Sync *sync)
{
    Runner runner = {sync, http_hooks(), .mutex = MUTEX_INIT, .some_ended = COND_INIT};
    for (start_or_block(&runner); runner.busy; start_or_block(&runner)) {
        bool has_more = sync->options.on_idle && sync->options.on_idle(sync->options.data);
        for (Slot *slot = await_slot(&runner, has_more ? 0 : NEVER); slot;
             slot = await_slot(&runner, 0))
            collect(&runner, slot);
    }
}
