/* `$ref`, within one schema. Nothing is ever fetched. */
#pragma once

#include "base/json.h"

/* What a JSON pointer ("#/definitions/a") or a subschema's id leads to, or NULL. Adds the nodes
 * that it looked at to `steps`. */
json_t *reference_resolve(const json_t *root, const char *reference, int64_t *steps);
