#include "controller/secret.h"

#include "base/base64.h"
#include "base/text.h"

json_t *secret_data(const json_t *secret)
{
    json_t *data = json_object(), *encoded;
    const char *key;
    json_object_foreach(json_at(secret, "data"), key, encoded) {
        size_t size = 0;
        AUTO(char) *value = base64_decode(json_text(encoded), &size);
        if (value)
            json_object_set_new(data, key, json_stringn_nocheck(value, size));
    }
    return data;
}

int secret_read(Kube *kube, const char *namespace, const char *name, json_t **ret, Error *error)
{
    AUTO(json_t) *secret = NULL;
    if (kube_find(kube, (Ref){&SECRET, namespace, name}, &secret, error) < 0)
        return fail_within(error, "cannot read Secret %s", name);
    if (!secret)
        return fail(error, ERROR_NOT_FOUND, "Secret %s does not exist in namespace %s", name,
                    namespace);
    *ret = secret_data(secret);
    return 0;
}

void secret_set(json_t *secret, const char *key, const char *value)
{
    AUTO(char) *encoded = base64_encode(value, strlen(value));
    if (!json_is_object(json_at(secret, "data")))
        json_put(secret, "data", json_object());
    json_object_set_new(json_at(secret, "data"), key, json_string(encoded));
}
