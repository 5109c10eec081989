/* The parameters that a user gives. No error quotes a value. */
#pragma once

#include "watch/kube/client.h"

/* As a bundle gets them. Linux allows one argument 128 KiB, and the runner adds its own. */
#define PARAMETERS_SIZE_MAX (96 * KIB)

/* Adds `parameters` and `parametersFrom` of a spec to the object `values`, and what came from
 * Secrets to the array `secrets`. A Secret or key that is not there is ERROR_NOT_FOUND. */
MUST_CHECK int parameters_gather(Kube *kube, const char *namespace, const json_t *spec,
                                 json_t *values, json_t *secrets, Error *error);

/* Refuses what Ansible would evaluate, and what is too large to pass. */
MUST_CHECK int parameters_check_for_ansible(const json_t *values, bool allow_templates,
                                            Error *error);
bool text_is_template(const char *text);
