#include "reconcilers/osm/generated.h"

#include "base/text.h"
#include "controller/runtime/names.h"
#include "reconcilers/osm/family.h"

static json_t *spec_for(const Reconcile *r, const OpsService *service, const json_t *known)
{
    static const char *const inherited[] = {"connectionRef", "interval", "takeOverFrom"};
    json_t *spec = json_deep_copy(service->spec);
    for (size_t i = 0; i < COUNT(inherited); i++)
        json_put(spec, inherited[i], json_deep_copy(json_at(r->spec, inherited[i])));
    json_put_text(spec, "owner", osm_owner_of(r).name);
    json_put_text(spec, "deletionPolicy", "Orphan");
    json_put(spec, "suspend", json_incref(json_at(known, "spec.suspend")));
    return spec;
}

static int store(Reconcile *r, Ref ref, json_t *known, const OpsService *service, Error *error)
{
    if (is_deleting(known)) {
        json_decref(reconcile_get(r, ref)); /* to be woken once it is gone */
        return 0;
    }
    AUTO(json_t) *stored = NULL;
    return osm_child_write(r, ref, known, spec_for(r, service, known), &stored, error);
}

/* The cache is read without asking to be woken, since a service's status changes all the time. */
static int apply_one(Reconcile *r, const OpsService *service, Error *error)
{
    AUTO(char) *name = name_generate(r->name, service->name);
    Ref ref = {&OSM_NETWORK_SERVICE, r->namespace, name};
    AUTO(json_t) *cached = osm_child_cached(r, ref);
    if (store(r, ref, cached, service, error) == 0)
        return 0;

    AUTO(json_t) *live = NULL;
    if (!osm_cache_was_behind(error) || kube_find(r->kube, ref, &live, error) < 0)
        return -1;
    return store(r, ref, live, service, error);
}

int generated_apply(Reconcile *r, Repository *repository)
{
    ARRAY_EACH(service, repository->services.items, repository->services.count) {
        Error error;
        if (service->invalid || apply_one(r, service, &error) == 0)
            continue;
        if (error.code != ERROR_INVALID) {
            r->error = error;
            return fail_within(&r->error, "cannot write the OsmNetworkService of %s",
                               service->name);
        }
        ops_reject(service, &repository->problems, error.message);
    }
    return 0;
}

static json_t *list_generated(Reconcile *r)
{
    AUTO(json_t) *owned = cache_select_json(manager_cache(r->manager, &OSM_NETWORK_SERVICE),
                                            &BY_OWNER, uid_of(r->object));
    json_t *services = json_array();
    JSON_EACH(object, owned)
        if (streq(namespace_of(object), r->namespace))
            json_array_append(services, object);
    return services;
}

static bool is_named(const Repository *repository, const json_t *service)
{
    return ops_find(&repository->services, json_text_at(service, "spec.nsName"));
}

json_t *generated_leftovers(Reconcile *r, const Repository *repository)
{
    AUTO(json_t) *services = list_generated(r);
    json_t *leftovers = json_array();
    JSON_EACH(service, services)
        if (!is_named(repository, service))
            json_array_append(leftovers, service);
    return leftovers;
}

static json_t *policy_patch(const json_t *service, const char *policy)
{
    return json_pack("{s{ss} s{ss}}", "metadata", "uid", uid_of(service), "spec", "deletionPolicy",
                     policy);
}

bool generated_is_pruning(Reconcile *r)
{
    AUTO(json_t) *services = list_generated(r);
    return json_find(services, "spec.deletionPolicy", "Delete");
}

int generated_cancel_pruning(Reconcile *r, const Repository *repository)
{
    AUTO(json_t) *services = list_generated(r);
    JSON_EACH(service, services) {
        bool suspended = json_bool_at(r->spec, "prune") && json_bool_at(service, "spec.suspend");
        if (!osm_deletes(service) || !(suspended || is_named(repository, service)))
            continue;
        Error error;
        AUTO(json_t) *patch = policy_patch(service, "Orphan");
        if (kube_patch(r->kube, ref_to(&OSM_NETWORK_SERVICE, service), patch, NULL, &error) == 0 ||
            error.code == ERROR_NOT_FOUND)
            continue;
        r->error = error;
        return fail_within(&r->error, "cannot stop the pruning of %s", name_of(service));
    }
    return 0;
}

/* A service of the same name may be for another OSM, unless it shares the connection or names the
 * owner. */
static bool asks_for(const Reconcile *r, const json_t *other)
{
    Owner owner = osm_owner_of(r);
    if (streq(owner_of(other), uid_of(r->object)) || is_deleting(other))
        return false;
    JSON_EACH(mark, json_at(other, "spec.takeOverFrom"))
        if (owner_has_mark(&owner, json_text(mark)))
            return true;
    return streq(json_text_at(other, "spec.owner"), owner.name) ||
           (streq(namespace_of(other), r->namespace) &&
            json_equal(json_at(other, "spec.connectionRef"), json_at(r->spec, "connectionRef")));
}

static bool is_wanted_elsewhere(Reconcile *r, const json_t *service)
{
    AUTO(json_t) *same_name = cache_select_json(manager_cache(r->manager, &OSM_NETWORK_SERVICE),
                                                &BY_NS_NAME, json_text_at(service, "spec.nsName"));
    JSON_EACH(other, same_name)
        if (asks_for(r, other))
            return true;
    return false;
}

/* The patch is guarded by the version that was judged, so a `suspend` set since then stops it.
 * After a crash between the two writes, generated_cancel_pruning undoes the first. */
static int remove_one(Reconcile *r, const json_t *service)
{
    Ref ref = ref_to(&OSM_NETWORK_SERVICE, service);
    bool stays = !is_deleting(r->object) && is_wanted_elsewhere(r, service);
    AUTO(json_t) *patch = policy_patch(service, stays ? "Orphan" : "Delete");
    json_put_text(patch, "metadata.resourceVersion",
                  json_text_at(service, "metadata.resourceVersion"));
    if (kube_patch(r->kube, ref, patch, NULL, &r->error) < 0 ||
        kube_delete(r->kube, ref, uid_of(service), &r->error) < 0)
        return fail_within(&r->error, "cannot delete the OsmNetworkService %s", ref.name);
    if (stays)
        reconcile_event(r, EVENT_NORMAL, "Released",
                        "the instance %s stays in OSM, since another OsmNetworkService asks for it",
                        json_text_at(service, "spec.nsName"));
    return 0;
}

int generated_remove(Reconcile *r, const json_t *leftovers)
{
    JSON_EACH(leftover, leftovers) {
        AUTO(json_t) *current = reconcile_get(r, ref_to(&OSM_NETWORK_SERVICE, leftover));
        if (!current)
            controller_wake(r->controller, r->key);
        if (current && !is_deleting(current) && remove_one(r, leftover) < 0)
            return -1;
    }
    return 0;
}
