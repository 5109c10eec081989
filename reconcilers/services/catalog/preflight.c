#include "reconcilers/services/catalog/preflight.h"

#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/catalog/selector.h"
#include "reconcilers/services/parameters.h"

typedef enum {
    PRESENCE_UNKNOWN, /* the user may not read it */
    PRESENCE_ABSENT,
    PRESENCE_FOUND,
} Presence;

/* Returns a Presence, or -1. `ret_metadata` may be NULL. */
static int look_up(Kube *kube, Ref ref, json_t **ret_metadata, Error *error)
{
    AUTO(HttpReply) reply = {0};
    if (kube_call(kube, &(KubeCall){.ref = ref, .accept = AS_METADATA}, &reply, error) < 0)
        return error->status == 403   ? PRESENCE_UNKNOWN
               : error->status == 404 ? PRESENCE_ABSENT
                                      : -1;
    if (ret_metadata && json_parse(reply.body.data, reply.body.size, ret_metadata, error) < 0)
        return -1;
    return PRESENCE_FOUND;
}

static int check_parameters(Kube *kube, const json_t *offering, const json_t *plan,
                            PlanSchema which, const json_t *object, Error *error)
{
    AUTO(json_t) *given = json_object();
    AUTO(json_t) *secrets = json_array();
    if (parameters_gather(kube, namespace_of(object), json_at(object, "spec"), given, secrets,
                          error) < 0)
        return -1;

    AUTO(json_t) *values = json_deep_copy(given);
    if (plan_conform(plan, which, values, error) < 0)
        return -1;
    if (!json_at(offering, "spec.bundleRef"))
        return 0;
    return parameters_check_for_ansible(given, json_bool_at(offering, "spec.allowTemplates"),
                                        error);
}

static int check_namespace(Kube *kube, const json_t *offering, const json_t *plan, const char *name,
                           Error *error)
{
    if (starts_with(name, "kube-"))
        return fail(error, ERROR_INVALID, "services are never provisioned in namespace %s", name);
    const json_t *selector = json_at(plan, "namespaceSelector");
    if (!selector)
        return 0;

    AUTO(json_t) *namespace = NULL;
    if (look_up(kube, (Ref){&NAMESPACE, NULL, name}, &namespace, error) < 0)
        return -1;
    if (namespace && !selector_matches(selector, namespace))
        return fail(error, ERROR_INVALID, "plan %s of %s is not open to namespace %s",
                    json_text_at(plan, "name"), json_text_at(offering, "spec.name"), name);
    return 0;
}

static int check_workload(Kube *kube, const json_t *binding, Error *error)
{
    Ref ref = {workload_named(json_text_at(binding, "spec.workload.kind")), namespace_of(binding),
               json_text_at(binding, "spec.workload.name")};
    if (!ref.resource)
        return 0;
    int presence = *ref.name ? look_up(kube, ref, NULL, error) : PRESENCE_ABSENT;
    if (presence == PRESENCE_ABSENT)
        return fail(error, ERROR_INVALID, "namespace %s has no %s \"%s\"", ref.namespace,
                    ref.resource->kind, ref.name);
    return presence < 0 ? -1 : 0;
}

static int check_secret_name(Kube *kube, const json_t *binding, Error *error)
{
    Ref ref = {&SECRET, namespace_of(binding),
               text_or(json_text_at(binding, "spec.secretName"), name_of(binding))};
    int presence = look_up(kube, ref, NULL, error);
    if (presence == PRESENCE_FOUND)
        return fail(error, ERROR_INVALID,
                    "Secret %s already exists; give the binding or its Secret another name",
                    ref.name);
    return presence < 0 ? -1 : 0;
}

int preflight_check(Kube *kube, const json_t *offering, const json_t *plan, const json_t *object,
                    Error *error)
{
    if (!streq(json_text_at(object, "kind"), SERVICE_BINDING.kind)) {
        if (check_namespace(kube, offering, plan, namespace_of(object), error) < 0)
            return -1;
        return check_parameters(kube, offering, plan, PLAN_CREATE, object, error);
    }

    if (!plan_is_bindable(offering, plan))
        return fail(error, ERROR_INVALID, "plan %s of %s is not bindable",
                    json_text_at(plan, "name"), json_text_at(offering, "spec.name"));
    if (check_workload(kube, object, error) < 0 || check_secret_name(kube, object, error) < 0)
        return -1;
    return check_parameters(kube, offering, plan, PLAN_BIND, object, error);
}

json_t *preflight_secret_names(const json_t *plan, PlanSchema which, const json_t *values)
{
    json_t *names = json_array();
    JSON_EACH_MEMBER(name, value, values) {
        AUTO(json_t) *alone = json_pack("{sO}", name, value);
        AUTO(json_t) *secrets = plan_passwords(plan, which, alone);
        if (json_array_size(secrets) > 0)
            json_array_append_new(names, json_string(name));
    }
    return names;
}
