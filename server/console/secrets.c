#include "server/console/secrets.h"

#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/catalog/preflight.h"
#include "server/console/query.h"

#define PARAMETERS_KEY "parameters"

int console_describe_parameters(Kube *kube, Ref secret, const json_t *body, json_t **ret,
                                Error *error)
{
    AUTO(json_t) *object = NULL;
    AUTO(json_t) *parameters = NULL;
    if (kube_get(kube, secret, &object, error) < 0 ||
        secret_mapping(object, json_text_at(body, "key"), &parameters, error) < 0)
        return -1;

    json_t *names = json_array();
    JSON_EACH_MEMBER(name, value, parameters)
        json_array_append_new(names, json_string(name));
    *ret = json_pack("{so ss}", "names", names, "owner", owner_of(object));
    return 0;
}

static int read_base(Kube *kube, const char *namespace, const json_t *base, json_t **ret,
                     Error *error)
{
    Ref ref = {&SECRET, namespace, json_text_at(base, "name")};
    AUTO(json_t) *object = NULL;
    if (!query_is_name(ref.name))
        return fail(error, ERROR_INVALID, "\"%s\" is not the name of a Secret", ref.name);
    if (kube_get(kube, ref, &object, error) < 0)
        return -1;
    return secret_mapping(object, json_text_at(base, "key"), ret, error);
}

int console_store_parameters(Kube *kube, Ref secret, const json_t *body, Error *error)
{
    const json_t *base = json_at(body, "base");
    AUTO(json_t) *parameters = base ? NULL : json_object();
    if (base && read_base(kube, secret.namespace, base, &parameters, error) < 0)
        return -1;

    JSON_EACH_MEMBER(name, value, json_at(body, "values"))
        if (json_is_null(value))
            json_object_del(parameters, name);
        else
            json_object_set(parameters, name, value);

    AUTO(char) *text = json_print(parameters);
    AUTO(json_t) *object = object_make(secret);
    json_put_text(object, "stringData." PARAMETERS_KEY, text);
    json_put(object, "metadata.ownerReferences", json_incref(json_at(body, "owners")));
    return kube_ensure(kube, &SECRET, object, error);
}

/* After any other failure the request may have had its effect. */
static bool is_refusal(const Error *error)
{
    return error->status >= 400 && error->status < 500;
}

int console_create_with_parameters(Kube *kube, Ref subject, const json_t *body, Error *error)
{
    Ref secret = {&SECRET, subject.namespace, json_text_at(body, "secret.name")};
    const json_t *object = json_at(body, "object");
    if (!query_is_name(secret.name))
        return fail(error, ERROR_INVALID, "\"%s\" is not the name of a Secret", secret.name);
    if (!streq(namespace_of(object), subject.namespace))
        return fail(error, ERROR_INVALID, "the object is not in namespace %s", subject.namespace);
    if (console_store_parameters(kube, secret, json_at(body, "secret"), error) < 0)
        return -1;

    AUTO(json_t) *created = NULL;
    if (kube_create(kube, subject.resource, object, &created, error) < 0) {
        Error ignored;
        if (is_refusal(error) && error->code != ERROR_EXISTS)
            (void)!kube_delete(kube, secret, NULL, &ignored);
        return -1;
    }

    /* A user who may not patch Secrets has still made what they asked for. */
    AUTO(json_t) *ownership = json_object();
    set_owner(ownership, subject.resource, created);
    return kube_patch(kube, secret, ownership, NULL, error) < 0 && !is_refusal(error) ? -1 : 0;
}

int console_review_parameters(Kube *kube, Ref subject, const json_t *body, json_t **ret,
                              Error *error)
{
    const json_t *plan = json_at(body, "plan");
    json_t *parameters = json_at(body, "spec.parameters");
    PlanSchema which = subject.resource == &SERVICE_BINDING ? PLAN_BIND
                       : json_bool_at(body, "isNew")        ? PLAN_CREATE
                                                            : PLAN_UPDATE;
    /* Nothing else of the spec is taken, so that the browser cannot have a Secret read. */
    AUTO(json_t) *object = object_make(subject);
    json_put(object, "spec.parameters", json_incref(parameters));
    json_put(object, "spec.workload", json_incref(json_at(body, "spec.workload")));
    if (plan && json_bool_at(body, "isNew") &&
        preflight_check(kube, json_at(body, "offering"), plan, object, error) < 0)
        return -1;
    *ret = json_pack("{so}", "names", preflight_secret_names(plan, which, parameters));
    return 0;
}
