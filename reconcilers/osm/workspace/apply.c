/* workspace_apply: what `lastop osm apply` does. */

#include "reconcilers/osm/workspace/instances.h"
#include "reconcilers/osm/workspace/pruning.h"

static void tell_failure(const Workspace *w, const SyncItem *item)
{
    w->tell(LOG_LEVEL_ERROR, "%s %s: %s", package_kind_name(item->package->kind), item->package->id,
            item->message);
}

static void tell_change(void *data, const SyncItem *item)
{
    const Workspace *w = data;
    const Sync *sync = w->sync;
    if (item->state == ITEM_WRITTEN)
        w->tell(LOG_LEVEL_INFO, "%s %s %s (%zu of %zu)", item->message,
                package_kind_name(item->package->kind), item->package->id, sync->finished,
                sync->planned);
    else if (item->state != ITEM_UPLOADING)
        tell_failure(w, item);

    const SyncItem *current = sync_first(sync, ITEM_UPLOADING);
    if (current) {
        AUTO(char) *text = format("%s %s", sync_item_activity(current), current->package->id);
        w->show_progress((int)(100 * sync->finished / sync->planned), text);
    }
}

static size_t apply_packages(Workspace *w)
{
    Sync *sync = w->sync;
    AUTO(Problems) warnings = {0};
    sync_warn(sync, &warnings);
    ARRAY_EACH(warning, warnings.items, warnings.count) {
        AUTO(char) *text = problem_text(warning);
        w->tell(LOG_LEVEL_WARN, "%s", text);
    }
    /* A package with a problem in its files is among the repository's problems already. */
    ARRAY_EACH(item, sync->items, sync->count)
        if (item->state != ITEM_PENDING && item->state != ITEM_IN_SYNC && !item->package->problem)
            tell_failure(w, item);

    sync->options.on_change = tell_change;
    sync->options.data = w;
    sync_run(sync);

    size_t written = sync_count(sync, ITEM_WRITTEN), unchanged = sync_count(sync, ITEM_IN_SYNC);
    size_t failed = sync->count - written - unchanged;
    w->tell(LOG_LEVEL_INFO, "%zu uploaded, %zu unchanged, %zu failed", written, unchanged, failed);
    return failed;
}

int workspace_apply(Workspace *w, size_t *ret_failures, Error *error)
{
    AUTO(Pruning) pruning = {0};
    if (workspace_connect(w, error) < 0 || sync_spool(w->sync, error) < 0 ||
        (w->prune && pruning_plan(&pruning, w, error) < 0))
        return -1;

    size_t failures = problems_count(&w->repository->problems, PROBLEM_ERROR) + apply_packages(w);
    pruning_defer_new_instances(&pruning, w);
    failures += instances_apply(w);
    if (w->prune && pruning_apply(&pruning, w, error) < 0)
        return -1;
    *ret_failures = failures;
    return 0;
}
