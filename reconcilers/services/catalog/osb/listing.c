#include "reconcilers/services/catalog/osb/listing.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "controller/runtime/names.h"
#include "reconcilers/services/catalog/definition.h"
#include "reconcilers/services/catalog/plan.h"
#include "reconcilers/services/catalog/schema/schema.h"

#define NAME_HASH_LENGTH 8

static json_t *flag_at(const json_t *source, const char *key)
{
    return json_is_boolean(json_at(source, key)) ? json_boolean(json_bool_at(source, key)) : NULL;
}

/* What a service and a plan have in common. */
static int describe(json_t *entry, const json_t *source, Error *error)
{
    if (!*json_text_at(source, "id") || !*json_text_at(source, "name"))
        return fail(error, ERROR_INVALID, "it needs an id and a name");
    json_put_text(entry, "id", json_text_at(source, "id"));
    json_put_text(entry, "name", json_text_at(source, "name"));
    json_put_text(entry, "description", json_text_at(source, "description"));
    json_put(entry, "bindable", flag_at(source, "bindable"));
    if (json_object_size(json_at(source, "metadata")) > 0)
        json_put(entry, "metadata", storable_copy(json_at(source, "metadata")));
    return 0;
}

/* OpenShift's brokers give groups and display types in a form definition beside the schema. */
static void add_fields(json_t *form, json_t *schema, const json_t *definition, const char *group)
{
    JSON_EACH(item, definition) {
        const char *name = text_or(json_text(item), json_text_at(item, "key"));
        json_t *property = json_object_get(json_at(schema, "properties"), name);
        add_fields(form, schema, json_at(item, "items"), json_text_at(item, "title"));
        if (!property || json_find(form, "name", name))
            continue;

        json_t *field = json_pack("{ss}", "name", name);
        if (streq(json_text_at(item, "type"), "password"))
            json_put_text(property, "format", "password");
        json_put_text(field, "group", group);
        json_put_text(field, "displayType",
                      streq(json_text_at(property, "format"), "password")
                          ? "password"
                          : json_text_at(item, "type"));
        json_array_append_new(form, field);
    }
}

static json_t *form_of(json_t *schema, const json_t *definition)
{
    AUTO(json_t) *names = json_array();
    JSON_EACH_MEMBER(name, property, json_at(schema, "properties"))
        json_array_append_new(names, json_string(name));

    AUTO(json_t) *form = json_array();
    add_fields(form, schema, definition, "");
    add_fields(form, schema, names, "");
    return json_array_size(form) > 0 ? TAKE(form) : NULL;
}

static int add_schema(json_t *plan, const json_t *source, PlanSchema which, Error *error)
{
    static const char *const places[] = {"service_instance.create", "service_instance.update",
                                         "service_binding.create"};
    const json_t *given = json_at(json_at(json_at(source, "schemas"), places[which]), "parameters");
    const json_t *extras = json_at(json_at(source, "metadata.schemas"), places[which]);
    if (!given || json_is_null(given))
        return 0;
    if (schema_check(given, error) < 0)
        return -1;

    json_t *schema = storable_copy(given);
    AUTO(char) *schema_path = format("schemas.%s", plan_schema_key(which));
    AUTO(char) *form_path = format("forms.%s", plan_schema_key(which));
    json_put(plan, schema_path, schema);
    json_put(plan, form_path, form_of(schema, json_at(extras, "openshift_form_definition")));
    return 0;
}

static int add_plan(json_t *plans, const json_t *service, const json_t *source, Faults *faults,
                    Error *error)
{
    AUTO(json_t) *plan = json_object();
    if (describe(plan, source, error) < 0)
        return -1;
    if (json_find(plans, "id", json_text_at(plan, "id")) ||
        json_find(plans, "name", json_text_at(plan, "name")))
        return fail(error, ERROR_INVALID, "an earlier plan has the same id or name");

    json_put(plan, "free", flag_at(source, "free") ?: json_true());
    json_put(plan, "updatesToAny",
             flag_at(source, "plan_updateable") ?: flag_at(service, "plan_updateable"));
    json_put(plan, "bindingRotatable", flag_at(source, "binding_rotatable"));
    json_put_text(plan, "maintenanceInfo.version",
                  json_text_at(source, "maintenance_info.version"));
    json_put_text(plan, "maintenanceInfo.description",
                  json_text_at(source, "maintenance_info.description"));
    double seconds = json_number_value(json_at(source, "maximum_polling_duration"));
    if (seconds >= 1 && seconds <= INT32_MAX)
        json_put(plan, "maximumPollingDuration", json_integer((json_int_t)seconds));

    for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++)
        if (add_schema(plan, source, which, error) < 0)
            faults_add(faults, "service %s, plan %s, %s schema: %s; the broker alone checks these",
                       json_text_at(service, "name"), json_text_at(plan, "name"),
                       plan_schema_key(which), error->message);
    json_array_append(plans, plan);
    return 0;
}

/* Its name, or else its place in the list, counted from 1. */
static char *label_for(const json_t *list, size_t index)
{
    const char *name = json_text_at(json_array_get(list, index), "name");
    return *name ? format("%.100s", name) : format("number %zu", index + 1);
}

static int add_plans(json_t *spec, const json_t *service, Faults *faults, Error *error)
{
    const json_t *sources = json_at(service, "plans");
    if (json_array_size(sources) > PLANS_MAX)
        return fail(error, ERROR_INVALID, "it has more than %d plans", PLANS_MAX);

    json_t *plans = json_array();
    json_put(spec, "plans", plans);
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (add_plan(plans, service, json_array_get(sources, i), faults, error) < 0) {
            AUTO(char) *label = label_for(sources, i);
            faults_add(faults, "service %s, plan %s: %s; the plan is left out",
                       json_text_at(service, "name"), label, error->message);
        }
    return json_array_size(plans) > 0 ? 0 : fail(error, ERROR_INVALID, "it has no usable plan");
}

/* The hash is of the id, since a new service may take the name of one that is still in use. */
static char *name_for(const char *broker, const json_t *service)
{
    AUTO(char) *readable = format("%s/%s", broker, json_text_at(service, "name"));
    AUTO(char) *slug = name_slug(readable, DNS_LABEL_MAX - NAME_HASH_LENGTH - 1);
    AUTO(char) *identity = format("%s:%s", broker, json_text_at(service, "id"));
    return format("%s-%.*s", slug, NAME_HASH_LENGTH, digest_of(DIGEST_SHA256, identity).hex);
}

static json_t *tags_of(const json_t *service)
{
    AUTO(json_t) *tags = json_array();
    JSON_EACH(tag, json_at(service, "tags"))
        if (json_is_string(tag))
            json_array_append(tags, tag);
    return json_array_size(tags) > 0 ? TAKE(tags) : NULL;
}

static int add_service(json_t *offerings, const json_t *service, const char *broker, Faults *faults,
                       Error *error)
{
    AUTO(json_t) *spec = json_pack("{s{ss}}", "brokerRef", "name", broker);
    if (describe(spec, service, error) < 0)
        return -1;
    if (json_find(offerings, "spec.id", json_text_at(spec, "id")))
        return fail(error, ERROR_INVALID, "an earlier service has the same id");

    json_put(spec, "bindable", json_boolean(json_bool_at(service, "bindable")));
    json_put(spec, "tags", tags_of(service));
    json_put(spec, "instancesRetrievable", flag_at(service, "instances_retrievable"));
    json_put(spec, "bindingsRetrievable", flag_at(service, "bindings_retrievable"));
    if (add_plans(spec, service, faults, error) < 0)
        return -1;
    if (json_dumpb(spec, NULL, 0, JSON_COMPACT) > OFFERING_SIZE_MAX)
        return fail(error, ERROR_INVALID, "it is larger than %zu KiB", OFFERING_SIZE_MAX / KIB);

    AUTO(char) *name = name_for(broker, service);
    json_t *offering = object_make((Ref){&SERVICE_OFFERING, NULL, name});
    set_label(offering, MANAGED_BY_LABEL, MANAGED_BY);
    json_put(offering, "spec", TAKE(spec));
    json_array_append_new(offerings, offering);
    return 0;
}

int listing_to_offerings(const json_t *catalog, const char *broker, Faults *faults, json_t **ret,
                         Error *error)
{
    const json_t *services = json_at(catalog, "services");
    if (!json_is_array(services))
        return fail(error, ERROR_INVALID,
                    "the catalog is not a JSON object with a list `services`");
    if (json_array_size(services) > BROKER_OFFERINGS_MAX)
        return fail(error, ERROR_INVALID, "the catalog has more than %d services",
                    BROKER_OFFERINGS_MAX);

    Error fault;
    *ret = json_array();
    for (size_t i = 0; i < json_array_size(services); i++)
        if (add_service(*ret, json_array_get(services, i), broker, faults, &fault) < 0) {
            AUTO(char) *label = label_for(services, i);
            faults_add(faults, "service %s: %s; the service is left out", label, fault.message);
        }
    return 0;
}
