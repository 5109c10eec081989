/* OsmRepository: keeps OSM's packages in line with a source.
 *
 * Every run reads the source and OSM's lists, and decides afresh. What OSM holds is in OSM's own
 * marks, so status is only ever a report, and a run that finds nothing to do writes nothing. */

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "reconcilers/osm/osmpackage.h"
#include "reconcilers/osm/source.h"

#define OPERATION "sync"
#define DEFAULT_INTERVAL (1 * MINUTES)
/* Secrets are not watched, so one that is wrong is read again this often. */
#define SECRET_INTERVAL (1 * MINUTES)
#define WARNINGS_MAX 20
#define SHORT_REVISION 12

typedef struct {
    Reconcile *r;
    Source source;
    char *epoch;
    Sync *sync;
    json_t *recalled; /* the report that the last Refusal is borrowed from */
} Run;

static void run_done(Run *run)
{
    sync_free(run->sync);
    source_done(&run->source);
    free(run->epoch);
    json_decref(run->recalled);
}
DEFINE_AUTO_VALUE(Run, run_done)

/* A sync that a restart cut short goes on under its id. */
static void begin_sync(Reconcile *r, const char *description)
{
    Operation last = operation_in(r->status.draft);
    if (last.running && last.generation == json_int_at(r->object, "metadata.generation"))
        return;
    if (last.running)
        operation_finish(&r->status, OPERATION_CANCELLED, "Superseded", "the spec changed");
    operation_begin(&r->status, OPERATION, description);
}

/* A result that is no news does not become another operation. */
static Outcome end_sync(Reconcile *r, OperationState state, const char *reason, const char *text)
{
    AUTO(char) *description = text_clean(text, DESCRIPTION_MAX);
    Operation last = operation_in(r->status.draft);
    if (last.state != state || !streq(last.description, description) ||
        last.generation != json_int_at(r->object, "metadata.generation")) {
        begin_sync(r, description);
        operation_finish(&r->status, state, reason, description);
    }
    return outcome_of_operation(r);
}

static Outcome stall(Reconcile *r, const char *reason)
{
    return end_sync(r, OPERATION_FAILED, reason, r->error.message);
}

/* The operation lasts through its retries, and says why it is not getting on. */
static Outcome stall_or_retry(Reconcile *r, const char *reason)
{
    if (r->error.code == ERROR_INVALID)
        return stall(r, reason);
    bool routine = r->error.code == ERROR_CONFLICT || r->error.code == ERROR_CANCELLED;
    if (!routine && operation_in(r->status.draft).running)
        operation_describe(&r->status, reason, NO_PROGRESS, r->error.message);
    status_answer_request(&r->status);
    return outcome_retry(r, reason);
}

static Outcome source_failed(Reconcile *r, const char *reason)
{
    if (r->error.code == ERROR_CONFLICT)
        return outcome_after(outcome_waiting(r, "SourceChanging", "%s", r->error.message),
                             NOTIFIER_PAUSE);
    return stall_or_retry(r, reason);
}

static Outcome osm_failed(Reconcile *r)
{
    if (r->error.code == ERROR_DENIED)
        return outcome_after(stall(r, "AccessDenied"), SECRET_INTERVAL);
    return stall_or_retry(r, "OsmUnavailable");
}

static bool recall_refusal(void *data, const Package *package, Refusal *ret_borrowed)
{
    Run *run = data;
    json_decref(run->recalled);
    run->recalled = osmpackage_find(run->r, package);
    *ret_borrowed = osmpackage_refusal(run->recalled);
    return run->recalled != NULL;
}

/* OSM takes uploads in turn, so the first of those under way is the one that it is working on. */
static void describe_upload(Reconcile *r, const Sync *sync, const SyncItem *item)
{
    AUTO(char) *text =
        format("uploading %s (%zu of %zu)", item->package->id, sync->finished + 1, sync->planned);
    begin_sync(r, text);
    operation_describe(&r->status, "Uploading", (int)(100 * sync->finished / sync->planned), text);
}

/* Uploads do not wait for Kubernetes to recover: whatever fails here is written again at the end.
 */
static void show_progress(void *data, const SyncItem *item)
{
    const Run *run = data;
    Reconcile *r = run->r;
    const SyncItem *current = sync_first(run->sync, ITEM_UPLOADING);
    Error error;
    if (r->status.gone || run->sync->outage.code == ERROR_CANCELLED)
        return;
    if (current)
        describe_upload(r, run->sync, current);
    if (status_save(&r->status, &error) == 0 && osmpackage_report(r, item, &error) < 0)
        log_debug("a report has to wait", "name", r->key, "error", error.message);
}

static int plan(Run *run, Nbi *nbi)
{
    Reconcile *r = run->r;
    const OsmConnection *connection = nbi_connection(nbi);
    run->epoch = format("%" PRId64 " %s %s %s %s", json_int_at(r->object, "metadata.generation"),
                        annotation_of(r->object, RECONCILE_AT_ANNOTATION), connection->url,
                        connection->project, connection->user);

    SyncOptions options = {text_or(json_text_at(r->spec, "owner"), r->key), run->epoch,
                           recall_refusal, show_progress, run};
    return sync_plan(run->source.repository, nbi, &options, &run->sync, &r->error);
}

static void record_warnings(Reconcile *r, const Problems *problems)
{
    AUTO(json_t) *warnings = json_array();
    for (size_t i = 0; i < problems->count && json_array_size(warnings) < WARNINGS_MAX; i++) {
        if (problems->items[i].severity != PROBLEM_WARNING)
            continue;
        AUTO(char) *text = problem_text(&problems->items[i]);
        json_array_append_new(warnings, json_clean_string(text, DESCRIPTION_MAX));
    }

    const json_t *first = json_array_get(warnings, 0);
    if (first && !json_contains(json_at(r->status.draft, "warnings"), json_text(first)))
        reconcile_event(r, EVENT_WARNING, "SourceWarning", "%s", json_text(first));
    json_put(r->status.draft, "warnings", first ? TAKE(warnings) : NULL);
}

static char *describe_failures(const Sync *sync, const SyncItem *first)
{
    size_t good = sync_count(sync, ITEM_IN_SYNC) + sync_count(sync, ITEM_WRITTEN);
    return format("%zu of %zu packages not in sync; %s: %s", sync->count - good, sync->count,
                  package_label(first->package), first->message);
}

static char *describe_success(const Run *run)
{
    const Problem *warning = problems_first(&run->source.repository->problems, PROBLEM_WARNING);
    const char *revision = run->source.revision, *colon = strchr(revision, ':');
    size_t count = run->sync->count;
    if (count == 0 && warning)
        return problem_text(warning);
    return format("%zu package%s in sync at %.*s", count, count == 1 ? "" : "s", SHORT_REVISION,
                  colon ? colon + 1 : revision);
}

static Outcome summarise(const Run *run)
{
    Reconcile *r = run->r;
    const Sync *sync = run->sync;
    const SyncItem *failed = sync_first(sync, ITEM_FAILED);
    const SyncItem *bad = failed ?: sync_first(sync, ITEM_STALLED);
    AUTO(char) *text = bad ? describe_failures(sync, bad) : describe_success(run);

    if (failed) {
        error_set(&r->error, sync->outage.code ?: ERROR_FAILED, "%s", text);
        return stall_or_retry(r, failed->reason);
    }
    json_put_text(r->status.draft, "revision", run->source.revision);
    if (bad)
        return end_sync(r, OPERATION_FAILED, bad->reason, text);
    return end_sync(r, OPERATION_SUCCEEDED, sync->count ? "InSync" : "NoPackages", text);
}

static Outcome sync_source(Reconcile *r, Nbi *nbi)
{
    AUTO(Run) run = {r};
    if (source_read(&run.source, r) < 0)
        return source_failed(r, "SourceUnavailable");

    const Repository *repository = run.source.repository;
    record_warnings(r, &repository->problems);
    if (repository->unreadable) {
        AUTO(char) *text = problem_text(problems_first(&repository->problems, PROBLEM_ERROR));
        return end_sync(r, OPERATION_FAILED, "InvalidSource", text);
    }

    if (plan(&run, nbi) < 0)
        return osm_failed(r);
    if (sync_spool(run.sync, &r->error) < 0)
        return source_failed(r, "CannotPack");

    const SyncItem *first = sync_first(run.sync, ITEM_PENDING);
    if (first) {
        describe_upload(r, run.sync, first);
        if (reconcile_save(r) < 0)
            return outcome_retry(r, "CannotReport");
        sync_run(run.sync);
    }

    if (r->status.gone)
        return outcome_unchanged();
    if (osmpackage_report_all(r, run.sync, &r->error) < 0)
        return stall_or_retry(r, "CannotReport");
    return summarise(&run);
}

static Outcome suspend(Reconcile *r)
{
    notifier_forget(((OsmFamily *)r->data)->notifier, r->key);
    if (operation_in(r->status.draft).running)
        operation_finish(&r->status, OPERATION_CANCELLED, "Suspended", "suspended");
    status_answer_request(&r->status);
    return outcome_waiting(r, "Suspended", "suspended");
}

static Usec interval_of(const Reconcile *r)
{
    Usec interval = DEFAULT_INTERVAL;
    (void)duration_parse(json_text_at(r->spec, "interval"), &interval);
    return MAX(interval, SECONDS);
}

Outcome osmrepository_reconcile(Reconcile *r)
{
    const OsmFamily *family = r->data;
    if (is_deleting(r->object))
        return outcome_unchanged();
    if (json_bool_at(r->spec, "suspend"))
        return suspend(r);

    AUTO(Nbi) *nbi = NULL;
    if (sessions_open(family->sessions, r, &nbi) < 0)
        return outcome_after(stall_or_retry(r, "InvalidConnection"),
                             MIN(interval_of(r), SECRET_INTERVAL));

    Fetched fetched = fetcher_refresh(family->fetcher, r, interval_of(r));
    if (fetched.state == FETCH_WAITING)
        return outcome_after(outcome_waiting(r, fetched.reason, "%s", r->error.message),
                             fetched.next);
    if (fetched.state == FETCH_FAILED)
        return outcome_after(stall_or_retry(r, fetched.reason), fetched.next);
    if (fetched.state == FETCH_IN_LINE || !reconcile_claim_peer(r, nbi_connection(nbi)->peer))
        return outcome_unchanged();
    return outcome_after(sync_source(r, nbi), fetched.next);
}
