#include "reconcilers/services/parameters.h"

#include "base/redact.h"
#include "base/text.h"
#include "controller/runtime/secret.h"

static int add_from_secret(Kube *kube, const char *namespace, const json_t *reference, json_t *into,
                           json_t *secrets, Error *error)
{
    const char *name = json_text_at(reference, "name");
    AUTO(json_t) *values = NULL;
    if (secret_read_mapping(kube, namespace, reference, &values, NULL, error) < 0)
        return -1;

    JSON_EACH_MEMBER(parameter, value, values)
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

static bool holds_template(const json_t *value)
{
    JSON_EACH_MEMBER(key, member, value)
        if (text_is_template(key) || holds_template(member))
            return true;
    JSON_EACH(item, value)
        if (holds_template(item))
            return true;
    return is_template(json_text(value), json_string_length(value));
}

int parameters_check_for_ansible(const json_t *values, bool allow_templates, Error *error)
{
    JSON_EACH_MEMBER(name, value, values)
        if (!allow_templates && holds_template(value))
            return fail(error, ERROR_INVALID,
                        "parameter %s holds {{, {%% or {#, which Ansible would evaluate", name);

    AUTO(char) *encoded = json_print_word(values);
    if (strlen(encoded) > PARAMETERS_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the parameters take more than %zu KiB",
                    PARAMETERS_SIZE_MAX / KIB);
    return 0;
}
