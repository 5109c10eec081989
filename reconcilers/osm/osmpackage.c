#include "reconcilers/osm/osmpackage.h"

#include "base/text.h"
#include "controller/runtime/names.h"
#include "reconcilers/osm/family.h"

#define WRITE_ATTEMPTS 3
#define PATH_SHOWN_MAX 1024

/* By id where that is known and unique, so that a report follows its package to a new directory. */
static char *name_for(const Reconcile *r, const Package *package)
{
    bool by_id = package->id && !package->duplicate;
    AUTO(char) *identity = by_id ? format("%s/%s", package->id, package_kind_name(package->kind))
                                 : format("/%s", package->dir);
    return name_generate(r->name, identity);
}

json_t *osmpackage_find(Reconcile *r, const Package *package)
{
    AUTO(char) *name = name_for(r, package);
    AUTO(json_t) *report = osm_child_cached(r, (Ref){&OSM_PACKAGE, r->namespace, name});
    return streq(owner_of(report), uid_of(r->object)) ? TAKE(report) : NULL;
}

LastSync osmpackage_last_sync(const json_t *report)
{
    const json_t *ready = json_find(json_at(report, "status.conditions"), "type", "Ready");
    return (LastSync){json_text_at(report, "status.refusal"), json_text_at(ready, "reason"),
                      json_text_at(ready, "message"), json_text_at(report, "status.osmId"),
                      json_text_at(report, "status.osmModifiedAt")};
}

static json_t *spec_for(const Reconcile *r, const Package *package)
{
    json_t *spec = json_object();
    json_put_text(spec, "repositoryRef.name", r->name);
    json_put(spec, "dir", json_clean_string(text_or(package->dir, "."), PATH_SHOWN_MAX));
    json_put_text(spec, "kind", package->id ? package_kind_name(package->kind) : NULL);
    json_put_text(spec, "id", package->id);
    json_put_text(spec, "digest", package->digest);

    AUTO(json_t) *needs = json_array();
    for (size_t i = 0; i < package->dependency_count; i++)
        json_array_append_new(needs,
                              json_clean_string(package->dependencies[i].id, PATH_SHOWN_MAX));
    if (package->dependency_count)
        json_put(spec, "dependsOn", TAKE(needs));
    return spec;
}

static void draft_status(Status *status, const SyncItem *item)
{
    Operation last = operation_in(status->draft);
    const Record *live = &item->upload.live;
    bool succeeded = sync_item_succeeded(item);
    bool refused_anew =
        !streq(json_text_at(status->draft, "refusal"), item->refusal.hex) && *item->refusal.hex;

    /* A quick upload is over before its beginning could be reported. */
    if (!last.running &&
        (item->state == ITEM_UPLOADING || refused_anew ||
         (item->state == ITEM_WRITTEN &&
          !streq(json_text_at(status->draft, "osmModifiedAt"), live->modified.text))))
        operation_begin(status, sync_action_name(item->action), sync_item_activity(item));
    json_put_text(status->draft, "refusal", item->refusal.hex);
    if (item->state == ITEM_UPLOADING)
        return;

    if (operation_in(status->draft).running)
        operation_finish(status, succeeded ? OPERATION_SUCCEEDED : OPERATION_FAILED, item->reason,
                         item->message);
    if (!succeeded) {
        status_mark(status, item->state == ITEM_STALLED ? HEALTH_STALLED : HEALTH_RECONCILING,
                    item->reason, item->message);
        return;
    }
    json_put_text(status->draft, "osmId", live->uuid);
    json_put_text(status->draft, "osmModifiedAt", live->modified.text);
    status_mark(status, HEALTH_READY, item->stale_files ? "StaleFiles" : "InSync",
                item->stale_files ? STALE_FILES_WARNING : "in sync");
}

static int write_report(Reconcile *r, Ref ref, json_t *known, const SyncItem *item, Error *error)
{
    AUTO(json_t) *report = NULL;
    if (osm_child_write(r, ref, known, spec_for(r, item->package), &report, error) < 0)
        return -1;
    AUTO(Status) status = manager_open_status(r->manager, &OSM_PACKAGE, report);
    draft_status(&status, item);
    return status_save(&status, error);
}

int osmpackage_report(Reconcile *r, const SyncItem *item, Error *error)
{
    AUTO(char) *name = name_for(r, item->package);
    Ref ref = {&OSM_PACKAGE, r->namespace, name};

    for (int attempt = 1;; attempt++) {
        AUTO(json_t) *known = attempt == 1 ? osm_child_cached(r, ref) : NULL;
        if (attempt > 1 && kube_find(r->kube, ref, &known, error) < 0)
            return -1;
        if (write_report(r, ref, known, item, error) == 0)
            return 0;
        if (attempt == WRITE_ATTEMPTS || !osm_cache_was_behind(error))
            return fail_within(error, "cannot write the OsmPackage %s", name);
    }
}

static int delete_others(Reconcile *r, const json_t *wanted, Error *error)
{
    Cache *cache = manager_cache(r->manager, &OSM_PACKAGE);
    AUTO(Objects) owned = cache_select(cache, &BY_OWNER, uid_of(r->object));
    for (size_t i = 0; i < owned.count; i++) {
        /* An object in another namespace can claim any owner. */
        const char *name = path_below(object_key(owned.items[i]), r->namespace);
        if (name && !json_object_get(wanted, name) &&
            kube_delete(r->kube, (Ref){&OSM_PACKAGE, r->namespace, name},
                        object_uid(owned.items[i]), error) < 0)
            return fail_within(error, "cannot delete the OsmPackage %s", name);
    }
    return 0;
}

int osmpackage_report_all(Reconcile *r, const Sync *sync, Error *error)
{
    AUTO(json_t) *wanted = json_object();
    for (size_t i = 0; i < sync->count; i++) {
        AUTO(char) *name = name_for(r, sync->items[i].package);
        json_object_set_new(wanted, name, json_true());
        if (osmpackage_report(r, &sync->items[i], error) < 0)
            return -1;
    }
    return delete_others(r, wanted, error);
}

static json_t *find_sibling(Reconcile *r, PackageKind kind, const char *id)
{
    AUTO(char) *key = format("%s/%s/%s", r->namespace, package_kind_name(kind), id);
    AUTO(json_t) *reports = reconcile_select(r, &OSM_PACKAGE, &BY_PACKAGE_ID, key);
    JSON_EACH(report, reports)
        if (streq(owner_of(report), owner_of(r->object)))
            return json_incref(report);
    return NULL;
}

static char *wait_for(const json_t *report)
{
    if (!report || is_ready(report))
        return NULL;
    return format("waiting for the %s %s: %s", json_text_at(report, "spec.kind"),
                  json_text_at(report, "spec.id"), text_or(ready_message(report), "uploading"));
}

char *osmpackage_awaited(Reconcile *r, const char *nsd_id)
{
    AUTO(json_t) *nsd = find_sibling(r, PACKAGE_NSD, nsd_id);
    char *awaited = wait_for(nsd);
    JSON_EACH(id, json_at(nsd, "spec.dependsOn")) {
        AUTO(json_t) *vnfd = find_sibling(r, PACKAGE_VNFD, json_text(id));
        awaited = awaited ?: wait_for(vnfd);
    }
    return awaited;
}
