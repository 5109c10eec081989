#include "reconcilers/services/tenant/orders.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "controller/runtime/secret.h"
#include "controller/status/status.h"
#include "reconcilers/services/catalog/preflight.h"

#define SECRET_KEY "parameters"

void orders_add_source(json_t *object, const char *secret, const char *key)
{
    json_array_append_new(json_ensure_array(object, "spec.parametersFrom"),
                          json_pack("{s{ss ss}}", "secretKeyRef", "name", secret, "key", key));
}

/* Takes them out of `values`, and returns them as a new object. */
static json_t *take_secrets(json_t *values, const json_t *plan, PlanSchema which)
{
    json_t *secrets = json_object();
    AUTO(json_t) *names = preflight_secret_names(plan, which, values);
    JSON_EACH(name, names) {
        json_object_set(secrets, json_text(name), json_object_get(values, json_text(name)));
        json_object_del(values, json_text(name));
    }
    return secrets;
}

static int create_with_secret(Kube *kube, const Resource *resource, json_t *object,
                              const json_t *secrets, json_t **ret, Error *error)
{
    AUTO(char) *name = format("%.200s-parameters-%.8s", name_of(object), random_uuid().text);
    AUTO(char) *text = json_print(secrets);
    Ref ref = {&SECRET, namespace_of(object), name};
    AUTO(json_t) *secret = object_make(ref);
    secret_set(secret, SECRET_KEY, text);
    orders_add_source(object, name, SECRET_KEY);
    if (kube_create(kube, &SECRET, secret, NULL, error) < 0)
        return fail_within(error, "cannot store the secret parameters");

    AUTO(json_t) *created = NULL;
    if (kube_create(kube, resource, object, &created, error) < 0) {
        Error problem;
        bool may_exist = error->code == ERROR_NO_REPLY || error->status >= 500;
        if (!may_exist && kube_delete(kube, ref, NULL, &problem) < 0)
            return fail_within(error, "Secret %s is left over", name);
        return -1;
    }

    AUTO(json_t) *ownership = json_object();
    set_owner(ownership, resource, created);
    if (kube_patch(kube, ref, ownership, NULL, error) < 0)
        return fail_within(error, "%s was created, but Secret %s will outlive it", name_of(object),
                           name);
    *ret = TAKE(created);
    return 0;
}

int orders_submit(Kube *kube, const json_t *offering, const json_t *plan, const Resource *resource,
                  json_t *object, json_t **ret, Error *error)
{
    if (preflight_check(kube, offering, plan, object, error) < 0)
        return -1;
    json_t *values = json_at(object, "spec.parameters");
    AUTO(json_t) *secrets =
        take_secrets(values, plan, resource == &SERVICE_BINDING ? PLAN_BIND : PLAN_CREATE);
    if (json_object_size(values) == 0)
        json_put(object, "spec.parameters", NULL);
    if (json_object_size(secrets) > 0)
        return create_with_secret(kube, resource, object, secrets, ret, error);
    return kube_create(kube, resource, object, ret, error);
}

int orders_bindings_of(Kube *kube, const char *namespace, const char *instance, json_t **ret,
                       Error *error)
{
    AUTO(json_t) *all = NULL;
    if (kube_list_all(kube, (Ref){&SERVICE_BINDING, namespace}, &all, error) < 0)
        return -1;
    *ret = json_array();
    JSON_EACH(binding, all)
        if (streq(json_text_at(binding, "spec.instanceRef.name"), instance))
            json_array_append(*ret, binding);
    return 0;
}

bool orders_is_cleaning_up(const json_t *object)
{
    Operation operation = operation_in(json_at(object, "status"));
    return operation.running && streq(operation.reason, "OrphanMitigation");
}

int orders_check_can_bind(const json_t *instance, Error *error)
{
    if (is_deleting(instance))
        return fail(error, ERROR_FAILED, "instance %s is being deleted", name_of(instance));
    if (!json_bool_at(instance, "status.provisioned") &&
        (is_stalled(instance) || orders_is_cleaning_up(instance)))
        return fail(error, ERROR_FAILED, "instance %s is not provisioned: %s", name_of(instance),
                    ready_message(instance));
    if (json_bool_at(instance, "status.unusable") && is_stalled(instance))
        return fail(error, ERROR_FAILED, "instance %s is unusable: %s", name_of(instance),
                    ready_message(instance));
    return 0;
}

int orders_check_failure(Kube *kube, const json_t *object, Error *error)
{
    Operation operation = operation_in(json_at(object, "status"));
    if (is_stalled(object))
        return fail(error, ERROR_FAILED, "%s: %s", name_of(object), ready_message(object));
    /* Deleting with Orphan ends the clean-up, though status may not show that yet. */
    bool is_abandoned =
        is_deleting(object) && streq(json_text_at(object, "spec.deletionPolicy"), "Orphan");
    if (orders_is_cleaning_up(object) && !is_abandoned)
        return fail(error, ERROR_FAILED, "%s: %s; the clean-up goes on", name_of(object),
                    operation.description);

    Ref ref = {&SERVICE_INSTANCE, namespace_of(object),
               json_text_at(object, "spec.instanceRef.name")};
    if (!*ref.name || *operation.id || is_deleting(object))
        return 0;
    AUTO(json_t) *instance = NULL;
    if (kube_get(kube, ref, &instance, error) < 0)
        return error->code == ERROR_NOT_FOUND ? -1 : 0;
    return orders_check_can_bind(instance, error);
}
