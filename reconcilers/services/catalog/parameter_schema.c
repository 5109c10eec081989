#include "reconcilers/services/catalog/parameter_schema.h"

#include <strings.h>

#include "base/text.h"
#include "reconcilers/services/catalog/plan.h"
#include "reconcilers/services/catalog/schema/pattern.h"
#include "reconcilers/services/catalog/schema/schema.h"

#define PARAMETERS_MAX 1000

/* One parameter on its way into a plan. */
typedef struct {
    const Yaml *yaml;
    const json_t *source;
    json_t *plan;
    Faults *faults;
    int line;
    const char *name, *type;
} Parameter;

static void note(const Parameter *p, const char *fault, const char *remedy)
{
    faults_add(p->faults, "line %d: plan %s, parameter %s: %s; %s", p->line,
               json_text_at(p->plan, "name"), text_or(p->name, "without a name"), fault, remedy);
}

static const char *text_of(const Parameter *p, const char *key)
{
    return text_or(yaml_text(p->yaml, p->source, key), "");
}

bool definition_flag(const Yaml *yaml, const json_t *holder, const char *key, bool fallback)
{
    const char *text = text_or(yaml_text(yaml, holder, key), "");
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0)
        return true;
    if (strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0)
        return false;
    return json_is_boolean(json_at(holder, key)) ? json_bool_at(holder, key) : fallback;
}

static const char *type_of(const Parameter *p)
{
    static const char *const types[][2] = {
        {"string", "string"}, {"enum", "string"},     {"int", "integer"}, {"integer", "integer"},
        {"bool", "boolean"},  {"boolean", "boolean"}, {"nil", "null"},    {"null", "null"},
        {"number", "number"}, {"object", "object"},   {"array", "array"},
    };
    const char *written = json_is_null(json_at(p->source, "type")) ? "null" : text_of(p, "type");
    for (size_t i = 0; i < COUNT(types); i++)
        if (strcasecmp(written, types[i][0]) == 0)
            return types[i][1];

    AUTO(char) *fault = *written ? format("%s is not a type", written) : xstrdup("it has no type");
    note(p, fault, "it is taken for a string");
    return "string";
}

/* Authors quote values inconsistently: a string's 9.6 is text, and a number's "5" a number. */
static json_t *value_as(const char *type, const json_t *value, const char *written)
{
    if (streq(type, "string") && written)
        return json_string(written);
    if (json_is_string(value)) {
        AUTO(char) *text = streq(type, "boolean") ? text_lower(xstrdup(json_text(value)))
                                                  : xstrdup(json_text(value));
        return json_loads(text, JSON_DECODE_ANY, NULL) ?: json_deep_copy(value);
    }
    return json_is_null(value) ? NULL : json_deep_copy(value);
}

static json_t *number_at(const Parameter *p, const char *key)
{
    AUTO(json_t) *number = value_as("number", json_at(p->source, key), NULL);
    if (!number || json_is_number(number))
        return TAKE(number);
    AUTO(char) *fault = format("%s is not a number", key);
    note(p, fault, "that is ignored");
    return NULL;
}

/* Zero stands for "not set". */
static void put_positive(json_t *property, const char *keyword, const Parameter *p, const char *key)
{
    AUTO(json_t) *number = number_at(p, key);
    if (json_number_value(number) > 0)
        json_put(property, keyword, TAKE(number));
}

static void add_string_rules(json_t *property, const Parameter *p)
{
    put_positive(property, "minLength", p, "min_length");
    put_positive(property, "maxLength", p, "maxlength");
    put_positive(property, "maxLength", p, "max_length");

    Error error;
    if (pattern_check(text_of(p, "pattern"), &error) < 0)
        note(p, error.message, "that is ignored");
    else
        json_put_text(property, "pattern", text_of(p, "pattern"));
}

static void add_number_rules(json_t *property, const Parameter *p)
{
    static const char *const bounds[][3] = {
        {"minimum", "exclusive_minimum", "exclusiveMinimum"},
        {"maximum", "exclusive_maximum", "exclusiveMaximum"},
    };
    for (size_t i = 0; i < COUNT(bounds); i++) {
        json_t *exclusive = number_at(p, bounds[i][1]);
        json_put(property, bounds[i][2], exclusive ? json_true() : NULL);
        json_put(property, bounds[i][0], exclusive ?: number_at(p, bounds[i][0]));
    }
    put_positive(property, "multipleOf", p, "multiple_of");
}

/* Notes each of the comma-separated keys that the parameter has. */
static void note_unused_rules(const Parameter *p, const char *keys)
{
    JSON_EACH_MEMBER(key, value, p->source)
        if (list_contains(keys, key)) {
            AUTO(char) *fault = format("%s does not apply to the type %s", key, p->type);
            note(p, fault, "that is ignored");
        }
}

static json_t *choices_of(const Parameter *p)
{
    const json_t *items = json_at(p->source, "enum");
    AUTO(json_t) *choices = json_array();
    for (size_t i = 0; i < json_array_size(items); i++)
        json_array_append_new(choices, value_as(p->type, json_array_get(items, i),
                                                yaml_item_text(p->yaml, items, i)));
    return json_array_size(choices) > 0 ? TAKE(choices) : NULL;
}

static json_t *default_of(const Parameter *p, const json_t *property)
{
    AUTO(json_t) *value =
        value_as(p->type, json_at(p->source, "default"), yaml_text(p->yaml, p->source, "default"));
    Error error;
    if (!value || schema_validate(property, value, &error) == 0)
        return TAKE(value);
    note(p, "its default breaks its own rules", "the default is ignored");
    return NULL;
}

static json_t *property_of(const Parameter *p)
{
    json_t *property = json_pack("{ss}", "type", p->type);
    json_put_text(property, "title", text_of(p, "title"));
    json_put_text(property, "description", text_of(p, "description"));
    json_put(property, "enum", choices_of(p));
    if (strcasecmp(text_of(p, "display_type"), "password") == 0)
        json_put_text(property, "format", "password");
    if (streq(p->type, "string"))
        add_string_rules(property, p);
    else
        note_unused_rules(p, "min_length,max_length,maxlength,pattern");
    if (list_contains("integer,number", p->type))
        add_number_rules(property, p);
    else
        note_unused_rules(p, "minimum,maximum,exclusive_minimum,exclusive_maximum,multiple_of");
    json_put(property, "default", default_of(p, property));
    return property;
}

static json_t *field_of(const Parameter *p)
{
    AUTO(char) *display_type = text_lower(xstrdup(text_of(p, "display_type")));
    json_t *field = json_pack("{ss}", "name", p->name);
    json_put_text(field, "group", text_of(p, "display_group"));
    json_put_text(field, "displayType", display_type);
    return field;
}

static void declare(const Parameter *p, PlanSchema which, const json_t *property)
{
    json_t *schema = plan_schema(p->plan, which);
    json_object_set_new(json_at(schema, "properties"), p->name, json_deep_copy(property));

    /* An update may leave out what it does not change. */
    if (which != PLAN_UPDATE && definition_flag(p->yaml, p->source, "required", false))
        json_array_append_new(json_ensure_array(schema, "required"), json_string(p->name));
    AUTO(char) *form = format("forms.%s", plan_schema_key(which));
    json_array_append_new(json_ensure_array(p->plan, form), field_of(p));
}

static void add_parameter(Parameter *p, PlanSchema which)
{
    p->name = text_of(p, "name");
    if (!*p->name) {
        note(p, "name is missing", "it is left out");
        return;
    }
    if (json_object_get(json_at(plan_schema(p->plan, which), "properties"), p->name)) {
        note(p, "it is declared twice", "the first one counts");
        return;
    }

    p->type = type_of(p);
    AUTO(json_t) *property = property_of(p);
    declare(p, which, property);
    if (which == PLAN_CREATE && definition_flag(p->yaml, p->source, "updatable", false))
        declare(p, PLAN_UPDATE, property);
}

/* Undeclared parameters are not harmless: role_name makes an entrypoint download and run a role. */
static json_t *closed_schema(void)
{
    return json_pack("{ss ss sb s{}}", "$schema", SCHEMA_DRAFT_4, "type", "object",
                     "additionalProperties", false, "properties");
}

int parameter_schemas(const Yaml *yaml, const json_t *source, json_t *plan, Faults *faults,
                      Error *error)
{
    static const char *const keys[] = {
        [PLAN_CREATE] = "parameters", [PLAN_BIND] = "bind_parameters"};
    json_put(plan, "schemas",
             json_pack("{so so so}", "create", closed_schema(), "update", closed_schema(), "bind",
                       closed_schema()));

    for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++) {
        const json_t *list = keys[which] ? json_at(source, keys[which]) : NULL;
        if ((list && !json_is_null(list) && !json_is_array(list)) ||
            json_array_size(list) > PARAMETERS_MAX)
            return fail(error, ERROR_INVALID, "%s must be a list of at most %d", keys[which],
                        PARAMETERS_MAX);

        for (size_t i = 0; i < json_array_size(list); i++)
            add_parameter(&(Parameter){yaml, json_array_get(list, i), plan, faults,
                                       yaml_item_line(yaml, list, i)},
                          which);
        if (schema_check(plan_schema(plan, which), error) < 0)
            return fail_within(error, "its %s schema", plan_schema_key(which));
    }
    return 0;
}
