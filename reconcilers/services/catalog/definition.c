#include "reconcilers/services/catalog/definition.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/names.h"
#include "reconcilers/services/catalog/catalog.h"
#include "reconcilers/services/catalog/parameter_schema.h"

static json_t *metadata_of(const json_t *holder)
{
    const json_t *metadata = json_at(holder, "metadata");
    return json_object_size(metadata) > 0 ? json_deep_copy(metadata) : NULL;
}

static int add_plan(json_t *offering, const Yaml *yaml, const json_t *source, Error *error)
{
    json_t *plans = json_at(offering, "spec.plans");
    const char *name = yaml_text(yaml, source, "name");
    if (is_empty(name))
        return fail(error, ERROR_INVALID, "a plan has no name");
    if (json_find(plans, "name", name))
        return fail(error, ERROR_INVALID, "two plans are named %s", name);

    json_t *schema = NULL;
    if (parameter_schema(yaml, json_at(source, "parameters"), &schema, error) < 0)
        return fail_within(error, "plan %s", name);

    AUTO(char) *full_name = format("%s-%s", name_of(offering), name);
    json_t *plan = json_pack("{ss ss s{so}}", "name", name, "id",
                             digest_of(DIGEST_MD5, full_name).hex, "schemas", "create", schema);
    json_put_text(plan, "description", yaml_text(yaml, source, "description"));
    json_put(plan, "metadata", metadata_of(source));
    json_put(plan, "free", json_boolean(!json_is_false(json_at(source, "free"))));
    if (json_is_boolean(json_at(source, "bindable")))
        json_put(plan, "bindable", json_boolean(json_bool_at(source, "bindable")));
    json_array_append_new(plans, plan);
    return 0;
}

static json_t *tags_of(const Yaml *yaml, const json_t *root)
{
    const json_t *source = json_at(root, "tags");
    AUTO(json_t) *tags = json_array();
    for (size_t i = 0; i < json_array_size(source); i++)
        if (yaml_item_text(yaml, source, i))
            json_array_append_new(tags, json_string(yaml_item_text(yaml, source, i)));
    return json_array_size(tags) > 0 ? TAKE(tags) : NULL;
}

/* `version` is not looked at: published files with the same content give 1.0, 1.1 or none. */
static int convert(const Yaml *yaml, const json_t *root, const char *bundle, json_t **ret,
                   Error *error)
{
    const char *name = yaml_text(yaml, root, "name");
    const json_t *plans = json_at(root, "plans");
    if (is_empty(name))
        return fail(error, ERROR_INVALID, "name is missing");
    if (json_array_size(plans) == 0)
        return fail(error, ERROR_INVALID, "plans must list at least one plan");

    AUTO(char) *object_name = name_generate(bundle, name);
    AUTO(json_t) *offering = object_make((Ref){&SERVICE_OFFERING, NULL, object_name});
    set_label(offering, MANAGED_BY_LABEL, MANAGED_BY);
    json_put(offering, "spec",
             json_pack("{ss ss sb s{ss} s[]}", "name", name, "id",
                       digest_of(DIGEST_MD5, object_name).hex, "bindable",
                       json_bool_at(root, "bindable"), "bundleRef", "name", bundle, "plans"));
    json_put_text(offering, "spec.description", yaml_text(yaml, root, "description"));
    json_put(offering, "spec.tags", tags_of(yaml, root));
    json_put(offering, "spec.metadata", metadata_of(root));

    for (size_t i = 0; i < json_array_size(plans); i++)
        if (add_plan(offering, yaml, json_array_get(plans, i), error) < 0) {
            error->line = error->line ?: yaml_item_line(yaml, plans, i);
            return -1;
        }
    *ret = TAKE(offering);
    return 0;
}

int definition_to_offering(const char *text, const char *bundle, json_t **ret, Error *error)
{
    AUTO(Yaml) *yaml = NULL;
    json_t *root = NULL;
    if (yaml_parse(text, strlen(text), YAML_KUBECTL, &yaml, error) == 0 &&
        yaml_mapping(yaml, &root, error) == 0 && convert(yaml, root, bundle, ret, error) == 0)
        return 0;
    if (error->line)
        return fail_within(error, "spec.definition, line %d", error->line);
    return fail_within(error, "spec.definition");
}
