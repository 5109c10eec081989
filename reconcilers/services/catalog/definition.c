#include "reconcilers/services/catalog/definition.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "controller/runtime/names.h"
#include "reconcilers/services/catalog/parameter_schema.h"
#include "reconcilers/services/catalog/spelling.h"

json_t *storable_copy(const json_t *json)
{
    double number = json_real_value(json), size = number < 0 ? -number : number;
    if (size >= 9.2e18 && size < 1e21)
        return json_real(number < 0 ? -1e21 : 1e21);

    json_t *copy = json_copy((json_t *)json);
    JSON_EACH_MEMBER(key, member, json)
        json_object_set_new(copy, key, storable_copy(member));
    for (size_t i = 0; i < json_array_size(json); i++)
        json_array_set_new(copy, i, storable_copy(json_array_get(json, i)));
    return copy;
}

static json_t *metadata_of(const json_t *holder)
{
    const json_t *metadata = json_at(holder, "metadata");
    return json_object_size(metadata) > 0 ? json_deep_copy(metadata) : NULL;
}

/* A list of names as they were written. One name alone counts as a list. */
static json_t *names_at(const Yaml *yaml, const json_t *holder, const char *key)
{
    const json_t *source = json_at(holder, key);
    AUTO(json_t) *names = json_array();
    if (!is_empty(yaml_text(yaml, holder, key)))
        json_array_append_new(names, json_string(yaml_text(yaml, holder, key)));
    for (size_t i = 0; i < json_array_size(source); i++)
        if (yaml_item_text(yaml, source, i))
            json_array_append_new(names, json_string(yaml_item_text(yaml, source, i)));
    return json_array_size(names) > 0 ? TAKE(names) : NULL;
}

static int add_plan(json_t *offering, const Yaml *yaml, const json_t *source, Faults *faults,
                    Error *error)
{
    json_t *plans = json_at(offering, "spec.plans");
    const char *name = yaml_text(yaml, source, "name");
    if (is_empty(name))
        return fail(error, ERROR_INVALID, "a plan has no name");
    if (json_find(plans, "name", name))
        return fail(error, ERROR_INVALID, "a second plan is named %s", name);

    AUTO(char) *full_name = format("%s-%s", name_of(offering), name);
    AUTO(json_t) *plan =
        json_pack("{ss ss}", "name", name, "id", digest_of(DIGEST_MD5, full_name).hex);
    if (parameter_schemas(yaml, source, plan, faults, error) < 0)
        return fail_within(error, "plan %s", name);

    json_put_text(plan, "description", yaml_text(yaml, source, "description"));
    json_put(plan, "metadata", metadata_of(source));
    json_put(plan, "updatesTo", names_at(yaml, source, "updates_to"));
    json_put(plan, "free", json_boolean(definition_flag(yaml, source, "free", true)));
    if (yaml_text(yaml, source, "bindable"))
        json_put(plan, "bindable", json_boolean(definition_flag(yaml, source, "bindable", false)));
    json_array_append(plans, plan);
    return 0;
}

static int add_plans(json_t *offering, const Yaml *yaml, const json_t *sources, Faults *faults,
                     Error *error)
{
    if (json_array_size(sources) == 0 || json_array_size(sources) > PLANS_MAX)
        return fail(error, ERROR_INVALID, "plans must list between 1 and %d plans", PLANS_MAX);

    Error fault = {0};
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (add_plan(offering, yaml, json_array_get(sources, i), faults, &fault) < 0) {
            fault.line = yaml_item_line(yaml, sources, i);
            faults_add(faults, "line %d: %s; the plan is left out", fault.line, fault.message);
        }

    const json_t *plans = json_at(offering, "spec.plans");
    if (json_array_size(plans) == 0) {
        *error = fault;
        return -1;
    }
    JSON_EACH(plan, plans)
        JSON_EACH(target, json_at(plan, "updatesTo"))
            if (!json_find(plans, "name", json_text(target)))
                faults_add(faults, "plan %s: updates_to names %s, which is not a plan",
                           json_text_at(plan, "name"), json_text(target));
    return 0;
}

/* `version` is not looked at: published files with the same content give 1.0, 1.1 or none. */
static int convert(const Yaml *yaml, const json_t *root, const char *bundle, Faults *faults,
                   json_t **ret, Error *error)
{
    spelling_check(yaml, root, faults);
    const char *name = yaml_text(yaml, root, "name");
    if (is_empty(name))
        return fail(error, ERROR_INVALID, "name is missing");

    AUTO(char) *object_name = name_generate(bundle, name);
    AUTO(json_t) *offering = object_make((Ref){&SERVICE_OFFERING, NULL, object_name});
    set_label(offering, MANAGED_BY_LABEL, MANAGED_BY);
    json_put(offering, "spec",
             json_pack("{ss ss sb s{ss} s[]}", "name", name, "id",
                       digest_of(DIGEST_MD5, object_name).hex, "bindable",
                       definition_flag(yaml, root, "bindable", false), "bundleRef", "name", bundle,
                       "plans"));
    json_put_text(offering, "spec.description", yaml_text(yaml, root, "description"));
    json_put(offering, "spec.tags", names_at(yaml, root, "tags"));
    json_put(offering, "spec.metadata", metadata_of(root));
    if (add_plans(offering, yaml, json_at(root, "plans"), faults, error) < 0)
        return -1;

    if (json_dumpb(offering, NULL, 0, JSON_COMPACT) > OFFERING_SIZE_MAX)
        return fail(error, ERROR_INVALID, "its offering would be larger than %zu KiB",
                    OFFERING_SIZE_MAX / KIB);
    *ret = storable_copy(offering);
    return 0;
}

int definition_to_offering(const char *text, size_t size, const char *bundle, Faults *faults,
                           json_t **ret, Error *error)
{
    if (size > DEFINITION_SIZE_MAX)
        return fail(error, ERROR_INVALID, "it is larger than %zu KiB", DEFINITION_SIZE_MAX / KIB);

    AUTO(Yaml) *yaml = NULL;
    json_t *root = NULL;
    if (yaml_parse(text, size, YAML_KUBECTL, &yaml, error) == 0 &&
        yaml_mapping(yaml, &root, error) == 0 &&
        convert(yaml, root, bundle, faults, ret, error) == 0)
        return 0;
    return error->line ? fail_within(error, "line %d", error->line) : -1;
}
