#include "reconcilers/services/order.h"

#include "base/redact.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/drivers/backends.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/identity.h"
#include "reconcilers/services/instance/retained.h"
#include "reconcilers/services/parameters.h"
#include "reconcilers/services/platform.h"

static int gather(Reconcile *r, json_t *resolved)
{
    json_put(resolved, "given", json_object());
    json_put(resolved, "secrets", json_array());
    return parameters_gather(r->kube, r->namespace, r->spec, json_at(resolved, "given"),
                             json_at(resolved, "secrets"), &r->error);
}

int order_gather(Reconcile *r, Order *order)
{
    json_t *names = json_array();
    JSON_EACH(source, json_at(r->spec, "parametersFrom"))
        json_array_append(names, json_at(source, "secretKeyRef.name"));
    order->problem = "InvalidParameters";
    order->resolved = json_pack("{ss so}", "name", r->name, "parameterSecrets", names);

    if (gather(r, order->resolved) == 0)
        return 0;
    if (r->error.code != ERROR_NOT_FOUND || !platform_owns(r->object) ||
        platform_secret_recover(r->manager, r->resource, r->object, &r->error) < 0)
        return -1;
    return gather(r, order->resolved);
}

static bool asks_for_upgrade(const Reconcile *r, const json_t *resolved)
{
    const char *request = json_text_at(r->spec, "upgradeRequest");
    return *request && !streq(request, json_text_at(resolved, "upgradeRequest"));
}

bool order_matches(const Reconcile *r, const Order *order, const json_t *resolved)
{
    const char *plan = json_text_at(r->spec, "plan");
    return json_equal(json_at(order->resolved, "given"), json_at(resolved, "given")) &&
           (!*plan || streq(plan, json_text_at(resolved, "plan.name")) ||
            streq(plan, json_text_at(resolved, "plan.id")) ||
            streq(plan, json_text_at(resolved, "askedPlan"))) &&
           !asks_for_upgrade(r, resolved);
}

static bool is_in_broker_namespace(const Reconcile *r)
{
    const Services *services = r->data;
    return streq(r->namespace, services->options.broker_namespace);
}

static int choose_namespace(Reconcile *r, json_t *resolved)
{
    const char *target = text_or(json_text_at(r->spec, "targetNamespace"), r->namespace);
    if (json_at(r->spec, "targetNamespace") && !is_in_broker_namespace(r))
        return fail(&r->error, ERROR_INVALID,
                    "spec.targetNamespace is allowed only in the operator's --broker-namespace");
    if (streq(target, r->manager->options.namespace) || starts_with(target, "kube-") ||
        sandbox_is_named(target))
        return fail(&r->error, ERROR_INVALID, "services are never provisioned in namespace %s",
                    target);
    json_put_text(resolved, "namespace", target);
    return 0;
}

static void pin(json_t *resolved, const Choice *choice)
{
    const Backend *backend = backend_for(choice);
    json_put_text(resolved, "backend", backend->name);
    json_put(resolved, "provider", backend->pin(choice));
}

/* Completes and checks the resolved `parameters`. `before` is, in an update, the parameters that
 * hold so far. */
static int conform(Reconcile *r, const Choice *choice, PlanSchema which, const json_t *before,
                   const json_t *resolved_instance, Order *order)
{
    json_t *resolved = order->resolved, *values = json_at(resolved, "parameters");

    order->problem = "InvalidParameters";
    if (before ? plan_conform_update(choice->offering, choice->plan, before, values, &r->error) < 0
               : plan_conform(choice->plan, which, values, &r->error) < 0)
        return -1;
    if (backend_of(resolved_instance) == &BUNDLE_BACKEND &&
        parameters_check_for_ansible(json_at(resolved, "given"),
                                     json_bool_at(resolved_instance, "provider.allowTemplates"),
                                     &r->error) < 0)
        return -1;
    AUTO(json_t) *passwords = plan_passwords(choice->plan, which, values);
    secrets_add(json_at(resolved, "secrets"), passwords);

    order->problem = "FixedParametersUnavailable";
    json_t *fixed = NULL;
    if (choice_fixed_parameters(r, choice, before ? PLAN_UPDATE : which, &fixed) < 0)
        return -1;
    json_put(resolved, "fixed", fixed);
    return 0;
}

static void inherit(json_t *resolved, const json_t *from, const char *member)
{
    if (json_at(from, member))
        json_put(resolved, member, json_deep_copy(json_at(from, member)));
}

static void pin_instance(const Reconcile *r, const Choice *choice, const json_t *applied,
                         json_t *resolved)
{
    json_put_text(resolved, "offering.name", name_of(choice->offering));
    json_put_text(resolved, "offering.id", json_text_at(choice->offering, "spec.id"));
    json_put_text(resolved, "plan.name", json_text_at(choice->plan, "name"));
    json_put_text(resolved, "plan.id", json_text_at(choice->plan, "id"));
    json_put_text(resolved, "askedPlan", json_text_at(r->spec, "plan"));

    inherit(resolved, applied, "backend");
    inherit(resolved, applied, "provider");
    inherit(resolved, applied, "upgradeRequest");
    inherit(resolved, r->spec, "upgradeRequest");
    if (choice->source)
        pin(resolved, choice);

    bool keeps_revision = applied && !asks_for_upgrade(r, applied);
    json_put_text(resolved, "revision",
                  keeps_revision ? json_text_at(applied, "revision")
                                 : json_text_at(resolved, "provider.revision"));
}

/* Once a bundle or its plan is gone, so is the rule that gave the administrator's values. */
static void keep_fixed(const Choice *choice, const json_t *before, json_t *fixed)
{
    if (!choice->source ||
        (backend_for(choice) == &BUNDLE_BACKEND && json_bool_at(choice->plan, "removed")))
        json_object_update_missing(fixed, json_at(before, "fixed"));
}

/* A value that an update keeps stays secret, although its Secret may no longer be named. */
static void keep_secrets(const json_t *before, json_t *resolved)
{
    AUTO(json_t) *values = json_array();
    secrets_add(values, json_at(resolved, "parameters"));
    JSON_EACH(secret, json_at(before, "secrets"))
        if (json_contains(values, json_text(secret)))
            secrets_add(json_at(resolved, "secrets"), secret);
}

int order_instance(Reconcile *r, const Record *record, Order *order)
{
    const json_t *applied = json_at(record->data, "applied");
    const json_t *earlier = applied ?: json_at(record->data, "pending");
    json_t *resolved = order->resolved;

    order->problem = "NamespaceNotAllowed";
    if (choose_namespace(r, resolved) < 0)
        return -1;
    order->problem = "IDInUse";
    if (identity_check_is_free(r, record) < 0)
        return -1;

    AUTO(Choice) choice = {0};
    if (offering_choose(r, &choice) < 0) {
        order->problem = r->error.code == ERROR_DENIED ? "PlanNotAllowed" : "OfferingUnavailable";
        return -1;
    }
    pin_instance(r, &choice, applied, resolved);
    inherit(resolved, earlier, "credentials");
    json_put(resolved, "parameters", json_deep_copy(json_at(resolved, "given")));
    if (backend_of(resolved) == &BROKER_BACKEND)
        retained_reset_or_list(choice.plan, record, resolved);
    if (conform(r, &choice, PLAN_CREATE, json_at(applied, "parameters"), resolved, order) < 0)
        return -1;
    keep_fixed(&choice, applied, json_at(resolved, "fixed"));
    keep_secrets(applied, resolved);
    return 0;
}

int order_binding(Reconcile *r, const Record *record, const json_t *instance, Order *order)
{
    order->problem = "IDInUse";
    if (identity_check_is_free(r, record) < 0)
        return -1;

    AUTO(Choice) choice = {0};
    order->problem = "OfferingUnavailable";
    if (offering_pinned(r, json_at(instance, "status"), &choice) < 0)
        return -1;

    order->problem = "NotBindable";
    if (!plan_is_bindable(choice.offering, choice.plan))
        return fail(&r->error, ERROR_INVALID, "plan %s of %s is not bindable",
                    json_text_at(choice.plan, "name"), json_text_at(choice.offering, "spec.name"));

    inherit(order->resolved, r->spec, "bindResource");
    json_put(order->resolved, "parameters", json_deep_copy(json_at(order->resolved, "given")));
    json_put_text(order->resolved, "serviceName", json_text_at(choice.offering, "spec.name"));
    return conform(r, &choice, PLAN_BIND, NULL, json_at(record->data, "instance"), order);
}

void order_identify(const Reconcile *r, const Record *record, json_t *resolved)
{
    const char *requester = annotation_of(r->object, REQUESTER_ANNOTATION);
    if (is_in_broker_namespace(r) && !text_is_template(requester))
        json_put_text(resolved, "requester", requester);

    bool of_bundle = backend_of(json_at(record->data, "instance") ?: resolved) == &BUNDLE_BACKEND;
    identity_assign(record, r->spec, finalizer_id(r), of_bundle, resolved);
}

Outcome order_refuse(Reconcile *r, const Order *order)
{
    bool awaits_catalog = streq(order->problem, "OfferingUnavailable");
    if (r->error.code == ERROR_NOT_FOUND)
        return outcome_after(outcome_waiting(r, order->problem, "%s", r->error.message),
                             awaits_catalog ? NEVER : recheck_soon(r));
    if (r->error.code == ERROR_INVALID || r->error.code == ERROR_DENIED)
        return outcome_after(outcome_stalled(r, order->problem, "%s", r->error.message), RECHECK);
    return outcome_retry(r, order->problem);
}

int order_refresh(Reconcile *r, json_t *resolved_instance)
{
    AUTO(Choice) choice = {0};
    json_t *fixed = NULL;
    if (offering_pinned(r, resolved_instance, &choice) < 0 || !choice.source)
        return 0;

    pin(resolved_instance, &choice);
    if (streq(operation_in(r->status.draft).type, "deprovision") &&
        asks_for_upgrade(r, resolved_instance))
        json_put_text(resolved_instance, "revision",
                      json_text_at(resolved_instance, "provider.revision"));
    if (choice_fixed_parameters(r, &choice, PLAN_CREATE, &fixed) < 0)
        return r->error.code == ERROR_NOT_FOUND || r->error.code == ERROR_INVALID ? 0 : -1;
    keep_fixed(&choice, resolved_instance, fixed);
    json_put(resolved_instance, "fixed", fixed);
    return 0;
}
