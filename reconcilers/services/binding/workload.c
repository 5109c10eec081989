#include "reconcilers/services/binding/workload.h"

#include "base/text.h"
#include "reconcilers/services/binding/projection.h"
#include "reconcilers/services/binding/secret.h"
#include "reconcilers/services/family.h"

void workloads_watch(Manager *manager)
{
    for (const Kind *kind = ALL_KINDS; kind->resource; kind++)
        if (kind->is_workload)
            manager_watch(manager, kind->resource);
}

/* `named` is spec.workload or status.workload. */
static int ref_of(Reconcile *r, const json_t *named, Ref *ret)
{
    const char *kind = json_text_at(named, "kind");
    const Resource *resource = workload_named(kind);
    if (!resource)
        return fail(&r->error, ERROR_INVALID, "this release cannot bind a workload of kind \"%s\"",
                    kind);
    *ret = (Ref){resource, r->namespace, json_text_at(named, "name")};
    return 0;
}

bool workload_is_intact(Reconcile *r)
{
    const json_t *bound = json_at(r->status.draft, "workload");
    Ref ref;
    if (!bound || ref_of(r, bound, &ref) < 0)
        return !bound;
    AUTO(json_t) *workload = reconcile_get(r, ref);
    AUTO(char) *version = spec_version_of(workload);
    return streq(version, json_text_at(bound, "version"));
}

/* Gives what is stored afterwards. */
static int write_back(Reconcile *r, Ref ref, json_t *before, const json_t *after, json_t **ret)
{
    if (json_equal(before, after)) {
        *ret = json_incref(before);
        return 0;
    }
    if (kube_update(r->kube, ref.resource, after, ret, &r->error) < 0)
        return fail_within(&r->error, "cannot change %s %s", ref.resource->kind, ref.name);
    return 0;
}

static int unproject(Reconcile *r, const json_t *named)
{
    Ref ref;
    AUTO(json_t) *live = NULL;
    if (ref_of(r, named, &ref) < 0 || kube_find(r->kube, ref, &live, &r->error) < 0)
        return -1;
    if (!live)
        return 0;

    AUTO(json_t) *wanted = json_deep_copy(live);
    AUTO(json_t) *stored = NULL;
    projection_remove(wanted, r->name);
    return write_back(r, ref, live, wanted, &stored);
}

int workload_unbind(Reconcile *r)
{
    /* A binding that was restored only to be deleted has no status to go by. */
    const json_t *named = is_deleting(r->object) ? json_at(r->spec, "workload") : NULL;
    const json_t *bound = json_at(r->status.draft, "workload") ?: named;
    if (bound && unproject(r, bound) < 0)
        return -1;
    json_put(r->status.draft, "workload", NULL);
    return 0;
}

static bool is_same(const json_t *a, const json_t *b)
{
    return json_equal(json_at(a, "kind"), json_at(b, "kind")) &&
           json_equal(json_at(a, "name"), json_at(b, "name"));
}

/* Status names a workload before that is touched, so that it is cleaned whatever the spec says. */
static int name_in_status(Reconcile *r, const json_t *named)
{
    if (is_same(named, json_at(r->status.draft, "workload")))
        return 0;
    if (workload_unbind(r) < 0)
        return -1;
    json_put(r->status.draft, "workload",
             json_pack("{sO sO}", "kind", json_at(named, "kind"), "name", json_at(named, "name")));
    return reconcile_save(r);
}

int workload_bind(Reconcile *r, const char *serial, bool *ret_rolled)
{
    const json_t *named = json_at(r->spec, "workload");
    *ret_rolled = true;
    if (!named)
        return workload_unbind(r);

    Ref ref;
    AUTO(json_t) *live = NULL;
    if (ref_of(r, named, &ref) < 0)
        return -1;
    json_decref(reconcile_get(r, ref));
    if (name_in_status(r, named) < 0 || kube_find(r->kube, ref, &live, &r->error) < 0)
        return -1;
    if (!live)
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for %s %s", ref.resource->kind, ref.name);

    Projection projection = {
        .binding = r->name,
        .secret = binding_secret_name(r),
        .serial = serial,
        .directory = text_or(json_text_at(r->spec, "name"), r->name),
        .containers = json_at(named, "containers"),
        .env = json_at(r->spec, "env"),
    };
    AUTO(json_t) *wanted = json_deep_copy(live);
    AUTO(json_t) *stored = NULL;
    if (projection_apply(wanted, &projection, &r->error) < 0)
        return fail_within(&r->error, "cannot bind %s %s", ref.resource->kind, ref.name);
    if (write_back(r, ref, live, wanted, &stored) < 0)
        return -1;

    AUTO(char) *version = spec_version_of(stored);
    json_put_text(r->status.draft, "workload.version", version);
    *ret_rolled = workload_has_rolled(stored);
    return 0;
}
