#include "reconcilers/services/parameters.h"

#include "base/text.h"
#include "base/yaml.h"
#include "controller/secret.h"
#include "reconcilers/services/pod/extra_vars.h"
#include "reconcilers/services/redact.h"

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

static int add_from_secret(Kube *kube, const char *namespace, const json_t *reference, json_t *into,
                           json_t *secrets, Error *error)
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
        if (json_object_get(into, parameter))
            return fail(error, ERROR_INVALID, "Secret %s gives %s, which is given already", name,
                        parameter);
    json_object_update(into, values);
    secrets_add(secrets, values);
    return 0;
}

int parameters_gather(Kube *kube, const char *namespace, const json_t *spec, json_t *values,
                      json_t *secrets, Error *error)
{
    AUTO(json_t) *plain = json_deep_copy(json_at(spec, "parameters"));
    json_object_update(values, plain);
    JSON_EACH(source, json_at(spec, "parametersFrom")) {
        const json_t *reference = json_at(source, "secretKeyRef");
        if (add_from_secret(kube, namespace, reference, values, secrets, error) < 0)
            return fail_within(error, "spec.parametersFrom");
    }
    return 0;
}

/* A first line of "#jinja2:…" could choose other delimiters. */
static bool is_template(const char *text, size_t size)
{
    return memmem(text, size, "{{", 2) || memmem(text, size, "{%", 2) ||
           memmem(text, size, "{#", 2) || starts_with(text, "#jinja2:");
}

bool text_is_template(const char *text)
{
    return is_template(text, strlen(text));
}

bool text_is_uuid(const char *text)
{
    return strlen(text) == 36 && strspn(text, "0123456789abcdef-") == 36 && text[0] != '-' &&
           text[35] != '-';
}

static bool holds_template(const json_t *value)
{
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member)
        if (text_is_template(key) || holds_template(member))
            return true;
    JSON_EACH(item, value)
        if (holds_template(item))
            return true;
    return is_template(json_text(value), json_string_length(value));
}

int parameters_check_for_ansible(const json_t *values, bool allow_templates, Error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)values, name, value)
        if (!allow_templates && holds_template(value))
            return fail(error, ERROR_INVALID,
                        "parameter %s holds {{, {%% or {#, which Ansible would evaluate", name);

    AUTO(char) *encoded = extra_vars_encode(values);
    if (strlen(encoded) > PARAMETERS_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the parameters take more than %zu KiB",
                    PARAMETERS_SIZE_MAX / KIB);
    return 0;
}
