#include "reconcilers/services/catalog/source.h"

#include "base/text.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/catalog/rules.h"
#include "reconcilers/services/catalog/schema/schema.h"

static void sources_free(void *sources)
{
    json_decref(((Sources *)sources)->fetched);
    free(sources);
}

void source_control(const Services *services, ControllerSpec spec)
{
    spec.data = NEW(Sources, services, MUTEX_INIT, json_object());
    spec.forget = sources_forget;
    manager_on_exit(services->manager, sources_free, spec.data);
    manager_control(services->manager, &spec);
}

void sources_forget(void *sources, const char *key)
{
    Sources *all = sources;
    LOCKED(&all->mutex);
    json_object_del(all->fetched, key);
}

static char *fetch_version(const Reconcile *r)
{
    AUTO(char) *version = spec_version_of(r->object);
    return format("%s/%s", version, annotation_of(r->object, RECONCILE_AT_ANNOTATION));
}

static Usec interval_of(const Reconcile *r)
{
    Usec interval = 0;
    return duration_parse(json_text_at(r->spec, "interval"), &interval) ? interval : 10 * MINUTES;
}

json_t *source_recall(Reconcile *r)
{
    Sources *sources = r->data;
    AUTO(char) *version = fetch_version(r);
    LOCKED(&sources->mutex);
    json_t *entry = json_object_get(sources->fetched, r->key);
    if (streq(json_text_at(entry, "version"), version) && clock_now() < json_int_at(entry, "due"))
        return json_loads(json_text_at(entry, "text"), JSON_ALLOW_NUL, NULL);
    json_object_set_new(entry, "due", json_integer(0));
    return NULL;
}

json_t *source_recall_stale(Reconcile *r)
{
    Sources *sources = r->data;
    LOCKED(&sources->mutex);
    const json_t *entry = json_object_get(sources->fetched, r->key);
    return json_loads(json_text_at(entry, "text"), JSON_ALLOW_NUL, NULL);
}

void source_remember(Reconcile *r, const json_t *fetched, bool succeeded)
{
    json_int_t due = succeeded ? clock_now() + interval_of(r) : 0;
    Sources *sources = r->data;
    AUTO(char) *version = fetch_version(r);
    AUTO(char) *text = json_dumps(fetched, JSON_COMPACT);
    LOCKED(&sources->mutex);
    json_object_set_new(sources->fetched, r->key,
                        json_pack("{ss sI ss}", "version", version, "due", due, "text", text));
}

Outcome source_schedule(Reconcile *r, Outcome outcome)
{
    Sources *sources = r->data;
    LOCKED(&sources->mutex);
    Usec due = json_int_at(json_object_get(sources->fetched, r->key), "due");
    if (json_at(r->spec, "fixedParameters") || (!due && outcome.kind != OUTCOME_DONE))
        outcome = outcome_after(outcome, MIN(interval_of(r), SOURCE_SECRET_RECHECK));
    return due ? outcome_after(outcome, due - clock_now()) : outcome;
}

static char *source_in(Span offering)
{
    AUTO(char) *bundle = scan_string(scan_path(offering, "spec.bundleRef.name"));
    AUTO(char) *broker = scan_string(scan_path(offering, "spec.brokerRef.name"));
    return format("%s/%s", (*broker ? &SERVICE_BROKER : &SERVICE_BUNDLE)->kind,
                  text_or(broker, bundle));
}

const Index BY_SOURCE = {"source", source_in};

json_t *source_offerings(Reconcile *r)
{
    AUTO(char) *source = format("%s/%s", r->resource->kind, r->name);
    return reconcile_select(r, &SERVICE_OFFERING, &BY_SOURCE, source);
}

Ref source_of(const json_t *offering)
{
    if (json_at(offering, "spec.brokerRef"))
        return (Ref){&SERVICE_BROKER, NULL, json_text_at(offering, "spec.brokerRef.name")};
    return (Ref){&SERVICE_BUNDLE, NULL, json_text_at(offering, "spec.bundleRef.name")};
}

bool source_is_reflected(const json_t *source, const json_t *offering)
{
    AUTO(char) *version = spec_version_of(source);
    return streq(annotation_of(offering, SOURCE_VERSION_ANNOTATION), version);
}

int source_secret(Kube *kube, const json_t *reference, json_t **ret, Error *error)
{
    return secret_read(kube, json_text_at(reference, "namespace"), json_text_at(reference, "name"),
                       ret, error);
}

int source_fixed_secrets(Kube *kube, const json_t *spec, json_t **ret, Error *error)
{
    AUTO(json_t) *secrets = json_array();
    JSON_EACH(rule, json_at(spec, "fixedParameters")) {
        json_t *data = NULL;
        if (source_secret(kube, json_at(rule, "secretRef"), &data, error) < 0)
            return fail_within(error, "the fixed parameters");
        json_array_append_new(secrets, data);
    }
    *ret = TAKE(secrets);
    return 0;
}

/* The offering's own reconciler drops these once no instance is left on them. */
static void keep_removed_plans(json_t *wanted, const json_t *stored)
{
    json_t *plans = json_at(wanted, "spec.plans");
    JSON_EACH(plan, json_at(stored, "spec.plans"))
        if (!json_find(plans, "id", json_text_at(plan, "id"))) {
            json_t *kept = json_deep_copy(plan);
            json_put(kept, "removed", json_true());
            json_array_append_new(plans, kept);
        }
}

/* Instances go on naming a plan as it was called when they chose it. */
static void keep_former_names(json_t *wanted, const json_t *stored)
{
    JSON_EACH(plan, json_at(wanted, "spec.plans")) {
        const json_t *old =
            json_find(json_at(stored, "spec.plans"), "id", json_text_at(plan, "id"));
        AUTO(json_t) *names = json_deep_copy(json_at(old, "formerNames")) ?: json_array();
        if (old && !json_equal(json_at(old, "name"), json_at(plan, "name")) &&
            !json_contains(names, json_text_at(old, "name")))
            json_array_append(names, json_at(old, "name"));
        if (json_array_size(names) > 0)
            json_put(plan, "formerNames", TAKE(names));
    }
}

/* `stored` may be NULL. It keeps its name, even if the catalog has renamed the service. */
static int store(Reconcile *r, json_t *wanted, json_t *stored)
{
    keep_former_names(wanted, stored);
    keep_removed_plans(wanted, stored);
    if (source_is_reflected(r->object, stored) &&
        schema_values_equal(json_at(stored, "spec"), json_at(wanted, "spec")))
        return 0;

    AUTO(char) *version = spec_version_of(r->object);
    set_annotation(stored ?: wanted, SOURCE_VERSION_ANNOTATION, version);
    if (!stored)
        return kube_ensure(r->kube, &SERVICE_OFFERING, wanted, &r->error);
    json_put(stored, "spec", json_incref(json_at(wanted, "spec")));
    return kube_update(r->kube, &SERVICE_OFFERING, stored, NULL, &r->error);
}

static int store_all(Reconcile *r, const json_t *offerings)
{
    AUTO(json_t) *existing = source_offerings(r);

    JSON_EACH(stored, existing) {
        if (json_bool_at(stored, "spec.removed") ||
            json_find(offerings, "spec.id", json_text_at(stored, "spec.id")))
            continue;
        json_put(stored, "spec.removed", json_true());
        if (kube_update(r->kube, &SERVICE_OFFERING, stored, NULL, &r->error) < 0)
            return fail_within(&r->error, "ServiceOffering %s", name_of(stored));
    }
    JSON_EACH(wanted, offerings)
        if (store(r, wanted, json_find(existing, "spec.id", json_text_at(wanted, "spec.id"))) < 0)
            return fail_within(&r->error, "offering %s", json_text_at(wanted, "spec.name"));
    return 0;
}

/* A value of the wrong type is the administrator's to mend, so it shows here and not to tenants. */
static int check_fixed_values(Reconcile *r, const json_t *secrets, const json_t *offering)
{
    JSON_EACH(plan, json_at(offering, "spec.plans"))
        for (PlanSchema which = PLAN_CREATE; which <= PLAN_BIND; which++) {
            AUTO(json_t) *values = NULL;
            if (rules_fixed_values(r->spec, secrets, offering, plan, which, &values, &r->error) < 0)
                return fail_within(&r->error, "plan %s", json_text_at(plan, "name"));
        }
    return 0;
}

Outcome source_publish(Reconcile *r, json_t *offerings, const Faults *faults, const char *summary)
{
    json_put(r->status.draft, "problems", json_incref(faults->shown));
    if (rules_check(r->spec, offerings, &r->error) < 0)
        return outcome_from_error(r, "UnknownPlan");

    AUTO(json_t) *secrets = NULL;
    if (source_fixed_secrets(r->kube, r->spec, &secrets, &r->error) < 0)
        return outcome_from_error(r, "SecretUnusable");
    JSON_EACH(offering, offerings) {
        rules_apply(r->spec, secrets, offering);
        if (check_fixed_values(r, secrets, offering) < 0)
            return outcome_from_error(r, "SecretUnusable");
    }

    if (store_all(r, offerings) < 0)
        return outcome_from_error(r, "CannotPublish");
    if (faults->count == 0)
        return outcome_ready(r, "Published", "%s", summary);
    return outcome_ready(r, "PublishedWithProblems", "%s; %zu in status.problems, such as: %s",
                         summary, faults->count, json_text(json_array_get(faults->shown, 0)));
}
