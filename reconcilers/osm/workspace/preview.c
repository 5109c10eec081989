/* workspace_preview: what `lastop osm plan` finds. */

#include "base/text.h"
#include "reconcilers/osm/workspace/instances.h"
#include "reconcilers/osm/workspace/pruning.h"

#define TEXT_SHOWN_MAX 4096

static void put_action(json_t *entry, const char *action, const char *message)
{
    json_put_text(entry, "action", action);
    json_put(entry, "message", message ? json_clean_string(message, TEXT_SHOWN_MAX) : NULL);
}

static json_t *package_json(const Package *package)
{
    json_t *ids = json_array(), *kinds = json_array();
    for (size_t i = 0; i < package->dependency_count; i++) {
        json_array_append_new(ids, json_string(package->dependencies[i].id));
        json_array_append_new(kinds, json_string(package_kind_name(package->dependencies[i].kind)));
    }
    return json_pack("{so ss ss so so ss*}", "dir",
                     json_clean_string(text_or(package->dir, "."), TEXT_SHOWN_MAX), "kind",
                     package_kind_name(package->kind), "id", package->id, "dependsOn", ids,
                     "dependencyKinds", kinds, "digest", package->digest);
}

static int compare_package(const Workspace *w, const SyncItem *item, json_t *entry, Error *error)
{
    const Package *package = item->package;
    AUTO(json_t) *users = NULL;
    if (item->upload.live.uuid && catalog_users(w->nbi, &item->upload.live, &users, error) < 0)
        return -1;
    json_put(entry, "inUse", json_boolean(json_array_size(users) > 0));

    if (item->state == ITEM_STALLED || item->state == ITEM_BLOCKED)
        put_action(entry, item->state == ITEM_STALLED ? "refuse" : "wait", item->message);
    else
        put_action(entry, sync_action_name(item->action), NULL);
    if (item->state == ITEM_STALLED && !package->problem)
        problems_add(&w->repository->problems, PROBLEM_ERROR, package->descriptor_path, 0, "%s: %s",
                     package->id, item->message);
    return 0;
}

static int add_packages(const Workspace *w, json_t *entries, Error *error)
{
    for (size_t i = 0; i < w->repository->count; i++) {
        if (!w->repository->packages[i]->id)
            continue;
        json_t *entry = package_json(w->repository->packages[i]);
        json_array_append_new(entries, entry);
        if (w->sync && compare_package(w, &w->sync->items[i], entry, error) < 0)
            return -1;
    }
    return 0;
}

static int compare_service(const Workspace *w, const OpsService *service, json_t *entry,
                           Error *error)
{
    static const char *const actions[] = {
        [NS_NONE] = "none",     [NS_FOLLOW] = "wait",   [NS_WAIT] = "wait",
        [NS_STALL] = "refuse",  [NS_CREATE] = "create", [NS_UPGRADE] = "upgrade",
        [NS_REMOVE] = "create", [NS_PAUSE] = "wait",
    };
    Error problem;
    Problems *problems = &w->repository->problems;
    AUTO(Instance) instance = {w, service->name};
    if (service->invalid || instance_read_spec(&instance, service->spec, &problem) < 0) {
        put_action(entry, service->invalid ? "refuse" : "unknown",
                   service->invalid ? NULL : problem.message);
        return 0;
    }
    if (instance_look(&instance, "", error) < 0)
        return -1;

    const SyncItem *awaited = instance.awaited;
    NsAction action = instance.step.action;
    if (awaited)
        put_action(entry, awaited->state == ITEM_PENDING ? "create" : "wait", "after its packages");
    else
        put_action(entry, actions[action], instance.step.message);
    if (json_array_size(instance.step.changes))
        json_put(entry, "changes", json_incref(instance.step.changes));
    if (!awaited && (action == NS_STALL || action == NS_WAIT))
        problems_add(problems, PROBLEM_ERROR, service->path, service->line, "%s: %s", service->name,
                     instance.step.message);
    JSON_EACH(warning, instance.step.warnings)
        problems_add(problems, PROBLEM_WARNING, service->path, service->line, "%s: %s",
                     service->name, json_text(warning));
    return 0;
}

static int add_services(const Workspace *w, json_t *entries, Error *error)
{
    ARRAY_EACH(service, w->repository->services.items, w->repository->services.count) {
        json_t *entry =
            json_pack("{so sO}", "path", json_clean_string(service->path, TEXT_SHOWN_MAX), "spec",
                      service->spec);
        json_array_append_new(entries, entry);
        if (w->sync && compare_service(w, service, entry, error) < 0)
            return -1;
    }
    return 0;
}

static void add_leftover(json_t *entries, const char *kind, const char *id, const char *obstacle)
{
    json_t *entry = json_pack("{ss ss}", "kind", kind, "id", id);
    put_action(entry, obstacle ? "keep" : "delete", obstacle ?: "if pruning is on");
    json_array_append_new(entries, entry);
}

static int add_leftovers(const Workspace *w, json_t *entries, Error *error)
{
    AUTO(Pruning) pruning = {0};
    AUTO(json_t) *ending = json_array();
    if (pruning_plan(&pruning, w, error) < 0)
        return -1;
    const char *veto = pruning.veto.message;
    Prune *packages = &pruning.packages;
    JSON_EACH(instance, pruning.instances) {
        add_leftover(entries, "ns", json_text_at(instance, "name"), veto);
        json_array_append(ending, json_at(instance, "_id"));
    }

    if (prune_check(packages, ending, error) < 0)
        return -1;
    for (size_t i = 0; i < packages->count; i++)
        add_leftover(entries, package_kind_name(packages->items[i].record->kind),
                     packages->items[i].record->id, veto ?: packages->items[i].obstacle);
    return 0;
}

static json_t *problems_json(const Problems *problems, Severity severity)
{
    json_t *list = json_array();
    ARRAY_EACH(p, problems->items, problems->count)
        if (p->severity == severity)
            json_array_append_new(list, json_pack("{ss so* ss}", "path", text_or(p->path, "."),
                                                  "line", p->line ? json_integer(p->line) : NULL,
                                                  "message", p->message));
    return list;
}

int workspace_preview(const Workspace *w, json_t **ret, Error *error)
{
    Problems *problems = &w->repository->problems;
    AUTO(json_t) *plan = json_pack("{s[] s[] so*}", "packages", "services", "leftovers",
                                   w->sync ? json_array() : NULL);
    if (add_packages(w, json_at(plan, "packages"), error) < 0 ||
        add_services(w, json_at(plan, "services"), error) < 0 ||
        (w->sync && add_leftovers(w, json_at(plan, "leftovers"), error) < 0))
        return -1;

    if (w->sync)
        sync_warn(w->sync, problems);
    json_put(plan, "errors", problems_json(problems, PROBLEM_ERROR));
    json_put(plan, "warnings", problems_json(problems, PROBLEM_WARNING));
    *ret = TAKE(plan);
    return 0;
}
