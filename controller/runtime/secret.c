#include "controller/runtime/secret.h"

#include "base/base64.h"
#include "base/text.h"
#include "base/yaml/yaml.h"

json_t *secret_data(const json_t *secret)
{
    json_t *data = json_object();
    JSON_EACH_MEMBER(key, encoded, json_at(secret, "data")) {
        size_t size = 0;
        AUTO(char) *value = base64_decode(json_text(encoded), &size);
        if (value)
            json_object_set_new(data, key, json_stringn_nocheck(value, size));
    }
    return data;
}

static int fetch(Kube *kube, const char *namespace, const char *name, json_t **ret, Error *error)
{
    if (kube_find(kube, (Ref){&SECRET, namespace, name}, ret, error) < 0)
        return fail_within(error, "cannot read Secret %s", name);
    if (!*ret)
        return fail(error, ERROR_NOT_FOUND, "Secret %s does not exist in namespace %s", name,
                    namespace);
    return 0;
}

int secret_read(Kube *kube, const char *namespace, const char *name, json_t **ret, Error *error)
{
    AUTO(json_t) *secret = NULL;
    if (fetch(kube, namespace, name, &secret, error) < 0)
        return -1;
    *ret = secret_data(secret);
    return 0;
}

int secret_mapping(const json_t *secret, const char *key, json_t **ret, Error *error)
{
    AUTO(json_t) *data = secret_data(secret);
    const json_t *value = json_object_get(data, key);
    if (!value)
        return fail(error, ERROR_NOT_FOUND, "Secret %s has no key %s", name_of(secret), key);
    if (yaml_read_mapping(json_text(value), json_string_length(value), ret, error) < 0)
        return fail_within(error, "key %s of Secret %s", key, name_of(secret));
    return 0;
}

int secret_read_mapping(Kube *kube, const char *namespace, const json_t *reference, json_t **ret,
                        char **ret_version, Error *error)
{
    AUTO(json_t) *secret = NULL;
    if (fetch(kube, namespace, json_text_at(reference, "name"), &secret, error) < 0 ||
        secret_mapping(secret, json_text_at(reference, "key"), ret, error) < 0)
        return -1;
    if (ret_version)
        *ret_version = xstrdup(json_text_at(secret, "metadata.resourceVersion"));
    return 0;
}

void secret_set(json_t *secret, const char *key, const char *value)
{
    AUTO(char) *encoded = base64_encode(value, strlen(value));
    json_object_set_new(json_ensure_object(secret, "data"), key, json_string(encoded));
}
