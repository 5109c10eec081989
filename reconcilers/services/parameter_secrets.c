/* A resolved spec without `parameterSecrets` is from a release that did not follow Secrets. A
 * difference that is there when it is first compared may be of any age, and its author may not
 * expect it to take effect. So it gets `held`, and the change is sent only on request. */

#include "reconcilers/services/parameter_secrets.h"

#include "base/redact.h"
#include "base/text.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/platform.h"

#define POLL_INTERVAL (45 * SECONDS)
#define NAMES_SHOWN_MAX 512

void parameter_check_done(ParameterCheck *check)
{
    json_decref(check->order.resolved);
    free(check->held);
}

/* A platform's Secret is immutable. */
bool parameter_secrets_are_polled(const Reconcile *r)
{
    return json_array_size(json_at(r->spec, "parametersFrom")) > 0 && !platform_owns(r->object);
}

Outcome parameter_secrets_schedule(const Reconcile *r, Outcome outcome)
{
    if (!parameter_secrets_are_polled(r) || is_deleting(r->object) ||
        operation_in(r->status.draft).running)
        return outcome;
    return outcome_after(outcome, MIN(recheck_soon(r), POLL_INTERVAL));
}

/* The parameters that differ and that the spec itself does not give, each with its old value or
 * null. */
static json_t *changes_in_secrets(const Reconcile *r, json_t *before, json_t *given)
{
    json_t *changes = json_copy(before) ?: json_object();
    JSON_EACH_MEMBER(name, value, given)
        if (json_equal(value, json_object_get(before, name)) ||
            json_object_get(json_at(r->spec, "parameters"), name))
            json_object_del(changes, name);
        else if (!json_object_get(before, name))
            json_object_set_new(changes, name, json_null());
    return changes;
}

/* Whether an edit of the spec, such as a new entry in parametersFrom, cannot account for them. */
static bool are_from_old_secrets(const Reconcile *r, const json_t *resolved, const json_t *changes)
{
    if (is_ready(r->object) ||
        operation_in(r->status.draft).generation == json_int_at(r->object, "metadata.generation"))
        return true;
    AUTO(json_t) *old_values = json_array();
    secrets_add(old_values, changes);
    JSON_EACH(value, old_values)
        if (json_contains(json_at(resolved, "secrets"), json_text(value)))
            return true;
    return false;
}

static char *held_names(const Reconcile *r, const Record *record, json_t *given)
{
    const json_t *applied = json_at(record->data, "applied");
    const json_t *latest = json_at(record->data, "pending") ?: applied;
    if (json_at(applied, "parameterSecrets") || !parameter_secrets_are_polled(r) ||
        status_has_request(&r->status))
        return NULL;

    AUTO(json_t) *changes = changes_in_secrets(r, json_at(latest, "given"), given);
    if (json_object_size(changes) == 0 ||
        !(json_bool_at(applied, "held") || are_from_old_secrets(r, latest, changes)))
        return NULL;

    AUTO(Buf) names = buf_make(NAMES_SHOWN_MAX);
    JSON_EACH_MEMBER(name, value, changes)
        buf_add_item(&names, name);
    return buf_steal(&names);
}

static int note_in_record(Reconcile *r, Record *record, const ParameterCheck *check)
{
    json_t *applied = json_at(record->data, "applied");
    json_t *names = json_at(check->order.resolved, "parameterSecrets");
    AUTO(json_t) *before = json_copy(applied);
    bool is_tracked = json_at(applied, "parameterSecrets");

    json_put(applied, "held", check->held ? json_true() : NULL);
    if (!check->held && (is_tracked || json_array_size(names) > 0)) {
        if (!check->changed)
            json_put(applied, "parameterSecrets", json_deep_copy(names));
        else if (!is_tracked)
            json_put(applied, "parameterSecrets", json_array());
    }
    return json_equal(applied, before) ? 0 : record_save(r, record);
}

int parameter_check_make(Reconcile *r, Record *record, ParameterCheck *check)
{
    if (order_gather(r, &check->order) < 0) {
        check->error = r->error;
        return 0;
    }

    json_t *given = json_at(check->order.resolved, "given");
    if (json_at(record->data, "applied")) {
        check->changed = !json_equal(given, json_at(record->data, "applied.given"));
        check->held = check->changed ? held_names(r, record, given) : NULL;
        if (note_in_record(r, record, check) < 0)
            return -1;
        parameter_secrets_show(r, record);
    }

    /* If it is ready, the Secret has been put back since that failure. */
    const char *tried = json_text_at(record->data, "operation.givenDigest");
    check->untried =
        *tried && !check->held &&
        (!streq(tried, record_digest_given(check->order.resolved).hex) || is_ready(r->object));
    return 0;
}

bool parameter_check_blocks(const ParameterCheck *check)
{
    return check->error.code != ERROR_NONE || check->held;
}

Outcome parameter_check_refuse(Reconcile *r, const ParameterCheck *check)
{
    if (check->held)
        return outcome_stalled(r, "ParametersChanged",
                               "spec.parametersFrom: %s changed before lastop followed these "
                               "Secrets; annotate with " RECONCILE_AT_ANNOTATION
                               " to apply that, or put the old value back",
                               check->held);
    r->error = check->error;
    return order_refuse(r, &check->order);
}

void parameter_check_keep_applied(ParameterCheck *check, const Record *record)
{
    json_t *resolved = check->order.resolved;
    json_put(resolved, "given", json_deep_copy(json_at(record->data, "applied.given")));
    json_put(resolved, "secrets", json_deep_copy(json_at(record->data, "applied.secrets")));
    json_put(resolved, "parameterSecrets", NULL);
    json_put(resolved, "held", json_true());
}

void parameter_secrets_show(Reconcile *r, const Record *record)
{
    static const char *const members[] = {"applied", "pending", "retired"};
    AUTO(json_t) *names = json_array();
    for (size_t i = 0; i < COUNT(members); i++)
        JSON_EACH(name, json_at(json_at(record->data, members[i]), "parameterSecrets"))
            if (!json_contains(names, json_text(name)))
                json_array_append(names, name);
    json_put(r->status.draft, "parameterSecrets", json_array_size(names) > 0 ? TAKE(names) : NULL);
}
