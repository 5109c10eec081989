/* Judges a schema itself, once, when it enters the catalog. */

#include "base/text.h"
#include "reconcilers/services/catalog/schema/pattern.h"
#include "reconcilers/services/catalog/schema/reference.h"
#include "reconcilers/services/catalog/schema/schema.h"

/* Keywords whose value is a schema or a list of them, and those that map names to schemas. */
#define HOLD_SCHEMAS "additionalItems,additionalProperties,allOf,anyOf,items,not,oneOf"
#define MAP_TO_SCHEMAS "definitions,dependencies,patternProperties,properties"
/* Those that apply to the very value at hand, so that a circle of them never ends. */
#define STAY_IN_PLACE "allOf,anyOf,not,oneOf"

typedef struct {
    const json_t *root;
    int64_t steps;
    Error *error;
} Check;

static int depth_of(const json_t *json)
{
    int deepest = 0;
    JSON_EACH_MEMBER(key, member, json) {
        int depth = depth_of(member);
        deepest = MAX(deepest, depth);
    }
    JSON_EACH(item, json) {
        int depth = depth_of(item);
        deepest = MAX(deepest, depth);
    }
    return deepest + (json_is_object(json) || json_is_array(json));
}

static int check_references(Check *check, const json_t *schema, int nesting)
{
    if (nesting > SCHEMA_NESTING_MAX)
        return fail(check->error, ERROR_INVALID, "its references go round in a circle");
    if (++check->steps > SCHEMA_STEPS_MAX)
        return fail(check->error, ERROR_INVALID, "its references take more than %d steps to follow",
                    SCHEMA_STEPS_MAX);

    const json_t *reference = json_at(schema, "$ref");
    if (json_is_string(reference)) {
        const json_t *target = reference_resolve(check->root, json_text(reference), &check->steps);
        if (!target)
            return fail(check->error, ERROR_INVALID, "the reference %.200s leads nowhere within it",
                        json_text(reference));
        return check_references(check, target, nesting + 1);
    }

    JSON_EACH_MEMBER(keyword, value, schema)
        if (list_contains(STAY_IN_PLACE, keyword) &&
            check_references(check, value, nesting + 1) < 0)
            return -1;
    JSON_EACH(item, schema)
        if (check_references(check, item, nesting) < 0)
            return -1;
    return 0;
}

static int check_schema(Check *check, const json_t *schema);

static int check_keyword(Check *check, const char *keyword, json_t *value)
{
    if (streq(keyword, "pattern"))
        return pattern_check(json_text(value), check->error);
    if (streq(keyword, "multipleOf") && json_number_value(value) <= 0)
        return fail(check->error, ERROR_INVALID, "multipleOf must be more than 0");
    if (list_contains(HOLD_SCHEMAS, keyword))
        return check_schema(check, value);
    if (!list_contains(MAP_TO_SCHEMAS, keyword))
        return 0;

    JSON_EACH_MEMBER(name, member, value)
        if ((streq(keyword, "patternProperties") && pattern_check(name, check->error) < 0) ||
            check_schema(check, member) < 0)
            return fail_within(check->error, "%.100s", name);
    return 0;
}

static int check_schema(Check *check, const json_t *schema)
{
    JSON_EACH(item, schema)
        if (check_schema(check, item) < 0)
            return -1;

    JSON_EACH_MEMBER(keyword, value, schema)
        if (check_keyword(check, keyword, value) < 0)
            return -1;
    return json_at(schema, "$ref") ? check_references(check, schema, 0) : 0;
}

int schema_check(const json_t *schema, Error *error)
{
    if (!json_is_object(schema))
        return fail(error, ERROR_INVALID, "it is not an object");
    if (json_dumpb(schema, NULL, 0, JSON_COMPACT) > SCHEMA_SIZE_MAX)
        return fail(error, ERROR_INVALID, "it is larger than %zu KiB", SCHEMA_SIZE_MAX / KIB);
    if (depth_of(schema) > SCHEMA_DEPTH_MAX)
        return fail(error, ERROR_INVALID, "it is nested more than %d deep", SCHEMA_DEPTH_MAX);
    return check_schema(&(Check){schema, .error = error}, schema);
}
