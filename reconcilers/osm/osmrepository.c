/* OsmRepository: keeps OSM's packages, and the OsmNetworkServices of ops files, in line with a
 * source.
 *
 * Every run reads the source and OSM's lists, and decides afresh. Marks on OSM's packages say
 * what was uploaded, so status is only a report, except for the baseline of pruning. A run that
 * finds nothing to do writes nothing. */

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/osm/baseline.h"
#include "reconcilers/osm/family.h"
#include "reconcilers/osm/generated.h"
#include "reconcilers/osm/osmpackage.h"
#include "reconcilers/osm/removal.h"
#include "reconcilers/osm/sync_status.h"

#define WARNINGS_MAX 20
#define SHORT_REVISION 12

typedef struct {
    Reconcile *r;
    Source source;
    char *epoch;
    Sync *sync;
    json_t *last_report; /* the report that the last Memory is borrowed from */

    const SyncItem **changed; /* during the uploads; the first `reported` have been written */
    size_t changes, reported;
} Run;

static void run_done(Run *run)
{
    sync_free(run->sync);
    source_done(&run->source);
    free(run->epoch);
    json_decref(run->last_report);
    free(run->changed);
}
DEFINE_AUTO_VALUE(Run, run_done)

static Outcome source_failed(Reconcile *r, const char *reason)
{
    if (r->error.code == ERROR_CONFLICT)
        return outcome_after(outcome_waiting(r, "SourceChanging", "%s", r->error.message),
                             NOTIFIER_PAUSE);
    return sync_status_fail(r, reason);
}

static LastSync last_sync(void *data, const Package *package)
{
    Run *run = data;
    json_decref(run->last_report);
    run->last_report = osmpackage_find(run->r, package);
    return osmpackage_last_sync(run->last_report);
}

static void describe_upload(Reconcile *r, const Sync *sync, const SyncItem *item)
{
    AUTO(char) *text = format("%s %s (%zu of %zu)", sync_item_activity(item), item->package->id,
                              sync->finished + 1, sync->planned);
    sync_status_describe(r, "Uploading", (int)(100 * sync->finished / sync->planned), text);
}

static void note_change(void *data, const SyncItem *item)
{
    Run *run = data;
    APPEND(run->changed, run->changes, item);
    if (item->state == ITEM_WRITTEN && item->action == SYNC_RESTORE)
        reconcile_event(run->r, EVENT_WARNING, "Restored",
                        "the %s %s was changed or deleted in OSM, and has been restored",
                        package_kind_name(item->package->kind), item->package->id);

    /* OSM takes uploads in turn, so the first of those under way is the one that it works on. */
    const SyncItem *current = sync_first(run->sync, ITEM_UPLOADING);
    if (current)
        describe_upload(run->r, run->sync, current);
}

/* Uploads do not wait for Kubernetes: whatever fails here is written again at the end. */
static bool report_some(void *data)
{
    Run *run = data;
    Reconcile *r = run->r;
    Error error;
    if (r->status.gone || run->sync->outage.code == ERROR_CANCELLED)
        return false;
    if (status_save(&r->status, &error) < 0 ||
        (run->reported < run->changes &&
         osmpackage_report(r, run->changed[run->reported++], &error) < 0)) {
        log_debug("a report has to wait", "name", r->key, "error", error.message);
        return false;
    }
    return run->reported < run->changes;
}

static int plan(Run *run, Nbi *nbi)
{
    Reconcile *r = run->r;
    const OsmConnection *connection = nbi_connection(nbi);
    run->epoch = format("%" PRId64 " %s %s %s %s", json_int_at(r->object, "metadata.generation"),
                        osm_manual_request(r->object), connection->url, connection->project,
                        connection->user);

    SyncOptions options = {osm_owner_of(r), run->epoch, last_sync, note_change, report_some, run};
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

    JSON_EACH(warning, warnings)
        if (!json_contains(json_at(r->status.draft, "warnings"), json_text(warning))) {
            reconcile_event(r, EVENT_WARNING, "SourceWarning", "%s", json_text(warning));
            break;
        }
    json_put(r->status.draft, "warnings", json_array_size(warnings) ? TAKE(warnings) : NULL);
}

static void warn_of_leftovers(Reconcile *r, Repository *repository)
{
    AUTO(json_t) *leftovers = generated_leftovers(r, repository);
    if (json_bool_at(r->spec, "prune") || problems_first(&repository->problems, PROBLEM_ERROR))
        return;
    JSON_EACH(leftover, leftovers)
        problems_add(&repository->problems, PROBLEM_WARNING, "", 0,
                     "the instance %s has left the source, and stays as the OsmNetworkService %s "
                     "since prune is off",
                     json_text_at(leftover, "spec.nsName"), name_of(leftover));
}

static char *describe_failures(const Sync *sync, const SyncItem *first)
{
    size_t good = sync_count(sync, ITEM_IN_SYNC) + sync_count(sync, ITEM_WRITTEN);
    /* A package without an id goes by its directory, with which its problem's path may begin. */
    const char *label = package_label(first->package);
    bool is_named = !first->package->id && starts_with(first->message, label);
    return format("%zu of %zu packages not in sync; %s%s%s", sync->count - good, sync->count,
                  is_named ? "" : label, is_named ? "" : ": ", first->message);
}

static Outcome succeed(const Run *run)
{
    const Repository *repository = run->source.repository;
    const Problem *warning = problems_first(&repository->problems, PROBLEM_WARNING);
    const char *revision = run->source.revision, *colon = strrchr(revision, ':');
    size_t packages = repository->count, services = repository->services.count;
    if (packages + services == 0 && warning) {
        AUTO(char) *text = problem_text(warning);
        return sync_status_end(run->r, OPERATION_SUCCEEDED, "NoPackages", text);
    }

    AUTO(char) *more = format(" and %zu service%s", services, services == 1 ? "" : "s");
    AUTO(char) *text = format("%zu package%s%s in sync at %.*s", packages, packages == 1 ? "" : "s",
                              services ? more : "", SHORT_REVISION, colon ? colon + 1 : revision);
    return sync_status_end(run->r, OPERATION_SUCCEEDED, "InSync", text);
}

static const SyncItem *first_outage(const Sync *sync)
{
    for (size_t i = 0; i < sync->count; i++)
        if (sync->items[i].state == ITEM_FAILED && !streq(sync->items[i].reason, REASON_REFUSED))
            return &sync->items[i];
    return NULL;
}

static bool waits_for_osm(const Sync *sync)
{
    for (size_t i = 0; i < sync->count; i++)
        if (list_contains(REASON_IN_USE "," REASON_MISSING, sync->items[i].reason))
            return true;
    return false;
}

static Outcome retry_upload(Reconcile *r, const Sync *sync, const SyncItem *item)
{
    AUTO(char) *text = describe_failures(sync, item);
    error_set(&r->error, sync->outage.code ?: ERROR_FAILED, "%s", text);
    return sync_status_fail(r, item->reason);
}

/* A refused package does not stop the prune, which may remove the cause of the refusal. */
static Outcome conclude(const Run *run)
{
    Reconcile *r = run->r;
    const Sync *sync = run->sync;
    if (first_outage(sync))
        return retry_upload(r, sync, first_outage(sync));

    const SyncItem *refused = sync_first(sync, ITEM_FAILED);
    const SyncItem *bad = refused ?: sync_first(sync, ITEM_STALLED);
    const Problem *error = problems_first(&run->source.repository->problems, PROBLEM_ERROR);
    AUTO(char) *text = bad ? describe_failures(sync, bad) : error ? problem_text(error) : NULL;
    json_put_text(r->status.draft, "revision", run->source.revision);

    Outcome outcome;
    if (!error && removal_prune(r, &run->source, sync, &outcome)) {
        if (!refused || outcome.kind == OUTCOME_RETRY)
            return outcome;
        /* The conditions stay those of the prune, and the upload is tried again all the same. */
        error_set(&r->error, ERROR_FAILED, "%s", text);
        return (Outcome){OUTCOME_RETRY, NEVER};
    }
    if (refused)
        return retry_upload(r, sync, refused);
    if (!text)
        return succeed(run);
    outcome = sync_status_end(r, OPERATION_FAILED, bad ? bad->reason : "InvalidOpsFile", text);
    return waits_for_osm(sync) ? sync_status_recheck(r, outcome) : outcome;
}

static Outcome sync_source(Reconcile *r, Nbi *nbi)
{
    AUTO(Run) run = {r};
    if (source_read(&run.source, r) < 0)
        return source_failed(r, "SourceUnavailable");

    Repository *repository = run.source.repository;
    if (repository->unreadable) {
        AUTO(char) *text = problem_text(problems_first(&repository->problems, PROBLEM_ERROR));
        return sync_status_end(r, OPERATION_FAILED, "InvalidSource", text);
    }
    /* Before any call to OSM, since deletions stay pending while OSM is down. */
    if (generated_cancel_pruning(r, repository) < 0)
        return sync_status_fail(r, "CannotReport");
    baseline_start(r, &run.source);
    if (plan(&run, nbi) < 0)
        return sync_status_osm_failed(r);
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

    /* In this order, a new service finds the reports that it has to wait for. */
    if (osmpackage_report_all(r, run.sync, &r->error) < 0 || generated_apply(r, repository) < 0)
        return sync_status_fail(r, "CannotReport");
    sync_warn(run.sync, &repository->problems);
    warn_of_leftovers(r, repository);
    record_warnings(r, &repository->problems);
    return conclude(&run);
}

/* When OSM comes back, a service that is being pruned may reach it first. So pruning that is no
 * longer wanted is cancelled while the repository still waits for a slot. */
static Outcome cancel_pruning_while_queued(Reconcile *r)
{
    AUTO(Source) source = {0};
    if (source_read(&source, r) < 0)
        return source_failed(r, "SourceUnavailable");
    if (generated_cancel_pruning(r, source.repository) < 0)
        return sync_status_fail(r, "CannotReport");
    return outcome_unchanged();
}

static Outcome suspend(Reconcile *r)
{
    notifier_forget(((OsmFamily *)r->data)->notifier, r->key);
    engine_end(&r->status, OPERATION_CANCELLED, "Suspended", "suspended");
    status_answer_request(&r->status);
    return outcome_waiting(r, "Suspended", "suspended");
}

/* A repository whose deletion leaves OSM alone needs no finalizer. */
static int claim(Reconcile *r)
{
    if (osm_owner_claim(r) < 0)
        return -1;
    if (!osm_deletes(r->object))
        return 0;
    return in_use_hold(r, &REPOSITORY_CONNECTION) < 0 ? -1 : finalizer_claim(r);
}

Outcome osmrepository_reconcile(Reconcile *r)
{
    const OsmFamily *family = r->data;
    if (is_deleting(r->object))
        return removal_finalize(r);
    if (json_bool_at(r->spec, "suspend"))
        return claim(r) < 0 ? outcome_retry(r, "CannotClaim") : suspend(r);

    AUTO(Nbi) *nbi = NULL;
    if (osm_connect(r, &nbi) < 0)
        return outcome_after(sync_status_fail(r, "InvalidConnection"),
                             MIN(osm_interval_of(r), SECRET_INTERVAL));
    AUTO(char) *known_owner = xstrdup(osm_owner_of(r).name);
    if (claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    /* Storing the mark wakes this reconciler, which must not try a wrong password twice. */
    if (!streq(known_owner, osm_owner_of(r).name))
        return outcome_unchanged();

    Fetched fetched = fetcher_refresh(family->fetcher, r, osm_interval_of(r));
    if (fetched.state == FETCH_WAITING)
        return outcome_after(outcome_waiting(r, fetched.reason, "%s", r->error.message),
                             fetched.next);
    if (fetched.state == FETCH_FAILED)
        return outcome_after(sync_status_fail(r, fetched.reason), fetched.next);
    if (fetched.state == FETCH_QUEUED)
        return outcome_unchanged();
    if (!reconcile_claim_peer(r, nbi_connection(nbi)->peer))
        return generated_is_pruning(r) ? outcome_after(cancel_pruning_while_queued(r), fetched.next)
                                       : outcome_unchanged();
    return outcome_after(sync_source(r, nbi), fetched.next);
}
