#include "reconcilers/services/catalog/parameter_schema.h"

#include <strings.h>

#include "base/text.h"

static const char *schema_type(const char *type)
{
    static const char *const types[][2] = {
        {"string", "string"}, {"enum", "string"},     {"int", "integer"}, {"integer", "integer"},
        {"bool", "boolean"},  {"boolean", "boolean"}, {"nil", "null"},    {"null", "null"},
        {"number", "number"}, {"object", "object"},   {"array", "array"},
    };
    for (size_t i = 0; i < COUNT(types); i++)
        if (strcasecmp(type, types[i][0]) == 0)
            return types[i][1];
    return NULL;
}

/* Authors leave quotes out, so for a string `default: 9.6` means the text that they wrote. */
static json_t *default_of(const Yaml *yaml, const json_t *parameter, bool is_string)
{
    const json_t *value = json_at(parameter, "default");
    const char *written = yaml_text(yaml, parameter, "default");
    if (is_string && written)
        return json_string(written);
    return json_is_null(value) ? NULL : json_deep_copy(value);
}

static json_t *choices_of(const Yaml *yaml, const json_t *parameter, bool is_string)
{
    const json_t *items = json_at(parameter, "enum");
    if (json_array_size(items) == 0)
        return NULL;
    if (!is_string)
        return json_deep_copy(items);

    json_t *choices = json_array();
    for (size_t i = 0; i < json_array_size(items); i++)
        json_array_append_new(choices, json_string(text_or(yaml_item_text(yaml, items, i), "")));
    return choices;
}

static int add_parameter(json_t *schema, const Yaml *yaml, const json_t *parameter, Error *error)
{
    const char *name = yaml_text(yaml, parameter, "name");
    const char *written = text_or(yaml_text(yaml, parameter, "type"), "");
    const char *type = schema_type(written);
    if (is_empty(name))
        return fail(error, ERROR_INVALID, "a parameter has no name");
    if (!type)
        return fail(error, ERROR_INVALID,
                    "parameter %s has the type \"%s\"; use string, enum, int, number, boolean, "
                    "object or array",
                    name, written);

    bool is_string = streq(type, "string");
    json_t *property = json_pack("{ss}", "type", type);
    json_put_text(property, "title", yaml_text(yaml, parameter, "title"));
    json_put_text(property, "description", yaml_text(yaml, parameter, "description"));
    json_put(property, "default", default_of(yaml, parameter, is_string));
    json_put(property, "enum", choices_of(yaml, parameter, is_string));
    if (strcasecmp(json_text_at(parameter, "display_type"), "password") == 0)
        json_put_text(property, "format", "password");
    json_object_set_new(json_at(schema, "properties"), name, property);

    if (json_bool_at(parameter, "required") && !json_contains(json_at(schema, "required"), name))
        json_array_append_new(json_at(schema, "required"), json_string(name));
    return 0;
}

int parameter_schema(const Yaml *yaml, const json_t *parameters, json_t **ret, Error *error)
{
    if (parameters && !json_is_null(parameters) && !json_is_array(parameters))
        return fail(error, ERROR_INVALID, "parameters must be a list");

    AUTO(json_t) *schema =
        json_pack("{ss ss sb s{} s[]}", "$schema", "http://json-schema.org/draft-04/schema#",
                  "type", "object", "additionalProperties", false, "properties", "required");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (add_parameter(schema, yaml, json_array_get(parameters, i), error) < 0) {
            error->line = yaml_item_line(yaml, parameters, i);
            return -1;
        }

    /* Draft 4 does not allow an empty list here. */
    if (json_array_size(json_at(schema, "required")) == 0)
        json_put(schema, "required", NULL);
    *ret = TAKE(schema);
    return 0;
}
