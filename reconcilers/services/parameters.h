/* A resource's parameters: gathered from its spec and Secrets, and held against the plan. */
#pragma once

#include "watch/kube.h"

typedef struct {
    json_t *values;
    json_t *secrets; /* the values that must not be shown; see redact.h */
} Parameters;

void parameters_done(Parameters *parameters);
DEFINE_AUTO_VALUE(Parameters, parameters_done)

/* Joins `parameters` and `parametersFrom` of a spec. A Secret or key that is not there is
 * ERROR_NOT_FOUND. No error quotes a value. */
MUST_CHECK int parameters_gather(Kube *kube, const char *namespace, const json_t *spec,
                                 Parameters *parameters, Error *error);

/* Refuses what the schema does not declare and what Ansible would evaluate, fills in defaults,
 * and adds passwords to the secrets. */
MUST_CHECK int parameters_conform(Parameters *parameters, const json_t *schema,
                                  bool allow_templates, Error *error);
