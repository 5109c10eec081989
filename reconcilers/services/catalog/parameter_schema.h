/* A plan's parameters in apb.yml, as a JSON Schema (draft 4). */
#pragma once

#include "base/yaml.h"

/* `parameters` is a list within `yaml`, or NULL. The error names the parameter and has its line. */
MUST_CHECK int parameter_schema(const Yaml *yaml, const json_t *parameters, json_t **ret,
                                Error *error);
