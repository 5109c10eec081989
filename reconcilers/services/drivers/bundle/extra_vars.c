#include "reconcilers/services/drivers/bundle/extra_vars.h"

static void put_credentials(json_t *variables, const char *name, const json_t *resolved)
{
    json_put(variables, name, json_deep_copy(json_at(resolved, "credentials")) ?: json_object());
}

/* The runner's own replace parameters of the same name. _apb_plan_id is the plan's name. */
static json_t *variables_with(const json_t *parameters, const json_t *instance, const json_t *asker)
{
    json_t *variables = json_deep_copy(parameters) ?: json_object();
    json_object_update(variables, json_at(instance, "fixed"));
    json_put_text(variables, "namespace", json_text_at(instance, "namespace"));
    json_put_text(variables, "cluster", "kubernetes");
    json_put_text(variables, "_apb_plan_id", json_text_at(instance, "plan.name"));
    json_put_text(variables, "_apb_service_class_id", json_text_at(instance, "offering.id"));
    json_put_text(variables, "_apb_service_instance_id", json_text_at(instance, "id"));
    json_put(variables, "_apb_last_requesting_user", json_string(json_text_at(asker, "requester")));
    return variables;
}

json_t *extra_vars_for(const Job *job)
{
    const json_t *instance = job->instance, *subject = job->binding ?: instance;
    bool unbinds = job->action == ACTION_UNBIND;
    json_t *variables =
        variables_with(unbinds ? NULL : json_at(subject, "parameters"), instance, subject);

    if (job->action != ACTION_PROVISION)
        put_credentials(variables, "_apb_provision_creds", instance);
    if (job->binding)
        json_put_text(variables, "_apb_service_binding_id", json_text_at(job->binding, "id"));
    if (unbinds) {
        /* Here alone, existing bundles are given the plan's id. */
        json_put_text(variables, "_apb_plan_id", json_text_at(instance, "plan.id"));
        put_credentials(variables, "_apb_bind_creds", job->binding);
        json_put(variables, "provision_params",
                 variables_with(json_at(instance, "parameters"), instance, instance));
    }
    return variables;
}
