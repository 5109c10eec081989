/* What bundles, brokers and registries say, and the parameters that are held against it. */

#include "reconcilers/services/binding/entries.h"
#include "reconcilers/services/catalog/definition.h"
#include "reconcilers/services/catalog/osb/listing.h"
#include "reconcilers/services/catalog/registry/login.h"
#include "reconcilers/services/catalog/rules.h"
#include "reconcilers/services/catalog/schema/schema.h"
#include "reconcilers/services/drivers/broker/verdict.h"
#include "reconcilers/services/masking.h"
#include "test/fuzz/fuzz.h"

static void try_plan(const json_t *offering, const json_t *plan, const Part *parameters)
{
    for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++) {
        AUTO(json_t) *values = object_or_empty(parameters);
        if (!ACCEPTS(plan_conform(plan, which, values, &error)))
            continue;
        json_decref(plan_passwords(plan, which, values));
        AUTO(json_t) *update = object_or_empty(parameters + 1);
        if (which == PLAN_CREATE)
            (void)ACCEPTS(plan_conform_update(offering, plan, values, update, &error));
    }
}

/* Kubernetes gives a number below 1e21 back without an exponent, and so as an integer. */
static void require_readable_once_stored(json_t *json)
{
    double number = json_real_value(json), size = number < 0 ? -number : number;
    require(size < 0x1p63 || size >= 1e21);
    const char *key;
    json_t *member;
    json_object_foreach(json, key, member)
        require_readable_once_stored(member);
    JSON_EACH(item, json)
        require_readable_once_stored(item);
}

/* `parts` are a tenant's parameters, those of an update, and the administrator's fixed ones. */
static void try_offering(json_t *offering, const Part *parts)
{
    const char *name = name_of(offering);
    require(*name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")]);
    require(json_array_size(json_at(offering, "spec.plans")) > 0);
    require_readable_once_stored(offering);

    AUTO(json_t) *spec = json_pack("{s[{}]}", "fixedParameters");
    AUTO(json_t) *secrets = json_pack("[o]", object_or_empty(&parts[2]));
    rules_apply(spec, secrets, offering);
    JSON_EACH(plan, json_at(offering, "spec.plans")) {
        AUTO(json_t) *fixed = NULL;
        require(*json_text_at(plan, "id") && *json_text_at(plan, "name"));
        (void)ACCEPTS(
            rules_fixed_values(spec, secrets, offering, plan, PLAN_CREATE, &fixed, &error));
        try_plan(offering, plan, parts);
    }
}

static void fuzz_definition(const Part *parts)
{
    AUTO(Faults) faults = {0};
    AUTO(json_t) *offering = NULL;
    if (ACCEPTS(definition_to_offering(parts[0].bytes.data, parts[0].bytes.size, "bundle", &faults,
                                       &offering, &error)))
        try_offering(offering, parts + 1);
}

static void fuzz_listing(const Part *parts)
{
    AUTO(Faults) faults = {0};
    AUTO(json_t) *offerings = NULL;
    if (ACCEPTS(listing_to_offerings(parts[0].json, "broker", &faults, &offerings, &error)))
        JSON_EACH(offering, offerings)
            try_offering(offering, parts + 1);
}

/* A schema, and a value. */
static void fuzz_schema(const Part *parts)
{
    const json_t *schema = parts[0].json;
    if (!schema || !parts[1].json || !ACCEPTS(schema_check(schema, &error)))
        return;
    AUTO(json_t) *value = json_deep_copy(parts[1].json);
    require(schema_values_equal(value, parts[1].json));
    (void)ACCEPTS(schema_validate(schema, value, &error));
    schema_fill_defaults(schema, value);
    (void)ACCEPTS(schema_validate(schema, value, &error));
}

/* An image's name, a pull secret, and a WWW-Authenticate header. */
static void fuzz_registry(const Part *parts)
{
    AUTO(ImageName) name = {0};
    AUTO(char) *authorization = NULL;
    free(login_challenge_parameter(parts[2].text, "scope"));
    if (!ACCEPTS(image_name_parse(parts[0].text, &name, &error)))
        return;
    AUTO(char) *path = format("/%s/manifests/%s", name.repository, name.reference);
    require(!strpbrk(name.registry, "/@?#% ") && !strpbrk(path, "@?#% ") && !strstr(path, "/."));
    (void)ACCEPTS(login_for_image(parts[1].text, &name, &authorization, &error));
}

/* A broker's reply: its status, and its body. */
static void fuzz_reply(const Part *parts)
{
    int64_t status = 0;
    if (!text_to_int(parts[0].text, 100, 599, &status))
        return;
    OsbReply reply = {(int)status, 0, json_is_object(parts[1].json) ? parts[1].json : NULL,
                      parts[1].bytes.size == 0};
    bool may_succeed = (status >= 200 && status <= 202) || status == 410;
    for (Action action = ACTION_PROVISION; action <= ACTION_UNBIND; action++) {
        require(osb_judge_start(action, &reply, 13) != OSB_DONE || may_succeed);
        require(osb_judge_poll(action, &reply) != OSB_DONE || may_succeed);
    }
    require(osb_judge_fetch(&reply) != OSB_DONE || status == 200);
    free(osb_reply_text(&reply));

    AUTO(json_t) *secrets = json_array();
    secrets_add_credentials(secrets, json_at(reply.body, "credentials"));
    json_decref(redact_evidence(reply.body, secrets));

    AUTO(json_t) *entries = binding_entries(NULL, reply.body);
    const char *key;
    json_t *value;
    json_object_foreach(entries, key, value)
        require(*key && !strchr(key, '/') && !streq(key, ".") && !starts_with(key, ".."));
}

const Parser PARSERS[] = {
    {"definition", fuzz_definition}, {"listing", fuzz_listing}, {"schema", fuzz_schema},
    {"registry", fuzz_registry},     {"reply", fuzz_reply},     {0},
};
