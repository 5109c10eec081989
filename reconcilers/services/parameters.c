#include "reconcilers/services/parameters.h"

#include "base/redact.h"
#include "base/text.h"
#include "base/yaml.h"
#include "controller/secret.h"
#include "reconcilers/services/extra_vars.h"

void parameters_done(Parameters *parameters)
{
    json_decref(parameters->values);
    json_decref(parameters->secrets);
}

/* JSON comes first, since YAML 1.1 takes neither its tabs nor its surrogate pairs. */
static int parse_mapping(const json_t *string, json_t **ret, Error *error)
{
    const char *text = json_text(string);
    size_t size = json_string_length(string);
    AUTO(json_t) *json = json_loadb(text, size, 0, NULL);
    if (json_is_object(json)) {
        *ret = TAKE(json);
        return 0;
    }

    AUTO(Yaml) *yaml = NULL;
    json_t *mapping = NULL;
    if (yaml_parse(text, size, YAML_KUBECTL, &yaml, error) < 0 ||
        yaml_mapping(yaml, &mapping, error) < 0)
        return error->line ? fail_within(error, "line %d", error->line) : -1;
    *ret = json_deep_copy(mapping);
    return 0;
}

static int add_from_secret(Kube *kube, const char *namespace, const json_t *reference,
                           Parameters *parameters, Error *error)
{
    const char *name = json_text_at(reference, "name"), *key = json_text_at(reference, "key");
    AUTO(json_t) *data = NULL;
    AUTO(json_t) *values = NULL;
    if (secret_read(kube, namespace, name, &data, error) < 0)
        return -1;
    if (!json_object_get(data, key))
        return fail(error, ERROR_NOT_FOUND, "Secret %s has no key %s", name, key);
    if (parse_mapping(json_object_get(data, key), &values, error) < 0)
        return fail_within(error, "key %s of Secret %s", key, name);

    const char *parameter;
    json_t *value;
    json_object_foreach(values, parameter, value)
        if (json_object_get(parameters->values, parameter))
            return fail(error, ERROR_INVALID, "Secret %s gives %s, which is given already", name,
                        parameter);
    json_object_update(parameters->values, values);
    secrets_add(parameters->secrets, values);
    return 0;
}

int parameters_gather(Kube *kube, const char *namespace, const json_t *spec, Parameters *parameters,
                      Error *error)
{
    parameters->values = json_deep_copy(json_at(spec, "parameters")) ?: json_object();
    parameters->secrets = json_array();
    JSON_EACH(source, json_at(spec, "parametersFrom"))
        if (add_from_secret(kube, namespace, json_at(source, "secretKeyRef"), parameters, error) <
            0)
            return fail_within(error, "spec.parametersFrom");
    return 0;
}

static bool is_template(const char *text, size_t size)
{
    return memmem(text, size, "{{", 2) || memmem(text, size, "{%", 2) ||
           memmem(text, size, "{#", 2);
}

static bool holds_template(const json_t *value)
{
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member)
        if (is_template(key, strlen(key)) || holds_template(member))
            return true;
    JSON_EACH(item, value)
        if (holds_template(item))
            return true;

    /* A first line of "#jinja2:…" could choose other delimiters. */
    return is_template(json_text(value), json_string_length(value)) ||
           starts_with(json_text(value), "#jinja2:");
}

static int refuse_undeclared(const char *name, const json_t *properties, Error *error)
{
    AUTO(Buf) known = buf_make(512);
    const char *key;
    json_t *property;
    json_object_foreach((json_t *)properties, key, property)
        buf_printf(&known, "%s%s", known.size ? ", " : "", key);
    return fail(error, ERROR_INVALID, "the plan has no parameter %s; it has: %s", name,
                text_or(buf_text(&known), "none"));
}

static void fill_defaults(Parameters *parameters, const json_t *properties)
{
    const char *name;
    json_t *property;
    json_object_foreach((json_t *)properties, name, property) {
        if (!json_object_get(parameters->values, name) && json_at(property, "default"))
            json_object_set_new(parameters->values, name,
                                json_deep_copy(json_at(property, "default")));
        if (streq(json_text_at(property, "format"), "password"))
            secrets_add(parameters->secrets, json_object_get(parameters->values, name));
    }
}

int parameters_conform(Parameters *parameters, const json_t *schema, bool allow_templates,
                       Error *error)
{
    /* Undeclared ones are not harmless: role_name makes an entrypoint download and run a role. */
    const json_t *properties = json_at(schema, "properties");
    const char *name;
    json_t *value;
    json_object_foreach(parameters->values, name, value) {
        if (!json_object_get(properties, name))
            return refuse_undeclared(name, properties, error);
        if (!allow_templates && holds_template(value))
            return fail(error, ERROR_INVALID,
                        "parameter %s holds {{, {%% or {#, which Ansible would evaluate", name);
    }

    fill_defaults(parameters, properties);
    JSON_EACH(required, json_at(schema, "required"))
        if (!json_object_get(parameters->values, json_text(required)))
            return fail(error, ERROR_INVALID, "parameter %s is required", json_text(required));

    AUTO(char) *encoded = extra_vars_encode(parameters->values);
    if (strlen(encoded) > PARAMETERS_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the parameters take more than %zu KiB",
                    PARAMETERS_SIZE_MAX / KIB);
    return 0;
}
