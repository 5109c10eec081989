#include "reconcilers/services/instance/retained.h"

#include "base/text.h"
#include "reconcilers/services/catalog/schema/schema.h"
#include "reconcilers/services/drivers/backends.h"

#define REASON "ParameterRetained"
#define NAMES_SHOWN_MAX 512

static json_t *with_defaults(const json_t *plan, const json_t *given)
{
    json_t *values = json_deep_copy(given);
    schema_fill_defaults(plan_schema(plan, PLAN_CREATE), values);
    schema_fill_defaults(plan_schema(plan, PLAN_UPDATE), values);
    return values;
}

static void add_once(json_t *names, const char *name)
{
    if (!json_contains(names, name))
        json_array_append_new(names, json_string(name));
}

/* An object is sent whole, but a broker may merge it into the one that it has. */
static void reset_members(const char *path, json_t *before, const json_t *defaults, json_t *object,
                          json_t *retained)
{
    JSON_EACH_MEMBER(name, old, json_is_object(object) ? before : NULL) {
        AUTO(char) *inner = format("%s.%s", path, name);
        json_t *member = json_object_get(object, name), *fallback = json_object_get(defaults, name);
        if (member)
            reset_members(inner, old, fallback, member, retained);
        else if (fallback)
            json_object_set_new(object, name, json_deep_copy(fallback));
        else
            add_once(retained, inner);
    }
}

/* An update schema that lists parameters may let others pass, but does not offer to change them. */
static bool can_send(const json_t *plan, json_t *before, const char *name, json_t *value)
{
    AUTO(json_t) *values = json_copy(before);
    json_object_set(values, name, value);
    AUTO(json_t) *changes = plan_changes(plan, before, values);
    const json_t *schema = plan_schema(plan, PLAN_UPDATE), *listed = json_at(schema, "properties");
    Error ignored;
    return json_object_size(changes) == 0 || ((!listed || json_object_get(listed, name)) &&
                                              schema_validate(schema, changes, &ignored) == 0);
}

static bool is_fixed(const json_t *plan, const char *name)
{
    return json_find(json_at(plan, "fixedParameters"), "name", name);
}

static bool goes_with_old_plan(const json_t *plan, const json_t *applied, const char *name)
{
    const json_t *declared = json_at(plan_schema(plan, PLAN_CREATE), "properties");
    return !streq(json_text_at(plan, "id"), json_text_at(applied, "plan.id")) && declared &&
           !json_object_get(declared, name) &&
           !json_object_get(json_at(plan_schema(plan, PLAN_UPDATE), "properties"), name);
}

void retained_reset_or_list(const json_t *plan, const Record *record, json_t *resolved)
{
    const json_t *applied = json_at(record->data, "applied");
    json_t *values = json_at(resolved, "parameters"), *retained = json_array();
    json_put(resolved, "retained", retained);
    if (!applied)
        return;

    AUTO(json_t) *listed = json_array();
    json_array_extend(listed, json_at(applied, "retained"));
    json_array_extend(listed, json_at(record->data, "pending.retained"));
    JSON_EACH(item, listed) {
        const char *path = json_text(item);
        if (!json_object_get(values, path) && !json_at(values, path) &&
            !goes_with_old_plan(plan, applied, path))
            add_once(retained, path);
    }

    /* A failed update may have set what it was given. */
    AUTO(json_t) *earlier = json_copy(json_at(applied, "given"));
    json_object_update_missing(earlier, json_at(record->data, "pending.given"));
    AUTO(json_t) *defaults = with_defaults(plan, values);
    JSON_EACH_MEMBER(name, old, earlier) {
        json_t *value = json_object_get(values, name), *fallback = json_object_get(defaults, name);
        if (value)
            reset_members(name, old, fallback, value, retained);
        else if (fallback && can_send(plan, json_at(applied, "parameters"), name, fallback))
            json_object_set_new(values, name, json_deep_copy(fallback));
        else if (!is_fixed(plan, name) && !goes_with_old_plan(plan, applied, name))
            add_once(retained, name);
    }
}

bool retained_may_be_unlisted(const Reconcile *r)
{
    if (!streq(operation_in(r->status.draft).type, "update"))
        return false;
    AUTO(Object) *offering = cache_get(manager_cache(r->manager, &SERVICE_OFFERING),
                                       json_text_at(r->status.draft, "offering.name"));
    AUTO(char) *text = offering ? object_text(offering) : xstrdup("");
    return scan_path(span_of(text), "spec.brokerRef").size > 0;
}

/* Of any plan, since an instance keeps its first plan's defaults when that changes. */
static bool is_a_default(const json_t *offering, const char *name, const json_t *value)
{
    AUTO(json_t) *nothing = json_object();
    JSON_EACH(plan, json_at(offering, "spec.plans")) {
        AUTO(json_t) *defaults = with_defaults(plan, nothing);
        if (schema_values_equal(value, json_object_get(defaults, name)))
            return true;
    }
    return false;
}

/* For a resolved spec from a release that kept no list: a value that is neither given nor a default
 * was given once. It is listed and not reset, since nobody who took it out expected that. NULL if
 * the offering is not there to tell. */
static json_t *infer_list(Reconcile *r, const json_t *applied)
{
    AUTO(Choice) choice = {0};
    if (offering_pinned(r, applied, &choice) < 0)
        return NULL;

    json_t *retained = json_array();
    JSON_EACH_MEMBER(name, value, json_at(applied, "parameters"))
        if (!json_object_get(json_at(applied, "given"), name) && !is_fixed(choice.plan, name) &&
            !is_a_default(choice.offering, name, value))
            json_array_append_new(retained, json_string(name));
    return retained;
}

/* A request counts only once the user has been told what it would accept. */
static bool is_accepted(const Reconcile *r)
{
    const json_t *ready = json_find(json_at(r->status.draft, "conditions"), "type", "Ready");
    return status_has_request(&r->status) && streq(json_text_at(ready, "reason"), REASON);
}

int retained_review(Reconcile *r, Record *record)
{
    json_t *applied = json_at(record->data, "applied"), *list = NULL;
    if (backend_of(applied) != &BROKER_BACKEND)
        return 0;
    if (!json_at(applied, "retained") &&
        streq(json_text_at(record->data, "operation.type"), "update"))
        list = infer_list(r, applied);
    else if (retained_any(record) && is_accepted(r))
        list = json_array();
    if (!list)
        return 0;
    json_put(applied, "retained", list);
    return record_save(r, record);
}

bool retained_any(const Record *record)
{
    return json_array_size(json_at(record->data, "applied.retained")) > 0;
}

Outcome retained_stall(Reconcile *r, const Record *record)
{
    AUTO(char) *names = json_join(json_at(record->data, "applied.retained"), NULL, NAMES_SHOWN_MAX);
    return outcome_stalled(
        r, REASON,
        "the broker keeps its value for what was taken out of the parameters: %s; "
        "set a value, or annotate with " RECONCILE_AT_ANNOTATION " to accept the broker's",
        names);
}
