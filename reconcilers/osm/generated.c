#include "reconcilers/osm/generated.h"

#include "base/text.h"
#include "controller/names.h"
#include "reconcilers/osm/family.h"
#include "reconcilers/osm/values.h"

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

static int store(Reconcile *r, Ref ref, const json_t *known, const OpsService *service,
                 Error *error)
{
    if (is_deleting(known)) {
        json_decref(reconcile_get(r, ref));
        return 0;
    }
    AUTO(json_t) *spec = spec_for(r, service, known);
    if (values_equal(json_at(known, "spec"), spec) && streq(owner_of(known), uid_of(r->object)))
        return 0;

    AUTO(json_t) *stored = NULL;
    return osm_child_write(r, ref, known, TAKE(spec), &stored, error);
}

/* The cache is read without asking to be woken, since a service's status changes all the time. */
static int apply_one(Reconcile *r, const OpsService *service, Error *error)
{
    AUTO(char) *name = name_generate(r->name, service->name);
    Ref ref = {&OSM_NETWORK_SERVICE, r->namespace, name};
    AUTO(char) *key = ref_key(ref);
    AUTO(json_t) *cached = cache_get_json(manager_cache(r->manager, ref.resource), key);
    if (store(r, ref, cached, service, error) == 0)
        return 0;

    AUTO(json_t) *live = NULL;
    if (!osm_cache_was_behind(error) || kube_find(r->kube, ref, &live, error) < 0)
        return -1;
    return store(r, ref, live, service, error);
}

int generated_apply(Reconcile *r, Repository *repository)
{
    for (size_t i = 0; i < repository->services.count; i++) {
        Error error;
        OpsService *service = &repository->services.items[i];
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

json_t *generated_leftovers(Reconcile *r, const Repository *repository)
{
    AUTO(json_t) *owned = cache_select_json(manager_cache(r->manager, &OSM_NETWORK_SERVICE),
                                            &BY_OWNER, uid_of(r->object));
    json_t *leftovers = json_array();
    JSON_EACH(object, owned)
        if (streq(namespace_of(object), r->namespace) &&
            !ops_find(&repository->services, json_text_at(object, "spec.nsName")))
            json_array_append(leftovers, object);
    return leftovers;
}

/* After a crash between the two writes, a service that is back in the source gets Orphan again. */
int generated_remove(Reconcile *r, const json_t *leftovers)
{
    JSON_EACH(leftover, leftovers) {
        Ref ref = ref_to(&OSM_NETWORK_SERVICE, leftover);
        AUTO(json_t) *current = reconcile_get(r, ref);
        AUTO(json_t) *patch = json_pack("{s{ss} s{ss}}", "metadata", "uid", uid_of(leftover),
                                        "spec", "deletionPolicy", "Delete");
        if (!current)
            controller_wake(r->controller, r->key);
        if (!current || is_deleting(current))
            continue;
        if (kube_patch(r->kube, ref, patch, NULL, &r->error) < 0 ||
            kube_delete(r->kube, ref, uid_of(leftover), &r->error) < 0)
            return fail_within(&r->error, "cannot delete the OsmNetworkService %s", ref.name);
    }
    return 0;
}
