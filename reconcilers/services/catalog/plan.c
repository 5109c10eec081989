#include "reconcilers/services/catalog/plan.h"

#include "base/text.h"
#include "reconcilers/services/catalog/schema/schema.h"
#include "reconcilers/services/catalog/sensitive.h"

const char *plan_schema_key(PlanSchema which)
{
    static const char *const keys[] = {"create", "update", "bind"};
    return keys[which];
}

json_t *plan_schema(const json_t *plan, PlanSchema which)
{
    return json_object_get(json_at(plan, "schemas"), plan_schema_key(which));
}

static json_t *property_of(const json_t *plan, PlanSchema which, const char *name)
{
    return json_object_get(json_at(plan_schema(plan, which), "properties"), name);
}

json_t *plans_on_offer(const json_t *offering)
{
    json_t *plans = json_array();
    JSON_EACH(plan, json_at(offering, "spec.plans"))
        if (!json_bool_at(plan, "removed"))
            json_array_append(plans, plan);
    return plans;
}

bool plan_answers_to(const json_t *plan, const char *name)
{
    return streq(json_text_at(plan, "id"), name) || streq(json_text_at(plan, "name"), name) ||
           json_contains(json_at(plan, "formerNames"), name);
}

bool plan_is_bindable(const json_t *offering, const json_t *plan)
{
    return json_is_true(json_at(plan, "bindable") ?: json_at(offering, "spec.bindable"));
}

static int refuse_fixed(const json_t *plan, PlanSchema which, const json_t *values, Error *error)
{
    JSON_EACH(fixed, json_at(plan, "fixedParameters"))
        if (json_object_get(values, json_text_at(fixed, "name")) &&
            json_contains(json_at(fixed, "schemas"),
                          plan_schema_key(which == PLAN_BIND ? PLAN_BIND : PLAN_CREATE)))
            return fail(error, ERROR_INVALID, "parameter %s is fixed by the administrator",
                        json_text_at(fixed, "name"));
    return 0;
}

int plan_conform(const json_t *plan, PlanSchema which, json_t *values, Error *error)
{
    if (refuse_fixed(plan, which, values, error) < 0)
        return -1;
    schema_fill_defaults(plan_schema(plan, which), values);
    return schema_validate(plan_schema(plan, which), values, error);
}

/* What cannot be updated keeps its value, even if its default has changed since. */
static void keep_unchangeable(const json_t *plan, const json_t *before, json_t *values)
{
    JSON_EACH_MEMBER(name, value, before)
        if (!json_object_get(values, name) && property_of(plan, PLAN_CREATE, name) &&
            !property_of(plan, PLAN_UPDATE, name))
            json_object_set_new(values, name, json_deep_copy(value));
}

/* A parameter that had no value may be given one, since a new plan or image may require it. */
static int conform_bundle_update(const json_t *plan, const json_t *before, json_t *values,
                                 Error *error)
{
    keep_unchangeable(plan, before, values);
    if (plan_conform(plan, PLAN_CREATE, values, error) < 0)
        return -1;

    JSON_EACH_MEMBER(name, value, values) {
        const json_t *old = json_object_get(before, name);
        if (old && !schema_values_equal(old, value) && !property_of(plan, PLAN_UPDATE, name))
            return fail(error, ERROR_INVALID, "parameter %s cannot be changed", name);
    }
    return 0;
}

/* A broker keeps what an update does not mention, so no default may take its place. */
static int conform_broker_update(const json_t *plan, const json_t *before, json_t *values,
                                 Error *error)
{
    if (refuse_fixed(plan, PLAN_UPDATE, values, error) < 0)
        return -1;

    JSON_EACH_MEMBER(name, value, before)
        if (!json_object_get(values, name) &&
            !json_find(json_at(plan, "fixedParameters"), "name", name))
            json_object_set_new(values, name, json_deep_copy(value));

    AUTO(json_t) *changes = plan_changes(plan, before, values);
    if (json_object_size(changes) == 0)
        return 0;
    return schema_validate(plan_schema(plan, PLAN_UPDATE), changes, error);
}

int plan_conform_update(const json_t *offering, const json_t *plan, const json_t *before,
                        json_t *values, Error *error)
{
    if (json_at(offering, "spec.brokerRef"))
        return conform_broker_update(plan, before, values, error);
    return conform_bundle_update(plan, before, values, error);
}

json_t *plan_changes(const json_t *plan, const json_t *before, const json_t *values)
{
    json_t *changes = json_object();
    JSON_EACH_MEMBER(name, value, values)
        if (!schema_values_equal(value, json_object_get(before, name)))
            json_object_set(changes, name, value);

    /* The schema may require some of the others, in more ways than can be worked out. */
    Error ignored;
    if (json_object_size(changes) > 0 &&
        schema_validate(plan_schema(plan, PLAN_UPDATE), changes, &ignored) < 0)
        JSON_EACH_MEMBER(name, value, values)
            if (property_of(plan, PLAN_UPDATE, name))
                json_object_set(changes, name, value);
    return changes;
}

json_t *plan_passwords(const json_t *plan, PlanSchema which, const json_t *values)
{
    json_t *passwords = json_array();
    sensitive_find(passwords, plan_schema(plan, which), values);
    if (which == PLAN_UPDATE)
        sensitive_find(passwords, plan_schema(plan, PLAN_CREATE), values);
    return passwords;
}
