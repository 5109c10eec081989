#include "server/broker/offers.h"

#include <stdio.h>

#include "base/text.h"
#include "reconcilers/services/catalog/plan.h"
#include "reconcilers/services/catalog/selector.h"
#include "reconcilers/services/parameters.h"
#include "reconcilers/services/tenant/marketplace.h"

/* Where each of a plan's schemas goes in a catalog. */
static const char *const SCHEMA_PATHS[] = {
    [PLAN_CREATE] = "schemas.service_instance.create",
    [PLAN_UPDATE] = "schemas.service_instance.update",
    [PLAN_BIND] = "schemas.service_binding.create",
};

/* It must be a semantic version, and platforms only ask whether two differ. */
MaintenanceVersion offers_version(const char *image)
{
    MaintenanceVersion version;
    snprintf(version.text, sizeof version.text, MAINTENANCE_VERSION_PREFIX "%.12s",
             digest_of(DIGEST_SHA256, image).hex);
    return version;
}

/* A form as OpenShift's console reads it: neighbours of one group make a fieldset. */
static json_t *describe_form(const json_t *fields)
{
    json_t *form = json_array(), *fieldset = NULL;
    JSON_EACH(field, fields) {
        const char *name = json_text_at(field, "name"), *group = json_text_at(field, "group");
        const char *type = json_text_at(field, "displayType");
        if (!*group) {
            fieldset = NULL;
        } else if (!streq(group, json_text_at(fieldset, "title"))) {
            fieldset = json_pack("{ss ss s[]}", "type", "fieldset", "title", group, "items");
            json_array_append_new(form, fieldset);
        }
        json_array_append_new(fieldset ? json_at(fieldset, "items") : form,
                              *type ? json_pack("{ss ss}", "key", name, "type", type)
                                    : json_string(name));
    }
    return form;
}

static json_t *describe_plan(const json_t *offering, const json_t *plan)
{
    const char *name = json_text_at(plan, "name");
    json_t *entry = json_pack(
        "{ss ss ss sb sb sb so* s{ss}}", "id", json_text_at(plan, "id"), "name", name,
        "description", text_or(json_text_at(plan, "description"), name), "free",
        !json_is_false(json_at(plan, "free")), "bindable", plan_is_bindable(offering, plan),
        "plan_updateable", json_array_size(json_at(plan, "updatesTo")) > 0, "metadata",
        json_deep_copy(json_at(plan, "metadata")), "maintenance_info", "version",
        offers_version(json_text_at(offering, "spec.image")).text);

    for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++) {
        json_t *schema = plan_schema(plan, which);
        json_t *form = json_at(json_at(plan, "forms"), plan_schema_key(which));
        AUTO(char) *form_path =
            format("metadata.%s.openshift_form_definition", SCHEMA_PATHS[which]);
        if (schema)
            json_put(entry, SCHEMA_PATHS[which], json_pack("{sO}", "parameters", schema));
        if (json_array_size(form) > 0)
            json_put(entry, form_path, describe_form(form));
    }
    return entry;
}

/* NULL if it has no plan on offer. */
static json_t *describe_offering(const json_t *offering, const char *name)
{
    const json_t *spec = json_at(offering, "spec");
    AUTO(json_t) *on_offer = plans_on_offer(offering), *plans = json_array();
    bool updateable = false;
    JSON_EACH(plan, on_offer) {
        json_array_append_new(plans, describe_plan(offering, plan));
        updateable |= json_array_size(json_at(plan, "updatesTo")) > 0;
    }
    if (json_array_size(plans) == 0)
        return NULL;

    const char *description =
        text_or(json_text_at(spec, "description"), json_text_at(spec, "name"));
    return json_pack("{ss ss ss sb sb sb sb sO* sO* sO}", "id", json_text_at(spec, "id"), "name",
                     name, "description", description, "bindable", json_bool_at(spec, "bindable"),
                     "plan_updateable", updateable, "instances_retrievable", true,
                     "bindings_retrievable", true, "tags", json_at(spec, "tags"), "metadata",
                     json_at(spec, "metadata"), "plans", plans);
}

static json_t *bundle_of(const BrokerApi *api, const json_t *offering)
{
    return cache_get_json(manager_cache(api->manager, &SERVICE_BUNDLE),
                          json_text_at(offering, "spec.bundleRef.name"));
}

/* The offerings in the catalog, as a new array; with `id`, only that one. */
static json_t *select_offerings(const BrokerApi *api, const char *id)
{
    json_t *selected = json_array();
    AUTO(Objects) all = cache_select(manager_cache(api->manager, &SERVICE_OFFERING), NULL, NULL);
    for (size_t i = 0; i < all.count; i++) {
        AUTO(char) *text = object_text(all.items[i]);
        AUTO(char) *own_id = scan_string(scan_path(span_of(text), "spec.id"));
        AUTO(json_t) *offering = !id || streq(id, own_id) ? json_loads(text, 0, NULL) : NULL;
        AUTO(json_t) *bundle = bundle_of(api, offering);
        if (bundle && !json_bool_at(offering, "spec.removed") &&
            selector_matches(api->bundle_selector, bundle))
            json_array_append(selected, offering);
    }
    return selected;
}

json_t *offers_catalog(const BrokerApi *api)
{
    AUTO(json_t) *offerings = select_offerings(api, NULL);
    AUTO(json_t) *services = json_array();
    JSON_EACH(offering, offerings) {
        /* A platform refuses a whole catalog in which a name is repeated. */
        json_t *entry = describe_offering(offering, marketplace_name(offering, offerings));
        if (entry)
            json_array_append_new(services, entry);
    }
    return json_pack("{so}", "services", json_sorted(services, "name", json_compare_texts));
}

int offers_find(Call *call, json_t **ret)
{
    const char *id = json_text_at(call->body, "service_id");
    AUTO(json_t) *found = select_offerings(call->api, id);
    if (json_array_size(found) == 0)
        return call_refuse(call, 400, NULL, "service_id \"%s\" is not in the catalog", id);
    *ret = json_incref(json_array_get(found, 0));
    return 0;
}

json_t *offers_of_instance(const Call *call, const json_t *instance)
{
    return cache_get_json(manager_cache(call->api->manager, &SERVICE_OFFERING),
                          json_text_at(instance, "spec.offering"));
}

int offers_find_own(Call *call, const json_t *instance, json_t **ret)
{
    AUTO(json_t) *offering = offers_of_instance(call, instance);
    const char *id = json_text_at(call->body, "service_id");
    if (!streq(id, json_text_at(offering, "spec.id")))
        return call_refuse(call, 400, NULL, "service_id \"%s\" is not that of the instance", id);
    *ret = TAKE(offering);
    return 0;
}

int offers_find_plan(Call *call, const json_t *offering, const json_t **ret)
{
    const char *id = json_text_at(call->body, "plan_id");
    const json_t *plan = json_find(json_at(offering, "spec.plans"), "id", id);
    if (!plan)
        return call_refuse(call, 400, NULL, "plan_id \"%s\" is not a plan of %s", id,
                           json_text_at(offering, "spec.name"));
    *ret = plan;
    return 0;
}

int offers_check_version(Call *call, const json_t *offering)
{
    const char *asked = json_text_at(call->body, "maintenance_info.version");
    MaintenanceVersion offered = offers_version(json_text_at(offering, "spec.image"));
    if (!*asked || streq(asked, offered.text))
        return 0;
    return call_refuse(call, 422, "MaintenanceInfoConflict",
                       "maintenance_info.version is \"%s\", but the catalog now has \"%s\"", asked,
                       offered.text);
}

int offers_check_templates(Call *call, const json_t *offering, const json_t *parameters)
{
    AUTO(json_t) *bundle = bundle_of(call->api, offering);
    bool allowed = !bundle || json_bool_at(bundle, "spec.allowTemplates");
    if (parameters_check_for_ansible(parameters, allowed, &call->error) < 0)
        return call_refuse(call, 400, NULL, "%s", call->error.message);
    return 0;
}
