#include "reconcilers/osm/workspace/pruning.h"

#include "base/text.h"
#include "reconcilers/osm/workspace/instances.h"

void pruning_done(Pruning *pruning)
{
    veto_done(&pruning->veto);
    json_decref(pruning->owned);
    json_decref(pruning->instances);
    prune_done(&pruning->packages);
}

static bool has_other_scope(const Workspace *w, const Record *record)
{
    return record->uuid && owner_may_prune(&w->sync->options.owner, record->marks.owner) &&
           !is_empty(record->marks.scope) && !streq(record->marks.scope, w->scope.hex);
}

/* A hash, since a mark may hold a dot and a key in OSM may not. */
static Digest consumer_key(const Workspace *w)
{
    return digest_of(DIGEST_SHA256, w->mark);
}

static const char *consumer_scope(const Workspace *w, const Record *record)
{
    return json_text(json_object_get(record->consumer_scopes, consumer_key(w).hex));
}

static bool has_other_consumer_scope(const Workspace *w, const Record *record)
{
    return *consumer_scope(w, record) && !streq(consumer_scope(w, record), w->scope.hex);
}

int pruning_plan(Pruning *pruning, const Workspace *w, Error *error)
{
    pruning->packages = prune_find(w->sync);
    pruning->instances = json_array();
    if (ns_list_owned(w->nbi, &w->sync->options.owner, &pruning->owned, error) < 0)
        return -1;

    AUTO(json_t) *names = json_array();
    JSON_EACH(instance, pruning->owned)
        if (!ops_find(&w->repository->services, json_text_at(instance, "name"))) {
            json_array_append(pruning->instances, instance);
            json_array_append(names, json_at(instance, "name"));
        }

    PruneRequest request = {&pruning->packages, names, json_array_size(pruning->owned),
                            .allow_empty = w->allow_empty, .approved = w->approve_prune};
    ARRAY_EACH(record, w->sync->catalog.records, w->sync->catalog.count)
        request.scope_changed |= has_other_scope(w, record) || has_other_consumer_scope(w, record);
    pruning->veto = safeguard_check(&request, "give --approve-prune");
    return 0;
}

static bool is_new(const Pruning *pruning, const OpsService *service)
{
    return !service->invalid && !json_find(pruning->owned, "name", service->name);
}

void pruning_defer_new_instances(const Pruning *pruning, const Workspace *w)
{
    OpsServices *services = &w->repository->services;
    size_t leaving = json_array_size(pruning->instances), owned = json_array_size(pruning->owned);
    size_t added = 0;
    for (size_t i = 0; i < services->count; i++)
        added += is_new(pruning, &services->items[i]);
    if (!pruning->veto.message || !safeguard_is_mass_removal(leaving, owned) ||
        safeguard_is_mass_removal(leaving, owned + added))
        return;

    for (size_t i = 0; i < services->count; i++)
        if (is_new(pruning, &services->items[i])) {
            w->tell(LOG_LEVEL_ERROR, "instance %s: not applied while pruning is held",
                    services->items[i].name);
            services->items[i].invalid = true;
        }
}

static int note_scope(const Workspace *w, Error *error)
{
    for (size_t i = 0; i < w->sync->count; i++) {
        const Record *live = &w->sync->items[i].upload.live;
        if (has_other_scope(w, live) &&
            catalog_set_scope(w->nbi, live, NULL, w->scope.hex, error) < 0)
            return fail_within(error, "cannot note the source's new settings on %s", live->id);
    }
    return 0;
}

static bool is_used(const Workspace *w, const Record *record)
{
    const OpsServices *services = &w->repository->services;
    for (size_t i = 0; record->kind == PACKAGE_NSD && i < services->count; i++)
        if (streq(json_text_at(services->items[i].spec, "nsdName"), record->id))
            return true;
    return false;
}

/* A user may be allowed to instantiate an NSD and not to edit it, so a failure is a warning. */
static void note_consumer_scope(const Workspace *w)
{
    ARRAY_EACH(nsd, w->sync->catalog.records, w->sync->catalog.count) {
        Error error;
        bool is_missing = w->repository->count == 0 && !*consumer_scope(w, nsd) && is_used(w, nsd);
        if ((is_missing || has_other_consumer_scope(w, nsd)) &&
            catalog_set_scope(w->nbi, nsd, consumer_key(w).hex, w->scope.hex, &error) < 0)
            w->tell(LOG_LEVEL_WARN, "cannot note the source's settings on %s: %s", nsd->id,
                    error.message);
    }
}

static void tell_result(const Workspace *w, const Prune *packages)
{
    ARRAY_EACH(item, packages->items, packages->count) {
        const char *kind = package_kind_name(item->record->kind);
        if (item->deleted)
            w->tell(LOG_LEVEL_INFO, "deleted %s %s", kind, item->record->id);
        if (item->obstacle)
            w->tell(LOG_LEVEL_ERROR, "%s %s: %s", kind, item->record->id, item->obstacle);
    }
}

int pruning_apply(Pruning *pruning, const Workspace *w, Error *error)
{
    Prune *packages = &pruning->packages;
    if (pruning->veto.message)
        return fail(error, ERROR_INVALID, "nothing is pruned%s: %s",
                    pruning->veto.held ? " (PruneHeld)" : "", pruning->veto.message);
    if (instances_remove(w, pruning->instances) > 0)
        return fail(error, ERROR_FAILED, "no package is pruned, since an instance has stayed");
    note_consumer_scope(w);

    bool failed = prune_run(packages, error) < 0;
    tell_result(w, packages);
    if (!failed && prune_first_obstacle(packages))
        return fail(error, ERROR_FAILED, "not everything could be pruned");
    return failed ? -1 : note_scope(w, error);
}
