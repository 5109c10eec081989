#include "reconcilers/services/catalog/offering.h"

#include "base/text.h"
#include "reconcilers/services/catalog/rules.h"
#include "reconcilers/services/catalog/selector.h"
#include "reconcilers/services/catalog/source.h"

#define NAMES_SHOWN_MAX 512

const Index BY_CATALOG_NAME = {"catalog-name", .path = "spec.name"};
const Index BY_OFFERING = {"offering", .path = "status.offering.name"};

void choice_done(Choice *choice)
{
    json_decref(choice->offering);
    json_decref(choice->source);
}

static int find_offering(Reconcile *r, json_t **ret)
{
    const char *wanted = json_text_at(r->spec, "offering");
    const char *pinned = json_text_at(r->status.draft, "offering.name");
    *ret = reconcile_get(r, (Ref){&SERVICE_OFFERING, NULL, text_or(pinned, wanted)});
    if (*ret)
        return 0;

    AUTO(json_t) *named =
        *pinned ? NULL : reconcile_select(r, &SERVICE_OFFERING, &BY_CATALOG_NAME, wanted);
    AUTO(json_t) *offered = json_array();
    JSON_EACH(offering, named)
        if (!json_bool_at(offering, "spec.removed"))
            json_array_append(offered, offering);
    AUTO(char) *names = json_join(offered, "metadata.name", NAMES_SHOWN_MAX);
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

static const json_t *pinned_plan(const json_t *offering, const json_t *status)
{
    return json_find(json_at(offering, "spec.plans"), "id", json_text_at(status, "plan.id"));
}

static int find_plan(Reconcile *r, Choice *choice)
{
    const char *wanted = json_text_at(r->spec, "plan");
    AUTO(json_t) *plans = plans_on_offer(choice->offering);
    const json_t *plan = !*wanted && json_array_size(plans) == 1
                             ? json_array_get(plans, 0)
                             : json_find(plans, "name", wanted) ?: json_find(plans, "id", wanted);
    AUTO(char) *joined = json_join(plans, "name", NAMES_SHOWN_MAX);
    const char *names = text_or(joined, "none");
    if (!plan && !*wanted)
        return fail(&r->error, ERROR_INVALID, "spec.plan must be one of: %s", names);
    if (!plan)
        return fail(&r->error, ERROR_INVALID, "spec.plan: %s has no plan %s; it has: %s",
                    json_text_at(choice->offering, "spec.name"), wanted, names);
    choice->plan = plan;
    return 0;
}

static int check_change(Reconcile *r, const json_t *from, const json_t *to)
{
    if (json_bool_at(from, "updatesToAny") ||
        json_contains(json_at(from, "updatesTo"), json_text_at(to, "name")))
        return 0;
    AUTO(char) *names = json_join(json_at(from, "updatesTo"), NULL, NAMES_SHOWN_MAX);
    return fail(&r->error, ERROR_INVALID,
                "spec.plan: %s cannot change to %s; the plans that it can change to: %s",
                json_text_at(r->status.draft, "plan.name"), json_text_at(to, "name"),
                text_or(names, "none"));
}

static int check_namespace(Reconcile *r, const Choice *choice)
{
    AUTO(json_t) *selector =
        rules_selector(json_at(choice->source, "spec"), choice->offering, choice->plan);
    if (!selector)
        return 0;

    const char *target = text_or(json_text_at(r->spec, "targetNamespace"), r->namespace);
    AUTO(json_t) *namespace = NULL;
    if (kube_find(r->kube, (Ref){&NAMESPACE, NULL, target}, &namespace, &r->error) < 0)
        return fail_within(&r->error, "cannot read namespace %s", target);
    if (namespace && selector_matches(selector, namespace))
        return 0;
    return fail(&r->error, ERROR_DENIED, "plan %s of %s is not open to namespace %s",
                json_text_at(choice->plan, "name"), json_text_at(choice->offering, "spec.name"),
                target);
}

int offering_choose(Reconcile *r, Choice *choice)
{
    if (find_offering(r, &choice->offering) < 0)
        return -1;
    choice->source = reconcile_get(r, source_of(choice->offering));

    const json_t *status = r->status.draft, *source = choice->source;
    bool removed = !source || is_deleting(source) || json_bool_at(choice->offering, "spec.removed");
    if (!removed && (is_stalled(source) || !source_is_reflected(source, choice->offering)))
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for %s %s to be ready",
                    source_of(choice->offering).resource->kind, name_of(source));

    bool provisioned = json_bool_at(status, "provisioned");
    const json_t *current = provisioned ? pinned_plan(choice->offering, status) : NULL;
    const char *wanted = json_text_at(r->spec, "plan");
    if (current && (!*wanted || plan_answers_to(current, wanted))) {
        choice->plan = current;
        return 0;
    }

    if (removed)
        return fail(&r->error, ERROR_INVALID, "ServiceOffering %s is no longer offered",
                    name_of(choice->offering));
    if (find_plan(r, choice) < 0 || (provisioned && check_change(r, current, choice->plan) < 0))
        return -1;
    return check_namespace(r, choice);
}

int offering_pinned(Reconcile *r, const json_t *instance_status, Choice *choice)
{
    const char *name = json_text_at(instance_status, "offering.name");
    choice->offering = reconcile_get(r, (Ref){&SERVICE_OFFERING, NULL, name});
    if (!choice->offering)
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for a ServiceOffering named %s", name);
    choice->source = reconcile_get(r, source_of(choice->offering));

    choice->plan = pinned_plan(choice->offering, instance_status);
    if (!choice->plan)
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for ServiceOffering %s to have plan %s",
                    name, json_text_at(instance_status, "plan.name"));
    return 0;
}

int choice_fixed_parameters(Reconcile *r, const Choice *choice, PlanSchema which, json_t **ret)
{
    const json_t *spec = json_at(choice->source, "spec");
    AUTO(json_t) *secrets = NULL;
    if (source_fixed_secrets(r->kube, spec, &secrets, &r->error) < 0)
        return -1;
    return rules_fixed_values(spec, secrets, choice->offering, choice->plan, which, ret, &r->error);
}

int bundle_pull_secret(Kube *kube, const json_t *bundle_spec, char **ret, Error *error)
{
    const json_t *reference = json_at(bundle_spec, "pullSecretRef");
    AUTO(json_t) *data = NULL;
    if (reference && source_secret(kube, reference, &data, error) < 0)
        return fail_within(error, "the pull secret");

    const json_t *config = json_object_get(data, ".dockerconfigjson");
    if (reference && !config)
        return fail(error, ERROR_NOT_FOUND, "Secret %s has no key .dockerconfigjson",
                    json_text_at(reference, "name"));
    *ret = config ? xstrdup(json_text(config)) : NULL;
    return 0;
}
