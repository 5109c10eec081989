#include "cli/order.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/yaml/yaml.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/tenant/orders.h"

void parameter_flags_done(ParameterFlags *flags)
{
    values_done(&flags->pairs);
    values_done(&flags->from_secret);
}

static const json_t *property_of(const json_t *schema, const char *name)
{
    return json_object_get(json_at(schema, "properties"), name);
}

static bool takes_text(const json_t *schema, const char *name)
{
    return streq(text_or(json_text_at(property_of(schema, name), "type"), "string"), "string");
}

static int add_file(json_t *values, const json_t *schema, const char *path, Error *error)
{
    AUTO(Buf) text = buf_make(YAML_SIZE_MAX);
    if ((streq(path, "-") ? fd_read(STDIN_FILENO, "standard input", &text, error)
                          : file_read(path, &text, error)) < 0)
        return -1;

    /* YAML 1.1 takes neither JSON's tabs nor its surrogate pairs. */
    AUTO(json_t) *json = json_loadb(buf_text(&text), text.size, 0, NULL);
    if (json_is_object(json))
        return json_object_update(values, json);

    AUTO(Yaml) *yaml = NULL;
    json_t *mapping = NULL;
    if (yaml_parse(buf_text(&text), text.size, YAML_KUBECTL, &yaml, error) < 0 ||
        yaml_mapping(yaml, &mapping, error) < 0)
        return fail_within(error, "%s:%d", path, MAX(error->line, 1));

    /* Where the plan wants text, `version: 1.10` is the text that was written. */
    JSON_EACH_MEMBER(name, value, mapping) {
        bool as_written =
            property_of(schema, name) && takes_text(schema, name) && yaml_text(yaml, mapping, name);
        json_object_set_new(values, name,
                            as_written ? json_string(yaml_text(yaml, mapping, name))
                                       : json_deep_copy(value));
    }
    return 0;
}

static int add_pair(json_t *values, const json_t *schema, const char *pair, Error *error)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return fail(error, ERROR_INVALID, "--param takes NAME=VALUE");

    AUTO(char) *name = xstrndup(pair, equals - pair);
    json_t *value = takes_text(schema, name) ? json_string(equals + 1)
                                             : json_loads(equals + 1, JSON_DECODE_ANY, NULL);
    if (json_object_set_new(values, name, value) < 0)
        return fail(error, ERROR_INVALID, "parameter %s is not a valid %s", name,
                    text_or(json_text_at(property_of(schema, name), "type"), "string"));
    return 0;
}

static int gather(const ParameterFlags *flags, const json_t *schema, json_t *object, json_t *values,
                  Error *error)
{
    if (flags->file && add_file(values, schema, flags->file, error) < 0)
        return -1;
    ARRAY_EACH(pair, flags->pairs.items, flags->pairs.count)
        if (add_pair(values, schema, *pair, error) < 0)
            return -1;
    ARRAY_EACH(source, flags->from_secret.items, flags->from_secret.count) {
        AUTO(char) *secret = xstrdup(*source);
        char *key = secret;
        strsep(&key, "/");
        if (is_empty(key))
            return fail(error, ERROR_INVALID, "--params-from takes SECRET/KEY");
        orders_add_source(object, secret, key);
    }
    return 0;
}

int order_create(const Client *client, const ParameterFlags *flags, const json_t *offering,
                 const json_t *plan, const Resource *resource, json_t *object, json_t **ret,
                 Error *error)
{
    PlanSchema which = resource == &SERVICE_BINDING ? PLAN_BIND : PLAN_CREATE;
    json_t *values = json_object();
    json_put(object, "spec.parameters", values);
    if (gather(flags, plan_schema(plan, which), object, values, error) < 0)
        return -1;
    return orders_submit(client->kube, offering, plan, resource, object, ret, error);
}
