/* Provision, update and fetch. */

#include "base/text.h"
#include "reconcilers/services/catalog/plan.h"
#include "reconcilers/services/catalog/selector.h"
#include "server/broker/offers.h"
#include "server/broker/routes.h"
#include "server/broker/store.h"

static const char *const GUIDS[] = {"organization_guid", "space_guid"};

static bool is_provisioned(const json_t *instance)
{
    return json_bool_at(instance, "status.provisioned");
}

static const json_t *plan_named(const json_t *offering, const char *name)
{
    return json_find(json_at(offering, "spec.plans"), "name", name);
}

static const char *asked_target(const Call *call)
{
    return text_or(json_text_at(call->body, "context.namespace"), call->api->namespace);
}

static const char *target_of(const json_t *instance)
{
    return text_or(json_text_at(instance, "spec.targetNamespace"), namespace_of(instance));
}

/* The body's context, with the two fields that older platforms send only beside it. */
static json_t *asked_context(const Call *call)
{
    json_t *context = call_object(call, "context");
    for (size_t i = 0; i < COUNT(GUIDS); i++)
        if (*json_text_at(call->body, GUIDS[i]))
            json_put_text(context, GUIDS[i], json_text_at(call->body, GUIDS[i]));
    json_put(context, "attempt", NULL);
    return context;
}

/* Gives NULL if there is none. */
static int find_namespace(Call *call, const char *name, json_t **ret)
{
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return 0;
    return kube_find(call->kube, (Ref){&NAMESPACE, NULL, name}, ret, &call->error);
}

/* The answer does not tell a namespace that is closed from one that does not exist. */
static int check_target(Call *call, const char *target)
{
    const BrokerApi *api = call->api;
    if (streq(target, api->namespace))
        return 0;
    AUTO(json_t) *namespace = NULL;
    bool may_be_open = api->target_selector && !starts_with(target, "kube-") &&
                       !streq(target, api->manager->options.namespace);
    if (may_be_open && find_namespace(call, target, &namespace) < 0)
        return -1;
    if (!namespace || is_deleting(namespace) || !selector_matches(api->target_selector, namespace))
        return call_refuse(call, 400, NULL, "namespace \"%s\" is not open to this broker", target);
    return 0;
}

static int check_plan_is_open(Call *call, const json_t *plan, const char *target)
{
    const char *name = json_text_at(plan, "name");
    const json_t *selector = json_at(plan, "namespaceSelector");
    if (json_bool_at(plan, "removed"))
        return call_refuse(call, 400, NULL, "plan %s is no longer in the catalog", name);

    AUTO(json_t) *namespace = NULL;
    if (selector && find_namespace(call, target, &namespace) < 0)
        return -1;
    if (!selector_matches(selector, namespace))
        return call_refuse(call, 400, NULL, "plan %s is not open to namespace %s", name, target);
    return 0;
}

static int create_instance(Call *call, const json_t *parameters)
{
    AUTO(json_t) *offering = NULL;
    const json_t *plan = NULL;
    const char *target = asked_target(call);
    if (offers_find(call, &offering) < 0 || offers_find_plan(call, offering, &plan) < 0 ||
        check_target(call, target) < 0 || check_plan_is_open(call, plan, target) < 0 ||
        offers_check_version(call, offering) < 0 ||
        offers_check_templates(call, offering, parameters) < 0)
        return -1;
    AUTO(json_t) *values = json_deep_copy(parameters);
    if (plan_conform(plan, PLAN_CREATE, values, &call->error) < 0)
        return call_refuse(call, 400, NULL, "%s", call->error.message);

    AUTO(json_t) *spec = json_pack("{ss ss ss so}", "offering", name_of(offering), "plan",
                                   json_text_at(plan, "name"), "upgradeRequest",
                                   offers_version(json_text_at(offering, "spec.image")).text,
                                   "context", asked_context(call));
    if (!streq(target, call->api->namespace))
        json_put_text(spec, "targetNamespace", target);

    AUTO(json_t) *instance = NULL;
    if (call_require_async(call) < 0 || store_create(call, spec, parameters, &instance) < 0)
        return -1;
    return route_accept(call, instance);
}

/* The first attribute in which the body differs from the instance, or NULL. */
static const char *difference(const Call *call, const json_t *instance, const json_t *had,
                              const json_t *parameters)
{
    AUTO(json_t) *offering = offers_of_instance(call, instance);
    AUTO(json_t) *context = asked_context(call);
    const json_t *plan = plan_named(offering, json_text_at(instance, "spec.plan"));
    if (!streq(json_text_at(call->body, "service_id"), json_text_at(offering, "spec.id")))
        return "service_id";
    if (!streq(json_text_at(call->body, "plan_id"), json_text_at(plan, "id")))
        return "plan_id";
    if (!streq(asked_target(call), target_of(instance)))
        return "context.namespace";
    for (size_t i = 0; i < COUNT(GUIDS); i++)
        if (!streq(json_text_at(context, GUIDS[i]),
                   json_text_at(json_at(instance, "spec.context"), GUIDS[i])))
            return GUIDS[i];
    return json_equal(had, parameters) ? NULL : "parameters";
}

static json_t *dashboard_of(const json_t *instance)
{
    return json_pack("{sO*}", "dashboard_url", json_at(instance, "status.dashboardURL"));
}

int route_provision(Call *call)
{
    AUTO(json_t) *parameters = call_object(call, "parameters"), *instance = NULL, *had = NULL;
    if (call_require_fields(call, (const char *[]){"service_id", "plan_id", NULL}) < 0 ||
        store_find(call, &instance) < 0)
        return -1;
    if (!instance)
        return create_instance(call, parameters);
    if (is_deleting(instance))
        return route_refuse_deleting(call, instance);
    if (store_parameters(call, instance, &had) < 0)
        return -1;

    const char *differs = difference(call, instance, had, parameters);
    if (differs)
        return call_refuse(call, 409, NULL, "the instance exists, and differs in %s", differs);
    if (!is_provisioned(instance))
        return route_resume(call, instance);
    if (store_is_pending(instance))
        return call_refuse_busy(call, "the instance is being updated");
    if (is_stalled(instance))
        return call_refuse(call, 409, NULL, "the instance exists, and its last update failed");
    return call_answer(call, 200, dashboard_of(instance));
}

/* A PATCH, merged with the instance's applied spec. */
typedef struct {
    json_t *offering, *applied;
    const json_t *old_plan, *plan; /* of `offering` */
    json_t *parameters;
    bool upgrades;
} Update;

static void update_done(Update *update)
{
    json_decref(update->offering);
    json_decref(update->applied);
    json_decref(update->parameters);
}
DEFINE_AUTO_VALUE(Update, update_done)

/* A parameter that is given replaces the old value, and null takes it back to its default. */
static json_t *merge_parameters(const json_t *old, json_t *given)
{
    json_t *merged = json_deep_copy(old);
    JSON_EACH_MEMBER(name, value, given)
        if (json_is_null(value))
            json_object_del(merged, name);
        else
            json_object_set(merged, name, value);
    return merged;
}

/* The version that the platform last sent wins: the image's tag may since have been resolved to a
 * digest, which would give another. */
static MaintenanceVersion version_of(const json_t *instance, const json_t *applied)
{
    MaintenanceVersion version = offers_version(json_text_at(instance, "status.revision"));
    const char *given = json_text_at(applied, "upgradeRequest");
    if (starts_with(given, MAINTENANCE_VERSION_PREFIX) && strlen(given) == strlen(version.text))
        memcpy(version.text, given, strlen(given) + 1);
    return version;
}

static int read_update(Call *call, const json_t *instance, Update *u)
{
    if (offers_find_own(call, instance, &u->offering) < 0 ||
        offers_check_version(call, u->offering) < 0 ||
        store_applied(call, instance, &u->applied) < 0)
        return -1;
    u->plan = u->old_plan = plan_named(u->offering, json_text_at(u->applied, "plan.name"));
    if (*json_text_at(call->body, "plan_id") && offers_find_plan(call, u->offering, &u->plan) < 0)
        return -1;
    if (!u->old_plan)
        return call_refuse(call, 422, NULL, "the instance's plan is no longer known");

    const char *version = json_text_at(call->body, "maintenance_info.version");
    u->upgrades = *version && !streq(version, version_of(instance, u->applied).text);
    u->parameters =
        merge_parameters(json_at(u->applied, "given"), json_at(call->body, "parameters"));
    return 0;
}

static int join_update(Call *call, const json_t *instance, const Update *u)
{
    AUTO(json_t) *running = NULL;
    if (store_parameters(call, instance, &running) < 0)
        return -1;
    bool same_version = !u->upgrades || streq(json_text_at(call->body, "maintenance_info.version"),
                                              json_text_at(instance, "spec.upgradeRequest"));
    if (!same_version || !json_equal(running, u->parameters) ||
        !streq(json_text_at(u->plan, "name"), json_text_at(instance, "spec.plan")))
        return call_refuse_busy(call, "another update is running");
    return route_resume(call, instance);
}

static int check_plan_change(Call *call, const json_t *instance, const Update *u)
{
    if (u->plan == u->old_plan)
        return 0;
    if (!json_contains(json_at(u->old_plan, "updatesTo"), json_text_at(u->plan, "name")))
        return call_refuse(call, 422, NULL, "plan %s cannot be changed to %s",
                           json_text_at(u->old_plan, "name"), json_text_at(u->plan, "name"));
    return check_plan_is_open(call, u->plan, target_of(instance));
}

static int check_new_parameters(Call *call, const Update *u)
{
    AUTO(json_t) *before = json_deep_copy(json_at(u->applied, "given"));
    AUTO(json_t) *values = json_deep_copy(u->parameters);
    if (offers_check_templates(call, u->offering, json_at(call->body, "parameters")) < 0)
        return -1;
    /* If the old values no longer fit the plan, the check is left to the reconciler. */
    if (plan_conform(u->old_plan, PLAN_CREATE, before, &call->error) == 0 &&
        plan_conform_update(u->offering, u->plan, before, values, &call->error) < 0)
        return call_refuse(call, 400, NULL, "%s", call->error.message);
    return 0;
}

static int begin_update(Call *call, const json_t *instance, const Update *u)
{
    if (check_plan_change(call, instance, u) < 0 || check_new_parameters(call, u) < 0 ||
        call_require_async(call) < 0)
        return -1;

    AUTO(json_t) *changes = json_pack("{ss}", "plan", json_text_at(u->plan, "name"));
    if (u->upgrades)
        json_put_text(changes, "upgradeRequest",
                      json_text_at(call->body, "maintenance_info.version"));
    else if (is_stalled(instance)) /* an upgrade that failed is not tried again unasked */
        json_put(changes, "upgradeRequest", json_null());

    AUTO(json_t) *changed = NULL;
    if (store_change(call, instance, changes, u->parameters, &changed) < 0)
        return -1;
    return route_accept(call, changed);
}

int route_update(Call *call)
{
    AUTO(json_t) *instance = NULL;
    if (call_require_fields(call, (const char *[]){"service_id", NULL}) < 0 ||
        store_find(call, &instance) < 0)
        return -1;
    if (!instance)
        return call_refuse(call, 400, NULL, "this instance is not known");
    if (is_deleting(instance))
        return route_refuse_deleting(call, instance);
    if (!is_provisioned(instance) && is_stalled(instance))
        return call_refuse(call, 422, NULL, "the instance's provision failed");
    if (!is_provisioned(instance))
        return call_refuse_busy(call, "the instance is being provisioned");

    AUTO(Update) u = {0};
    if (read_update(call, instance, &u) < 0)
        return -1;
    if (store_is_pending(instance))
        return join_update(call, instance, &u);
    if (is_ready(instance) && u.plan == u.old_plan && !u.upgrades &&
        json_equal(u.parameters, json_at(u.applied, "given")))
        return call_answer(call, 200, NULL);
    return begin_update(call, instance, &u);
}

/* All but the passwords. */
static json_t *shown_parameters(const json_t *schema, const json_t *parameters)
{
    json_t *shown = json_object();
    JSON_EACH_MEMBER(name, value, parameters) {
        const json_t *declared = json_object_get(json_at(schema, "properties"), name);
        if (declared && !streq(json_text_at(declared, "format"), "password"))
            json_object_set(shown, name, value);
    }
    return shown;
}

int route_get_instance(Call *call)
{
    AUTO(json_t) *instance = NULL, *applied = NULL;
    if (store_find(call, &instance) < 0)
        return -1;
    if (!is_provisioned(instance))
        return call_refuse(call, 404, NULL, "this instance is not known, or not provisioned");
    if (store_is_pending(instance))
        return call_refuse_busy(call, "an operation on the instance is running");
    if (store_applied(call, instance, &applied) < 0)
        return -1;

    AUTO(json_t) *offering = offers_of_instance(call, instance);
    const json_t *plan = plan_named(offering, json_text_at(applied, "plan.name"));
    json_t *reply = dashboard_of(instance);
    json_put_text(reply, "service_id", json_text_at(instance, "status.offering.id"));
    json_put_text(reply, "plan_id", json_text_at(applied, "plan.id"));
    json_put_text(reply, "maintenance_info.version", version_of(instance, applied).text);
    json_put(reply, "parameters",
             shown_parameters(plan_schema(plan, PLAN_CREATE), json_at(applied, "given")));
    return call_answer(call, 200, reply);
}
