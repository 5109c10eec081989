#include "reconcilers/services/run.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/drivers/bundle/driver.h"
#include "reconcilers/services/identity.h"
#include "reconcilers/services/step.h"

static Flight *take_flight(const Reconcile *r)
{
    const Services *services = r->data;
    return flights_take(services->flights, r->resource, r->key);
}

/* Saves the draft's new operation, which the record has already, and takes its first step. */
static Outcome take_off(Reconcile *r, const RunKind *kind, Record *record, bool untouched)
{
    const json_t *operation = json_at(record->data, "operation");
    json_put(r->status.draft, "failure", NULL);
    kind->show(r, record);
    if (!json_at(operation, "result") && reconcile_save(r) < 0)
        return outcome_retry(r, "CannotStart");

    flight_free(take_flight(r));
    return step_take(r, kind, NEW(Flight, {TAKE(record->data), TAKE(record->secret)}, untouched));
}

static void begin_in_draft(Reconcile *r, const json_t *operation, int64_t generation)
{
    const char *type = json_text_at(operation, "type");
    AUTO(char) *description = format("starting to %s", type);
    operation_begin(&r->status, type, description);

    json_put_text(r->status.draft, "lastOperation.id", json_text_at(operation, "id"));
    json_put(r->status.draft, "lastOperation.generation", json_integer(generation));
}

static Outcome begin(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                     const char *subject, bool first)
{
    Usec lingers = pod_lingers(r);
    if (lingers > 0)
        return outcome_after(outcome_waiting(r, "Stopping", "waiting for the last pod to stop"),
                             lingers);

    int64_t generation = json_int_at(r->object, "metadata.generation");
    json_t *operation = json_pack("{ss ss sI ss ss sb}", "id", random_uuid().text, "type", type,
                                  "generation", (json_int_t)generation, "uid", uid_of(r->object),
                                  "subject", subject, "first", first);
    Action action;
    if (action_of(r->resource, type, &action) && !action_removes(action))
        json_put_text(operation, "givenDigest",
                      record_digest_given(json_at(record->data, subject)).hex);
    step_reset(operation);
    json_put(record->data, "operation", operation);
    if (record_save(r, record) < 0)
        return outcome_from_error(r, "CannotRecord");

    begin_in_draft(r, operation, generation);
    return take_off(r, kind, record, true);
}

Outcome run_apply(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                  json_t *terms)
{
    bool first = !json_at(record->data, "pending");
    json_put(record->data, "pending", terms);
    return begin(r, kind, record, type, "pending", first);
}

Outcome run_remove(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                   const char *member)
{
    return begin(r, kind, record, type, member, false);
}

int run_check_status(Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    const char *state = json_text_at(r->status.draft, "lastOperation.state");
    Action action;
    if (*last.id && !action_of(r->resource, last.type, &action))
        return fail(&r->error, ERROR_INVALID,
                    "status.lastOperation: this release has no operation \"%s\" for a %s",
                    last.type, r->resource->kind);
    if (*state && last.state == OPERATION_NONE)
        return fail(&r->error, ERROR_INVALID,
                    "status.lastOperation: this release has no state \"%s\"", state);
    return 0;
}

bool run_last_removes(const Reconcile *r)
{
    Action action;
    return action_of(r->resource, operation_in(r->status.draft).type, &action) &&
           action_removes(action);
}

bool run_is_on(Reconcile *r)
{
    /* A playbook that is building something gets to finish what is to be left behind. */
    return operation_in(r->status.draft).running &&
           (!run_is_abandoned(r) || (!run_last_removes(r) && pod_is_at_work(r)));
}

bool run_is_ahead(const Reconcile *r, const Record *record)
{
    const char *id = json_text_at(record->data, "operation.id");
    return *id && !streq(id, operation_in(r->status.draft).id);
}

Outcome run_resume(Reconcile *r, const RunKind *kind, Record *record)
{
    if (!is_deleting(r->object) && finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");

    const json_t *operation = json_at(record->data, "operation");
    bool restored = !streq(json_text_at(operation, "uid"), uid_of(r->object));
    begin_in_draft(r, operation,
                   restored ? json_int_at(r->object, "metadata.generation")
                            : json_int_at(operation, "generation"));
    return take_off(r, kind, record, false);
}

Outcome run_advance(Reconcile *r, const RunKind *kind)
{
    AUTO(Flight) *flight = take_flight(r);
    if (flight && !run_is_ahead(r, &flight->record))
        return step_take(r, kind, TAKE(flight));

    AUTO(Record) record = {0};
    if (record_load(r, &record) < 0)
        return outcome_from_error(r, "RecordUnusable");
    if (!record.secret)
        return run_record_lost(r);
    if (run_is_ahead(r, &record))
        return run_resume(r, kind, &record);
    return step_take(r, kind, NEW(Flight, {TAKE(record.data), TAKE(record.secret)}));
}

bool run_stays_failed(const Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    return last.state == OPERATION_FAILED && !status_has_request(&r->status) &&
           last.generation == json_int_at(r->object, "metadata.generation");
}

bool run_is_abandoned(const Reconcile *r)
{
    return is_deleting(r->object) && !json_bool_at(r->spec, "deletionProtection") &&
           streq(json_text_at(r->spec, "deletionPolicy"), "Orphan");
}

bool run_lacks_record(const Reconcile *r, const Record *record)
{
    return !record->secret &&
           (*operation_in(r->status.draft).id || identity_is_inherited(r->object));
}

Outcome run_record_lost(Reconcile *r)
{
    /* Not a stall: a restore brings things back in any order, and a platform that is polling would
     * take a stall for a failure. */
    if (identity_is_inherited(r->object))
        return outcome_after(
            outcome_waiting(r, "WaitingForRecord",
                            "waiting for its record, the Secret record-%s in %s, to be restored; "
                            "if it is a copy, or is to forget what it had, remove the "
                            "annotation " ID_ANNOTATION,
                            finalizer_id(r), manager_namespace(r->manager)),
            recheck_soon(r));

    Outcome stalled =
        outcome_stalled(r, "RecordLost",
                        "its record, the Secret record-%s in %s, is gone; restore that, or "
                        "delete this resource and " TO_ABANDON,
                        finalizer_id(r), manager_namespace(r->manager));
    return outcome_after(stalled, recheck_soon(r));
}
