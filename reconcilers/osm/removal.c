#include "reconcilers/osm/removal.h"

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/osm/baseline.h"
#include "reconcilers/osm/generated.h"
#include "reconcilers/osm/sync_status.h"

/* A copy into a plain directory counts as complete once nothing has changed for this long. */
#define SETTLE_TIME (10 * SECONDS)

static Outcome await_services(Reconcile *r, const json_t *services)
{
    const json_t *first = json_array_get(services, 0);
    AUTO(char) *text = format("removing the instance %s%s%s", json_text_at(first, "spec.nsName"),
                              is_deleting(first) && is_stalled(first) ? ": " : "",
                              is_deleting(first) && is_stalled(first) ? ready_message(first) : "");
    sync_status_describe(r, "Pruning", NO_PROGRESS, text);
    if (reconcile_save(r) < 0 || generated_remove(r, services) < 0)
        return sync_status_fail(r, "CannotPrune");
    return outcome_of_operation(r);
}

static void announce_deletions(Reconcile *r, const Prune *prune)
{
    for (size_t i = 0; i < prune->count; i++) {
        const Record *record = prune->items[i].record;
        if (!prune->items[i].deleted)
            continue;
        AUTO(char) *text = format("deleted the %s %s", package_kind_name(record->kind), record->id);
        sync_status_describe(r, "Pruning", NO_PROGRESS, text);
        reconcile_event(r, EVENT_NORMAL, "Pruned", "%s", text);
    }
}

static Outcome blocked(Reconcile *r, const char *text)
{
    return sync_status_end(r, OPERATION_FAILED, "PruneBlocked", text);
}

/* Returns false if nothing is left, and otherwise gives the outcome. `suspended` is a service that
 * has to stay, or NULL. */
static bool remove_all(Reconcile *r, const json_t *services, const json_t *suspended, Prune *prune,
                       Outcome *ret)
{
    if (json_array_size(services)) {
        *ret = await_services(r, services);
        return true;
    }

    bool failed = prune_run(prune, &r->error) < 0;
    const Leftover *stuck = prune_first_obstacle(prune);
    announce_deletions(r, prune);
    if (failed) {
        *ret = sync_status_osm_failed(r);
    } else if (suspended) {
        AUTO(char) *text = format("the instance %s has left the source, and stays while the "
                                  "OsmNetworkService %s is suspended",
                                  json_text_at(suspended, "spec.nsName"), name_of(suspended));
        *ret = blocked(r, text);
    } else if (stuck) {
        AUTO(char) *text =
            format("cannot delete the %s %s: %s%s", package_kind_name(stuck->record->kind),
                   stuck->record->id, stuck->obstacle,
                   is_deleting(r->object) ? "; set spec.deletionPolicy to Orphan to leave it" : "");
        *ret = sync_status_recheck(r, blocked(r, text));
    }
    return failed || suspended || stuck;
}

static Usec time_to_settle(const Source *source)
{
    if (!starts_with(source->revision, "sha256:"))
        return 0;
    Usec quiet = clock_wall() - tree_last_change(source->tree);
    return quiet < -SETTLE_TIME ? 0 : SETTLE_TIME - quiet; /* a file server's clock may be ahead */
}

static bool remove_unless_suspended(Reconcile *r, const json_t *leftovers, Prune *prune,
                                    Outcome *ret)
{
    const json_t *suspended = NULL;
    AUTO(json_t) *services = json_array();
    JSON_EACH(service, leftovers) {
        if (!json_bool_at(service, "spec.suspend") || is_deleting(service)) {
            json_array_append(services, service);
            continue;
        }
        suspended = suspended ?: service;
        json_decref(reconcile_get(r, ref_to(&OSM_NETWORK_SERVICE, service))); /* to be woken */
    }
    return remove_all(r, services, suspended, prune, ret);
}

bool removal_prune(Reconcile *r, const Source *source, const Sync *sync, Outcome *ret)
{
    AUTO(json_t) *services = generated_leftovers(r, source->repository);
    AUTO(json_t) *names = json_array();
    JSON_EACH(service, services)
        if (!is_deleting(service))
            json_array_append(names, json_at(service, "spec.nsName"));

    AUTO(Prune) prune = prune_find(sync);
    PruneRequest request = {&prune, names};
    if (baseline_compare(r, source, &request) < 0) {
        *ret = outcome_retry(r, "CannotPrune");
        return true;
    }
    if (!json_bool_at(r->spec, "prune") || json_array_size(services) + prune.count == 0)
        return false;

    AUTO(char) *approval =
        format("annotate with " APPROVE_PRUNE_ANNOTATION "=%s", source->revision);
    AUTO(Veto) veto = safeguard_check(&request, approval);
    Usec unsettled = time_to_settle(source);
    if (veto.message) {
        AUTO(char) *text = format("nothing is pruned: %s", veto.message);
        *ret = sync_status_end(r, OPERATION_FAILED, veto.held ? "PruneHeld" : "PruneRefused", text);
    } else if (unsettled > 0) {
        sync_status_describe(r, "SourceChanging", NO_PROGRESS,
                             "waiting for the directory to rest before pruning");
        *ret = outcome_after(outcome_of_operation(r), unsettled);
    }
    return veto.message || unsettled > 0 || remove_unless_suspended(r, services, &prune, ret);
}

/* As a prune of a source that holds nothing. */
static Outcome remove_everything(Reconcile *r, Nbi *nbi)
{
    Repository empty = {.complete = true};
    AUTO(json_t) *services = generated_leftovers(r, &empty);
    AUTO(Sync) *sync = NULL;
    if (sync_plan(&empty, nbi, &(SyncOptions){osm_owner_of(r)}, &sync, &r->error) < 0)
        return sync_status_osm_failed(r);

    Outcome outcome;
    AUTO(Prune) prune = prune_find(sync);
    return remove_all(r, services, NULL, &prune, &outcome) ? outcome : finalizer_release(r);
}

Outcome removal_finalize(Reconcile *r)
{
    if (!has_finalizer(r->object, FINALIZER))
        return outcome_unchanged();
    if (!osm_deletes(r->object))
        return finalizer_release(r);

    if (osm_owner_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    AUTO(Nbi) *nbi = NULL;
    if (osm_connect(r, &nbi) < 0)
        return outcome_after(sync_status_fail(r, "InvalidConnection"), SECRET_INTERVAL);
    if (!reconcile_claim_peer(r, nbi_connection(nbi)->peer))
        return outcome_unchanged();
    return outcome_after(remove_everything(r, nbi), osm_interval_of(r));
}
