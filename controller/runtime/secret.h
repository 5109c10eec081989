/* Secrets. Those that users name are read live and never cached. */
#pragma once

#include "watch/kube/client.h"

/* Gives the Secret's data as an object of decoded strings, which may be binary. The error names
 * the Secret. */
MUST_CHECK int secret_read(Kube *kube, const char *namespace, const char *name, json_t **ret,
                           Error *error);

/* The JSON or YAML mapping in the key that a {name, key} reference names. An absent Secret or key
 * is ERROR_NOT_FOUND. `ret_version`, which may be NULL, gets the Secret's resourceVersion. */
MUST_CHECK int secret_read_mapping(Kube *kube, const char *namespace, const json_t *reference,
                                   json_t **ret, char **ret_version, Error *error);

/* The same two for a Secret that is at hand. */
json_t *secret_data(const json_t *secret);
MUST_CHECK int secret_mapping(const json_t *secret, const char *key, json_t **ret, Error *error);

void secret_set(json_t *secret, const char *key, const char *value);
