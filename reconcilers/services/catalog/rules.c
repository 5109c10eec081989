#include "reconcilers/services/catalog/rules.h"

#include "base/text.h"
#include "reconcilers/services/catalog/schema/reference.h"
#include "reconcilers/services/catalog/schema/schema.h"

static bool is_called(const json_t *entry, const char *name)
{
    return streq(json_text_at(entry, "name"), name) || streq(json_text_at(entry, "id"), name);
}

static bool is_listed(const json_t *names, const json_t *entry)
{
    JSON_EACH(name, names)
        if (is_called(entry, json_text(name)))
            return true;
    return !names;
}

static bool covers(const json_t *rule, const json_t *offering, const json_t *plan)
{
    return is_listed(json_at(rule, "offerings"), json_at(offering, "spec")) &&
           is_listed(json_at(rule, "plans"), plan);
}

static bool has_entry(const json_t *entries, const char *name)
{
    return json_find(entries, "name", name) || json_find(entries, "id", name);
}

static int check_rule(const json_t *rule, const json_t *offerings, Error *error)
{
    AUTO(json_t) *services = json_array();
    AUTO(json_t) *plans = json_array();
    JSON_EACH(offering, offerings)
        if (is_listed(json_at(rule, "offerings"), json_at(offering, "spec"))) {
            json_array_append(services, json_at(offering, "spec"));
            json_array_extend(plans, json_at(offering, "spec.plans"));
        }

    JSON_EACH(name, json_at(rule, "offerings"))
        if (!has_entry(services, json_text(name)))
            return fail(error, ERROR_INVALID, "there is no offering %s", json_text(name));
    JSON_EACH(name, json_at(rule, "plans"))
        if (!has_entry(plans, json_text(name)))
            return fail(error, ERROR_INVALID, "there is no plan %s", json_text(name));
    return 0;
}

int rules_check(const json_t *spec, const json_t *offerings, Error *error)
{
    static const char *const fields[] = {"planLimits", "fixedParameters"};
    for (size_t f = 0; f < COUNT(fields); f++) {
        const json_t *rules = json_at(spec, fields[f]);
        for (size_t i = 0; i < json_array_size(rules); i++)
            if (check_rule(json_array_get(rules, i), offerings, error) < 0)
                return fail_within(error, "spec.%s[%zu]", fields[f], i);
    }
    return 0;
}

json_t *rules_selector(const json_t *spec, const json_t *offering, const json_t *plan)
{
    AUTO(json_t) *expressions = json_array();
    JSON_EACH(limit, json_at(spec, "planLimits")) {
        if (!covers(limit, offering, plan))
            continue;
        JSON_EACH_MEMBER(key, value, json_at(limit, "namespaceSelector.matchLabels"))
            json_array_append_new(expressions, json_pack("{ss ss s[O]}", "key", key, "operator",
                                                         "In", "values", value));
        json_array_extend(expressions, json_at(limit, "namespaceSelector.matchExpressions"));
    }
    return json_array_size(expressions) ? json_pack("{sO}", "matchExpressions", expressions) : NULL;
}

/* Adds the schemas that describe the top level of the parameters. */
static void gather_top_level(const json_t *root, json_t *schema, json_t *parts)
{
    if (!schema || json_array_size(parts) >= SCHEMA_NESTING_MAX)
        return;
    json_array_append(parts, schema);
    if (json_is_string(json_at(schema, "$ref")))
        gather_top_level(root, reference_resolve(root, json_text_at(schema, "$ref"), &(int64_t){0}),
                         parts);
    JSON_EACH(part, json_at(schema, "allOf"))
        gather_top_level(root, part, parts);
}

/* A new reference to the parameter's declaration, or NULL. */
static json_t *declaration_of(const json_t *plan, PlanSchema which, const char *name)
{
    AUTO(json_t) *parts = json_array();
    gather_top_level(plan_schema(plan, which), plan_schema(plan, which), parts);
    JSON_EACH(part, parts)
        if (json_object_get(json_at(part, "properties"), name))
            return json_incref(json_object_get(json_at(part, "properties"), name));
    return NULL;
}

/* Removes a name, or an entry of that name, from the list at `key`, and the list if it empties. */
static void remove_named(json_t *holder, const char *key, const char *name)
{
    json_t *list = json_object_get(holder, key);
    for (size_t i = json_array_size(list); i-- > 0;) {
        const json_t *item = json_array_get(list, i);
        if (streq(json_text(json_at(item, "name") ?: item), name))
            json_array_remove(list, i);
    }
    if (json_is_array(list) && json_array_size(list) == 0)
        json_object_del(holder, key);
}

static void hide(json_t *plan, PlanSchema which, const char *name)
{
    AUTO(json_t) *parts = json_array();
    gather_top_level(plan_schema(plan, which), plan_schema(plan, which), parts);
    JSON_EACH(part, parts) {
        json_object_del(json_at(part, "properties"), name);
        remove_named(part, "required", name);
    }
    remove_named(json_at(plan, "forms"), plan_schema_key(which), name);
}

/* A bundle's rule has no target. */
static bool is_aimed_at(const json_t *rule, PlanSchema which)
{
    const char *target = json_text_at(rule, "target");
    return !*target || streq(target, "Binding") == (which == PLAN_BIND);
}

static void fix(json_t *plan, const json_t *rule, const char *name)
{
    json_t *all = json_ensure_array(plan, "fixedParameters");
    if (!json_find(all, "name", name))
        json_array_append_new(all, json_pack("{ss s[]}", "name", name, "schemas"));

    json_t *fixed = json_find(all, "name", name), *requests = json_at(fixed, "schemas");
    for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++) {
        if (!is_aimed_at(rule, which) || json_contains(requests, plan_schema_key(which)))
            continue;
        AUTO(json_t) *declared = declaration_of(plan, which, name);
        bool broker_would_refuse = which == PLAN_UPDATE && json_at(rule, "target") &&
                                   plan_schema(plan, which) && !declared;
        if (!broker_would_refuse)
            json_array_append_new(requests, json_string(plan_schema_key(which)));
        if (!json_at(fixed, "type"))
            json_put_text(fixed, "type", json_text_at(declared, "type"));
        hide(plan, which, name);
    }
}

void rules_apply(const json_t *spec, const json_t *secrets, json_t *offering)
{
    const json_t *rules = json_at(spec, "fixedParameters");
    JSON_EACH(plan, json_at(offering, "spec.plans")) {
        json_put(plan, "namespaceSelector", rules_selector(spec, offering, plan));
        for (size_t i = 0; i < json_array_size(rules); i++) {
            if (covers(json_array_get(rules, i), offering, plan))
                JSON_EACH_MEMBER(name, value, json_array_get(secrets, i))
                    fix(plan, json_array_get(rules, i), name);
        }
    }
}

/* A Secret holds only text; for any type but string that text is JSON. */
static json_t *value_of_type(const json_t *text, const char *type)
{
    if (!*type || streq(type, "string"))
        return json_stringn(json_text(text), json_string_length(text));

    Error ignored;
    AUTO(json_t) *rule = json_pack("{ss}", "type", type);
    AUTO(json_t) *value = json_read(json_text(text), json_string_length(text), JSON_DECODE_ANY);
    return value && schema_validate(rule, value, &ignored) == 0 ? TAKE(value) : NULL;
}

static int add_values(json_t *values, const json_t *data, const json_t *plan, PlanSchema which,
                      Error *error)
{
    JSON_EACH_MEMBER(name, text, data) {
        /* A key that is newer than the offering is still in the schema. */
        const json_t *fixed = json_find(json_at(plan, "fixedParameters"), "name", name);
        AUTO(json_t) *declared =
            declaration_of(plan, which, name) ?: declaration_of(plan, PLAN_CREATE, name);
        if (which == PLAN_UPDATE && fixed && !json_contains(json_at(fixed, "schemas"), "update"))
            continue;

        const char *type = json_text_at(fixed ?: declared, "type");
        if (json_object_set_new(values, name, value_of_type(text, type)) < 0)
            return fail(error, ERROR_INVALID, "the fixed parameter %s is not %s%s", name,
                        *type ? "of type " : "UTF-8 text", type);
    }
    return 0;
}

int rules_fixed_values(const json_t *spec, const json_t *secrets, const json_t *offering,
                       const json_t *plan, PlanSchema which, json_t **ret, Error *error)
{
    const json_t *rules = json_at(spec, "fixedParameters");
    AUTO(json_t) *values = json_object();
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        if (covers(rule, offering, plan) && is_aimed_at(rule, which) &&
            add_values(values, json_array_get(secrets, i), plan, which, error) < 0)
            return fail_within(error, "Secret %s", json_text_at(rule, "secretRef.name"));
    }
    *ret = TAKE(values);
    return 0;
}
