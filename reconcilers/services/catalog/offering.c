#include "reconcilers/services/catalog/offering.h"

#include "base/text.h"
#include "reconcilers/services/catalog/catalog.h"

static char *catalog_name_in(Span offering)
{
    return scan_string(scan_path(offering, "spec.name"));
}

static char *offering_in(Span instance)
{
    return scan_string(scan_path(instance, "status.offering.name"));
}

const Index BY_CATALOG_NAME = {"catalog-name", catalog_name_in};
const Index BY_OFFERING = {"offering", offering_in};

static json_t *bundle_of(Reconcile *r, const json_t *offering)
{
    return reconcile_get(
        r, (Ref){&SERVICE_BUNDLE, NULL, json_text_at(offering, "spec.bundleRef.name")});
}

static Outcome retire(Reconcile *r)
{
    size_t users = reconcile_count(r, &SERVICE_INSTANCE, &BY_OFFERING, r->name);
    if (users == 0) {
        if (kube_delete(r->kube, ref_to(r->resource, r->object), uid_of(r->object), &r->error) < 0)
            return outcome_retry(r, "CannotRemove");
        return outcome_unchanged();
    }

    if (!json_bool_at(r->spec, "removed")) {
        AUTO(json_t) *marked = json_deep_copy(r->object);
        json_put(marked, "spec.removed", json_true());
        if (kube_update(r->kube, r->resource, marked, NULL, &r->error) < 0)
            return outcome_retry(r, "CannotRemove");
    }
    return outcome_stalled(r, "Removed", "no longer offered; kept for the instances that use it");
}

Outcome offering_reconcile(Reconcile *r)
{
    AUTO(json_t) *bundle = bundle_of(r, r->object);
    if (bundle && !is_ready(bundle))
        return outcome_waiting(r, "BundleNotReady", "ServiceBundle %s is not ready",
                               name_of(bundle));
    if (!bundle || !streq(json_text_at(bundle, "status.offering"), r->name))
        return retire(r);

    size_t plans = json_array_size(json_at(r->spec, "plans"));
    return outcome_ready(r, "Available", "%zu plan%s from ServiceBundle %s", plans,
                         plans == 1 ? "" : "s", name_of(bundle));
}

void choice_done(Choice *choice)
{
    json_decref(choice->offering);
    json_decref(choice->bundle);
}

static char *join_names(const json_t *items, const char *path)
{
    AUTO(Buf) names = buf_make(512);
    JSON_EACH(item, items)
        buf_printf(&names, "%s%s", names.size ? ", " : "", json_text_at(item, path));
    return buf_steal(&names);
}

static int find_offering(Reconcile *r, json_t **ret)
{
    const char *wanted = json_text_at(r->spec, "offering");
    const char *pinned = json_text_at(r->status.draft, "offering.name");
    *ret = reconcile_get(r, (Ref){&SERVICE_OFFERING, NULL, text_or(pinned, wanted)});
    if (*ret)
        return 0;

    AUTO(json_t) *named = reconcile_select(r, &SERVICE_OFFERING, &BY_CATALOG_NAME, wanted);
    AUTO(json_t) *offered = json_array();
    JSON_EACH(offering, named)
        if (!*pinned && !json_bool_at(offering, "spec.removed"))
            json_array_append(offered, offering);

    AUTO(char) *names = join_names(offered, "metadata.name");
    if (json_array_size(offered) == 0)
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for a ServiceOffering named %s",
                    text_or(pinned, wanted));
    if (json_array_size(offered) > 1)
        return fail(&r->error, ERROR_INVALID,
                    "spec.offering: several are called %s; create the instance with one of: %s",
                    wanted, names);
    *ret = json_incref(json_array_get(offered, 0));
    return 0;
}

static int find_plan(Reconcile *r, const json_t *offering, const json_t **ret)
{
    const json_t *plans = json_at(offering, "spec.plans");
    const char *wanted = json_text_at(r->spec, "plan");
    *ret = !*wanted && json_array_size(plans) == 1 ? json_array_get(plans, 0)
                                                   : json_find(plans, "name", wanted);
    if (*ret)
        return 0;

    AUTO(char) *names = join_names(plans, "name");
    if (!*wanted)
        return fail(&r->error, ERROR_INVALID, "spec.plan must be one of: %s", names);
    return fail(&r->error, ERROR_INVALID, "spec.plan: %s has no plan %s; it has: %s",
                json_text_at(offering, "spec.name"), wanted, names);
}

int offering_choose(Reconcile *r, Choice *choice)
{
    if (find_offering(r, &choice->offering) < 0)
        return -1;

    const json_t *offering = choice->offering;
    choice->bundle = bundle_of(r, offering);
    if (!choice->bundle || json_bool_at(offering, "spec.removed"))
        return fail(&r->error, ERROR_INVALID, "ServiceOffering %s is no longer offered",
                    name_of(offering));
    if (!is_ready(choice->bundle))
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for ServiceBundle %s to be ready",
                    name_of(choice->bundle));
    return find_plan(r, offering, &choice->plan);
}
