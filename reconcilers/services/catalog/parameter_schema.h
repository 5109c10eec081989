/* A plan's parameters in apb.yml, as JSON Schemas (draft 4) and forms. */
#pragma once

#include "base/yaml/yaml.h"
#include "reconcilers/services/catalog/faults.h"

/* Gives `plan` the `schemas` and `forms` of `source`, a plan within `yaml`. A faulty parameter is
 * mended or left out; it fails only if the plan cannot be offered at all. */
MUST_CHECK int parameter_schemas(const Yaml *yaml, const json_t *source, json_t *plan,
                                 Faults *faults, Error *error);

/* A boolean, even one that its author put in quotes. */
bool definition_flag(const Yaml *yaml, const json_t *holder, const char *key, bool fallback);
