/* JSON Schema, draft 4. Of later drafts it also knows `const`, schemas that are `true` or `false`,
 * and exclusive bounds that are numbers. `format` is not checked. */
#pragma once

#include "base/json.h"

#define SCHEMA_DRAFT_4 "http://json-schema.org/draft-04/schema#"

#define SCHEMA_SIZE_MAX (64 * KIB) /* as in the broker API */
#define SCHEMA_DEPTH_MAX 32
/* Of one validation: how many schemas may be open at once, which ends a loop of references, and
 * how many steps it may take, those of patterns included. */
#define SCHEMA_NESTING_MAX 128
#define SCHEMA_STEPS_MAX 1000000

/* Whether a schema can be used: it is within the limits, its patterns compile, and its references
 * lead to places in itself and not in a circle. */
MUST_CHECK int schema_check(const json_t *schema, Error *error);

/* The error names the parameter at fault and never quotes a value. */
MUST_CHECK int schema_validate(const json_t *schema, const json_t *value, Error *error);

/* Gives absent members their defaults, in `value` and the objects within it. A default that breaks
 * its own schema is not used. */
void schema_fill_defaults(const json_t *schema, json_t *value);

/* Like json_equal, but 1 equals 1.0. */
bool schema_values_equal(const json_t *a, const json_t *b);
