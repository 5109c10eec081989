#include "reconcilers/services/tenant/marketplace.h"

#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "controller/status/status.h"

int marketplace_find(Kube *kube, const char *name, json_t **ret, Error *error)
{
    AUTO(json_t) *all = NULL;
    if (kube_list_all(kube, (Ref){&SERVICE_OFFERING}, &all, error) < 0)
        return -1;

    json_t *found = json_find(all, "metadata.name", name);
    if (found) {
        *ret = json_incref(found);
        return 0;
    }
    JSON_EACH(offering, all) {
        if (!streq(json_text_at(offering, "spec.name"), name) ||
            json_bool_at(offering, "spec.removed"))
            continue;
        if (found)
            return fail(error, ERROR_INVALID, "several offerings are called %s; use %s or %s", name,
                        name_of(found), name_of(offering));
        found = offering;
    }
    if (!found)
        return fail(error, ERROR_NOT_FOUND,
                    "nothing called %s is on offer; see 'lastop marketplace'", name);
    *ret = json_incref(found);
    return 0;
}

const char *marketplace_name(const json_t *offering, const json_t *all)
{
    const char *name = json_text_at(offering, "spec.name");
    JSON_EACH(other, all)
        if (other != offering && streq(json_text_at(other, "spec.name"), name))
            return name_of(offering);
    return name;
}

int marketplace_plan_of(Kube *kube, const json_t *instance, json_t **ret_offering,
                        const json_t **ret_plan, Error *error)
{
    const char *name = text_or(json_text_at(instance, "status.offering.name"),
                               json_text_at(instance, "spec.offering"));
    AUTO(json_t) *offering = NULL;
    if (marketplace_find(kube, name, &offering, error) < 0)
        return -1;

    /* After a plan change that failed or was refused, bindings still get the old plan. */
    const char *pinned = json_text_at(instance, "status.plan.id");
    const char *wanted =
        is_stalled(instance) ? pinned : text_or(json_text_at(instance, "spec.plan"), pinned);
    JSON_EACH(plan, json_at(offering, "spec.plans"))
        if (*wanted ? plan_answers_to(plan, wanted) : !json_bool_at(plan, "removed")) {
            *ret_plan = plan;
            *ret_offering = TAKE(offering);
            return 0;
        }
    return fail(error, ERROR_NOT_FOUND, "the plan of %s is not in the catalog", name_of(instance));
}
