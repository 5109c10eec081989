/* Secrets. Those that users name are read live and never cached. */
#pragma once

#include "watch/kube.h"

/* Gives the Secret's data as an object of decoded strings, which may be binary. The error names
 * the Secret. */
MUST_CHECK int secret_read(Kube *kube, const char *namespace, const char *name, json_t **ret,
                           Error *error);

/* The same for a Secret that is at hand. */
json_t *secret_data(const json_t *secret);
void secret_set(json_t *secret, const char *key, const char *value);
