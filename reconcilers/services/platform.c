#include "reconcilers/services/platform.h"

#include "base/text.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/record.h"

#define PARAMETERS_OF_LABEL "lastop.dev/parameters-of"
#define DELETED_AT_ONCE_MAX 100

bool platform_owns(const json_t *object)
{
    return streq(label_of(object, ORIGIN_LABEL), ORIGIN) && starts_with(name_of(object), "osb-");
}

const char *platform_secret_name(const json_t *object)
{
    return json_text_at(json_array_get(json_at(object, "spec.parametersFrom"), 0),
                        "secretKeyRef.name");
}

/* An instance and a binding may have the same name. */
static char *label_for(Ref owner)
{
    return format("%s.%s", owner.resource->plural, owner.name);
}

int platform_secret_create(Kube *kube, Ref owner, const char *name, const json_t *parameters,
                           Error *error)
{
    AUTO(char) *label = label_for(owner);
    AUTO(char) *text = json_print(parameters);
    AUTO(json_t) *secret = object_make((Ref){&SECRET, owner.namespace, name});
    set_label(secret, PARAMETERS_OF_LABEL, label);
    json_put(secret, "immutable", json_true());
    secret_set(secret, PLATFORM_PARAMETERS_KEY, text);
    return kube_ensure(kube, &SECRET, secret, error);
}

/* NULL if the platform's latest request never reached the record. */
static const json_t *resolved_for_request(const json_t *object, const Record *record)
{
    const json_t *resolved = json_at(record->data, "pending") ?: json_at(record->data, "applied");
    const json_t *names = json_at(resolved, "parameterSecrets");
    if (names)
        return json_contains(names, platform_secret_name(object)) ? resolved : NULL;

    /* Each request notes the generation that it brings about. */
    int64_t requested = json_int_at(object, "spec.context.attempt");
    return json_int_at(record->data, "operation.generation") >= requested ? resolved : NULL;
}

int platform_secret_recover(Manager *manager, const Resource *resource, const json_t *object,
                            Error *error)
{
    /* An update or a deletion may have removed the Secret since `object` was read. */
    Kube *kube = manager->kube;
    Ref owner = ref_to(resource, object);
    AUTO(json_t) *live = NULL;
    if (kube_find(kube, owner, &live, error) < 0)
        return -1;
    const char *name = platform_secret_name(live);
    if (!starts_with(name, owner.name) || is_deleting(live))
        return 0;

    AUTO(Record) record = {0};
    if (record_read(manager, resource, live, &record, error) < 0)
        return -1;
    const json_t *resolved = resolved_for_request(live, &record);
    return resolved ? platform_secret_create(kube, owner, name, json_at(resolved, "given"), error)
                    : 0;
}

int platform_secrets_delete(Kube *kube, Ref owner, Error *error)
{
    AUTO(char) *label = label_for(owner);
    AUTO(char) *selector = format(PARAMETERS_OF_LABEL "=%s", label);
    AUTO(json_t) *secrets = NULL;
    if (kube_list(kube, (Ref){&SECRET, owner.namespace}, selector, DELETED_AT_ONCE_MAX, &secrets,
                  error) < 0)
        return fail_within(error, "cannot list the Secrets with its parameters");
    JSON_EACH(secret, secrets)
        if (kube_delete(kube, ref_to(&SECRET, secret), uid_of(secret), error) < 0)
            return fail_within(error, "cannot delete Secret %s", name_of(secret));
    return 0;
}
