#include "reconcilers/services/drivers/broker/request.h"

#include "base/http/url.h"
#include "base/text.h"

const char *osb_method(Action action)
{
    static const char *const methods[] = {
        [ACTION_PROVISION] = "PUT", [ACTION_UPDATE] = "PATCH",  [ACTION_DEPROVISION] = "DELETE",
        [ACTION_BIND] = "PUT",      [ACTION_UNBIND] = "DELETE",
    };
    return methods[action];
}

static void add_segment(Buf *path, const char *collection, const json_t *resolved)
{
    AUTO(char) *id = url_escape(json_text_at(resolved, "id"));
    buf_printf(path, "%s/%s", collection, id);
}

static Buf resource_path(const Job *job)
{
    Buf path = buf_make(BUF_UNLIMITED);
    add_segment(&path, "service_instances", job->instance);
    if (job->binding)
        add_segment(&path, "/service_bindings", job->binding);
    return path;
}

static void add_query(Buf *path, const char *name, const char *value)
{
    AUTO(char) *escaped = url_escape(value);
    if (*value)
        buf_printf(path, "%c%s=%s", strchr(buf_text(path), '?') ? '&' : '?', name, escaped);
}

/* While a plan is being changed, the broker still knows the instance by the old one. */
static void add_ids(Buf *path, const Job *job)
{
    add_query(path, "service_id", json_text_at(job->instance, "offering.id"));
    add_query(path, "plan_id", json_text_at(job->previous ?: job->instance, "plan.id"));
}

char *osb_start_path(const Job *job, bool accepts_incomplete)
{
    AUTO(Buf) path = resource_path(job);
    if (action_removes(job->action))
        add_ids(&path, job);
    add_query(&path, "accepts_incomplete", accepts_incomplete ? "true" : "");
    return buf_steal(&path);
}

char *osb_poll_path(const Job *job)
{
    AUTO(Buf) path = resource_path(job);
    buf_add_text(&path, "/last_operation");
    add_ids(&path, job);
    add_query(&path, "operation", json_text_at(job->handle, "operation"));
    return buf_steal(&path);
}

char *osb_fetch_path(const Job *job)
{
    AUTO(Buf) path = resource_path(job);
    add_ids(&path, job);
    return buf_steal(&path);
}

static json_t *parameters_of(const Job *job)
{
    const json_t *resolved = job->binding ?: job->instance,
                 *values = json_at(resolved, "parameters");
    AUTO(json_t) *parameters =
        job->previous ? plan_changes(json_at(resolved, "provider.plan"),
                                     json_at(job->previous, "parameters"), values)
                      : json_deep_copy(values) ?: json_object();
    json_object_update(parameters, json_at(resolved, "fixed"));
    return json_object_size(parameters) > 0 ? TAKE(parameters) : NULL;
}

static void add_provision(json_t *body, const Job *job, const OsbPlace *place)
{
    json_put_text(body, "organization_guid", place->cluster_id);
    json_put_text(body, "space_guid", place->namespace_id);
    json_put_text(body, "maintenance_info.version", json_text_at(job->instance, "revision"));
}

static bool changes_something(const Job *job)
{
    const char *revision = json_text_at(job->instance, "revision");
    AUTO(json_t) *changes = plan_changes(NULL, json_at(job->previous, "parameters"),
                                         json_at(job->instance, "parameters"));
    return json_object_size(changes) > 0 ||
           !streq(json_text_at(job->previous, "plan.id"), json_text_at(job->instance, "plan.id")) ||
           (*revision && !streq(json_text_at(job->previous, "revision"), revision));
}

bool osb_has_nothing_to_send(const Job *job)
{
    return job->action == ACTION_UPDATE && !job->follows_failure && !changes_something(job) &&
           json_object_size(json_at(job->instance, "fixed")) == 0;
}

/* A failed update may have changed any of what can be, so the next one says it all again. */
static void restate_parameters(json_t *body, const Job *job)
{
    const json_t *schema = plan_schema(json_at(job->instance, "provider.plan"), PLAN_UPDATE);
    AUTO(json_t) *parameters = json_object();
    JSON_EACH_MEMBER(name, value, json_at(job->instance, "parameters"))
        if (json_object_get(json_at(schema, "properties"), name))
            json_object_set(parameters, name, value);
    json_object_update(parameters, json_at(body, "parameters"));
    if (json_object_size(parameters) > 0)
        json_put(body, "parameters", TAKE(parameters));
}

static void add_update(json_t *body, const Job *job)
{
    const char *old_plan = json_text_at(job->previous, "plan.id");
    const char *old_revision = json_text_at(job->previous, "revision");
    json_put_text(body, "previous_values.plan_id", old_plan);
    json_put_text(body, "previous_values.maintenance_info.version", old_revision);
    if (job->follows_failure)
        restate_parameters(body, job);
    if (job->follows_failure && !changes_something(job))
        return;

    /* Naming either of these asks for a change. A new plan brings its own version. */
    if (!streq(old_plan, json_text_at(job->instance, "plan.id")))
        return;
    json_put(body, "plan_id", NULL);
    if (!streq(old_revision, json_text_at(job->instance, "revision")))
        json_put_text(body, "maintenance_info.version", json_text_at(job->instance, "revision"));
}

static void add_bind(json_t *body, const Job *job, int minor_version)
{
    json_put(body, "context.instance_name", NULL);
    json_put(body, "bind_resource", json_deep_copy(json_at(job->binding, "bindResource")));
    if (minor_version >= 17 && json_bool_at(job->instance, "provider.plan.bindingRotatable"))
        json_put_text(body, "predecessor_binding_id", json_text_at(job->binding, "predecessor"));
}

json_t *osb_start_body(const Job *job, const OsbPlace *place, int minor_version)
{
    json_t *body = json_object();
    json_put_text(body, "service_id", json_text_at(job->instance, "offering.id"));
    json_put_text(body, "plan_id", json_text_at(job->instance, "plan.id"));
    json_put_text(body, "context.platform", "kubernetes");
    json_put_text(body, "context.namespace", json_text_at(job->instance, "namespace"));
    json_put_text(body, "context.clusterid", place->cluster_id);
    json_put_text(body, "context.instance_name", json_text_at(job->instance, "name"));
    json_put(body, "parameters", parameters_of(job));

    if (job->action == ACTION_PROVISION)
        add_provision(body, job, place);
    else if (job->action == ACTION_UPDATE)
        add_update(body, job);
    else
        add_bind(body, job, minor_version);
    return body;
}
