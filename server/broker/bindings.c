/* Bind and fetch. */

#include "base/text.h"
#include "reconcilers/services/catalog/plan.h"
#include "server/broker/offers.h"
#include "server/broker/routes.h"
#include "server/broker/store.h"

static bool is_bound(const json_t *binding)
{
    return json_bool_at(binding, "status.bound") && !is_deleting(binding);
}

/* bind_resource, with the app_guid that older platforms send beside it. */
static json_t *asked_resource(const Call *call)
{
    json_t *resource = call_object(call, "bind_resource");
    if (!*json_text_at(resource, "app_guid"))
        json_put_text(resource, "app_guid", json_text_at(call->body, "app_guid"));
    return resource;
}

static int answer_credentials(Call *call, const json_t *binding, int status)
{
    AUTO(json_t) *applied = NULL;
    if (store_applied(call, binding, &applied) < 0)
        return -1;
    return call_answer(call, status,
                       json_pack("{sO}", "credentials", json_at(applied, "credentials")));
}

/* For a client that was kept waiting until the bind had succeeded. */
static int answer_new_credentials(Call *call)
{
    AUTO(json_t) *binding = NULL;
    return store_find(call, &binding) < 0 ? -1 : answer_credentials(call, binding, 201);
}

static int check_instance(Call *call, const json_t *instance)
{
    if (is_deleting(instance))
        return route_refuse_deleting(call, instance);
    if (store_is_pending(instance))
        return call_refuse_busy(call, "an operation on the instance is running");
    if (!json_bool_at(instance, "status.provisioned"))
        return call_refuse(call, 422, NULL, "the instance's provision failed");
    return 0;
}

static int check_plan(Call *call, const json_t *offering, const json_t *plan,
                      const json_t *parameters, const json_t *resource)
{
    const char *name = json_text_at(plan, "name");
    if (!plan_is_bindable(offering, plan))
        return call_refuse(call, 400, NULL, "plan %s is not bindable", name);
    if (json_bool_at(plan, "metadata.requiresApp") && !*json_text_at(resource, "app_guid"))
        return call_refuse(call, 422, "RequiresApp", "plan %s binds only to an application", name);

    AUTO(json_t) *values = json_deep_copy(parameters);
    if (plan_conform(plan, PLAN_BIND, values, &call->error) < 0)
        return call_refuse(call, 400, NULL, "%s", call->error.message);
    return offers_check_templates(call, offering, parameters);
}

static int create_binding(Call *call, const json_t *instance, const json_t *offering,
                          const json_t *plan)
{
    AUTO(json_t) *parameters = call_object(call, "parameters"), *resource = asked_resource(call);
    if (check_instance(call, instance) < 0)
        return -1;
    if (!streq(json_text_at(plan, "id"), json_text_at(instance, "status.plan.id")))
        return call_refuse(call, 400, NULL, "plan_id is not that of the instance, whose plan is %s",
                           json_text_at(instance, "status.plan.name"));
    if (check_plan(call, offering, plan, parameters, resource) < 0 || call_require_async(call) < 0)
        return -1;

    AUTO(json_t) *spec =
        json_pack("{s{ss} sO}", "instanceRef", "name", name_of(instance), "bindResource", resource);
    if (json_is_object(json_at(call->body, "context")))
        json_put(spec, "context", json_incref(json_at(call->body, "context")));

    AUTO(json_t) *binding = NULL;
    if (store_create(call, spec, parameters, &binding) < 0 || route_accept(call, binding) < 0)
        return -1;
    return answer_new_credentials(call);
}

static int repeat_binding(Call *call, const json_t *binding)
{
    AUTO(json_t) *parameters = call_object(call, "parameters"), *resource = asked_resource(call),
                 *had = NULL;
    if (is_deleting(binding))
        return route_refuse_deleting(call, binding);
    if (store_parameters(call, binding, &had) < 0)
        return -1;
    if (!json_equal(had, parameters))
        return call_refuse(call, 409, NULL, "the binding exists, and differs in parameters");
    if (!json_equal(resource, json_at(binding, "spec.bindResource")))
        return call_refuse(call, 409, NULL, "the binding exists, and differs in bind_resource");

    if (is_bound(binding))
        return answer_credentials(call, binding, 200);
    return route_resume(call, binding) < 0 ? -1 : answer_new_credentials(call);
}

int route_bind(Call *call)
{
    AUTO(json_t) *instance = NULL, *offering = NULL, *binding = NULL;
    const json_t *plan = NULL;
    if (call_require_fields(call, (const char *[]){"service_id", "plan_id", NULL}) < 0 ||
        store_find_instance(call, &instance) < 0)
        return -1;
    if (!instance)
        return call_refuse(call, 400, NULL, "this instance is not known");
    if (offers_find_own(call, instance, &offering) < 0 ||
        offers_find_plan(call, offering, &plan) < 0 || store_find(call, &binding) < 0)
        return -1;
    return binding ? repeat_binding(call, binding) : create_binding(call, instance, offering, plan);
}

int route_get_binding(Call *call)
{
    AUTO(json_t) *binding = NULL;
    if (store_find(call, &binding) < 0)
        return -1;
    if (!is_bound(binding))
        return call_refuse(call, 404, NULL, "this binding is not known, or not bound");
    return answer_credentials(call, binding, 200);
}
