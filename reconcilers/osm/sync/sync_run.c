#include <unistd.h>

#include "base/thread.h"
#include "reconcilers/osm/package/archive.h"
#include "reconcilers/osm/sync/sync_plan.h"

typedef struct Runner Runner;

/* One upload under way. Until it has ended, its thread has the item's `upload` to itself. */
typedef struct {
    Runner *runner;
    SyncItem *item; /* NULL while the lane is free */
    Thread *thread;
    bool ended, failed;
    Error error;
} Lane;

struct Runner {
    Sync *sync;
    HttpHooks hooks;
    Lane lanes[SYNC_UPLOADS_MAX];
    size_t busy;
    size_t first_pending;

    Mutex mutex; /* guards each lane's `ended` */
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
    for (size_t i = 0; i < sync->count; i++) {
        SyncItem *item = &sync->items[i];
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

static void run_lane(void *data)
{
    Lane *lane = data;
    Runner *runner = lane->runner;
    http_set_hooks(runner->hooks);
    lane->failed = upload_perform(&lane->item->upload, runner->sync->nbi, &lane->error) < 0;

    LOCKED(&runner->mutex);
    lane->ended = true;
    pthread_cond_signal(&runner->some_ended);
}

static void start(Runner *runner, SyncItem *item)
{
    Lane *lane = runner->lanes;
    while (lane->item)
        lane++;
    item->state = ITEM_UPLOADING;
    runner->busy++;
    *lane = (Lane){.runner = runner, .item = item};
    lane->thread = thread_start("osm-upload", run_lane, lane);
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
static Lane *await_lane(Runner *runner, Usec deadline)
{
    LOCKED(&runner->mutex);
    for (;;) {
        for (Lane *lane = runner->lanes; lane < runner->lanes + SYNC_UPLOADS_MAX; lane++)
            if (lane->item && lane->ended)
                return lane;
        if (clock_now() >= deadline)
            return NULL;
        cond_wait_until(&runner->some_ended, &runner->mutex, deadline);
    }
}

static void settle_refusal(const Sync *sync, SyncItem *item, const Error *error)
{
    if (catalog_refused_for_now(error->message)) {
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
    Step left = upload_next_step(&item->upload);
    if (left == STEP_FOREIGN || left == STEP_AMBIGUOUS) {
        item->step = left;
        item_settle_step(item);
    } else {
        item_settle(item, ITEM_WRITTEN, "InSync", "%s", step_done_name(item->step));
    }
}

static void collect(Runner *runner, Lane *lane)
{
    thread_join(lane->thread);
    SyncItem *item = TAKE(lane->item);
    runner->busy--;
    runner->sync->finished++;

    if (lane->failed)
        settle_failure(runner->sync, item, &lane->error);
    else
        settle_success(item);
    announce(runner->sync, item);
}

void sync_run(Sync *sync)
{
    Runner runner = {sync, http_hooks(), .mutex = MUTEX_INIT, .some_ended = COND_INIT};
    for (start_or_block(&runner); runner.busy; start_or_block(&runner)) {
        bool has_more = sync->options.on_idle && sync->options.on_idle(sync->options.data);
        for (Lane *lane = await_lane(&runner, has_more ? 0 : NEVER); lane;
             lane = await_lane(&runner, 0))
            collect(&runner, lane);
    }
}
