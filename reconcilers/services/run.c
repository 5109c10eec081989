/* The record's `operation` holds:
 *
 *     id, type, generation   as in status
 *     uid                    of the resource, which a restore changes
 *     subject                the member of the record that has its terms
 *     first                  nothing was pending before it
 *     since                  when its job, or the latest attempt at mitigation, began
 *     started, handle        once the back end has started that
 *     mitigating             the job has failed, and what it left is being removed
 *     result                 {succeeded, reason, description, failure}
 */

#include "reconcilers/services/run.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/finalizer.h"
#include "reconcilers/services/flight.h"
#include "reconcilers/services/pod/backend.h"
#include "reconcilers/services/redact.h"
#include "reconcilers/services/services.h"

#define MITIGATION_BACKOFF_MAX (5 * MINUTES)

/* One step of one operation. */
typedef struct {
    Reconcile *r;
    const RunKind *kind;
    Flight *flight;
    json_t *data, *operation; /* of the flight's record */
    Action action;
    json_t *secrets;
    bool keep; /* the flight's record is what is stored, and will be needed again */
} Run;

static void run_done(Run *run)
{
    const Services *services = run->r->data;
    if (run->keep)
        flights_put(services->flights, run->r->resource, run->r->key, TAKE(run->flight));
    flight_free(run->flight);
    json_decref(run->secrets);
}
DEFINE_AUTO_VALUE(Run, run_done)

static int save(Run *run)
{
    run->keep = record_save(run->r, &run->flight->record) == 0;
    return run->keep ? 0 : -1;
}

static bool is_mitigating(const Run *run)
{
    return json_bool_at(run->operation, "mitigating");
}

static json_t *subject_of(const Run *run)
{
    return json_at(run->data, json_text_at(run->operation, "subject"));
}

/* If more was asked for meanwhile, a result must not pass for the answer to that. */
static bool more_is_due(const Run *run)
{
    const Reconcile *r = run->r;
    Operation last = operation_in(r->status.draft);
    bool restored = !streq(json_text_at(run->operation, "uid"), uid_of(r->object));
    return is_deleting(r->object) || status_has_request(&r->status) ||
           last.generation != json_int_at(r->object, "metadata.generation") ||
           (last.state == OPERATION_SUCCEEDED && (restored || run->kind->has_sequel));
}

static Outcome publish(Run *run)
{
    Reconcile *r = run->r;
    const json_t *result = json_at(run->operation, "result");
    const char *reason = json_text_at(result, "reason");
    const char *description = json_text_at(result, "description");
    run->keep = false;

    /* Credentials are known only at the end, and an earlier step may have named one. */
    JSON_EACH(step, json_at(r->status.draft, "lastOperation.timeline")) {
        AUTO(char) *masked = redact(json_text_at(step, "description"), run->secrets);
        json_put(step, "description", json_clean_string(masked, TIMELINE_ENTRY_MAX));
    }
    operation_finish(&r->status,
                     json_bool_at(result, "succeeded") ? OPERATION_SUCCEEDED : OPERATION_FAILED,
                     reason, description);
    json_put(r->status.draft, "failure", json_deep_copy(json_at(result, "failure")));
    run->kind->show(r, &run->flight->record);

    if (more_is_due(run))
        return outcome_after(outcome_waiting(r, reason, "%s", description), 0);
    return outcome_of_operation(r);
}

/* The cause of a failure comes first, so that no cut can take it away. */
static char *words_for(const char *type, const Report *report)
{
    if (report->state == JOB_SUCCEEDED)
        return is_empty(report->description) ? format("%s succeeded", type)
                                             : xstrdup(report->description);
    if (is_empty(report->cause) || is_empty(report->description))
        return format("%s failed: %s", type,
                      text_or(report->cause, text_or(report->description, "no reason was given")));
    return format("%s failed: %s (last step: %s)", type, report->cause, report->description);
}

static void note_result(Run *run, const Report *report)
{
    bool succeeded = report->state == JOB_SUCCEEDED;
    AUTO(char) *words = words_for(json_text_at(run->operation, "type"), report);
    AUTO(char) *masked = redact(words, run->secrets);
    json_t *result = json_pack("{sb ss so}", "succeeded", succeeded, "reason",
                               text_or(report->reason, succeeded ? "Completed" : "Failed"),
                               "description", json_clean_string(masked, DESCRIPTION_MAX));
    if (!succeeded && json_object_size(report->evidence) > 0)
        json_put(result, "failure", redact_evidence(report->evidence, run->secrets));
    json_put(run->operation, "result", result);
}

/* What may come with any report. A binding's credentials may be handed out only once. */
static void note_gifts(Run *run, const Report *report)
{
    secrets_add_credentials(run->secrets, report->credentials);
    if (action_removes(run->action) || is_mitigating(run))
        return;

    json_t *terms = subject_of(run);
    if (report->credentials)
        json_put(terms, "credentials", json_incref(report->credentials));
    if (report->revision)
        json_put_text(terms, "revision", report->revision);
    if (report->renew_at)
        json_put_text(terms, "renewAt", time_text(report->renew_at).text);

    /* It will be shown as a link. */
    const char *url = text_or(report->dashboard_url, "");
    AUTO(char) *masked = redact(url, run->secrets);
    if (starts_with(url, "https://") || starts_with(url, "http://"))
        json_put(run->data, "dashboardURL", json_clean_string(masked, 2 * DESCRIPTION_MAX));
}

static void move_terms(Run *run, const Report *report)
{
    Record *record = &run->flight->record;
    if (report->state == JOB_FAILED) {
        if (report->no_effect && json_bool_at(run->operation, "first"))
            json_put(run->data, "pending", NULL);
    } else if (action_removes(run->action)) {
        json_put(run->data, json_text_at(run->operation, "subject"), NULL);
        if (run->action == ACTION_DEPROVISION)
            json_put(run->data, "pending", NULL);
    } else {
        if (run->action == ACTION_BIND)
            record_move(record, "applied", "retired");
        record_move(record, "pending", "applied");
    }
}

static void reset_job(json_t *operation)
{
    json_put(operation, "started", NULL);
    json_put(operation, "handle", NULL);
    json_put_text(operation, "since", time_text(clock_wall()).text);
}

/* Arranges the next attempt to remove what a failed job has left. */
static Outcome mitigate(Run *run, const Report *report)
{
    Reconcile *r = run->r;
    bool again = is_mitigating(run);
    json_put(run->operation, "mitigating", json_true());
    reset_job(run->operation);
    if (save(run) < 0)
        return outcome_retry(r, "CannotRecord");

    AUTO(char) *setback = words_for("the last attempt", report);
    AUTO(char) *text = format("%.500s; removing what is left%s%.300s; " TO_ABANDON,
                              json_text_at(run->operation, "result.description"), again ? "; " : "",
                              again ? setback : "");
    AUTO(char) *masked = redact(text, run->secrets);
    operation_describe(&r->status, "OrphanMitigation", NO_PROGRESS, masked);

    Usec backoff = MIN(SECONDS << MIN(run->flight->setbacks, 10), MITIGATION_BACKOFF_MAX);
    Usec pause = MAX(backoff, report->hold_off);
    run->flight->setbacks++;
    run->flight->not_before = clock_now() + pause;
    return outcome_after(outcome_of_operation(r), pause);
}

static bool calls_for_mitigation(const Run *run, const Report *report)
{
    if (report->state != JOB_FAILED || !report->orphaned || run->action == ACTION_UPDATE)
        return false;
    /* Under an id that a user chose there may be something that was there before us. */
    return action_removes(run->action) || !json_bool_at(subject_of(run), "adopted");
}

static Outcome conclude(Run *run, const Report *report)
{
    Reconcile *r = run->r;
    if (is_mitigating(run) && report->state == JOB_FAILED)
        return mitigate(run, report);

    run->keep = false;
    note_gifts(run, report);
    if (is_mitigating(run) && !action_removes(run->action)) {
        json_put(run->data, "pending", NULL);
    } else {
        if (run->kind->ended(r, &run->flight->record, run->action, report) < 0)
            return outcome_retry(r, "CannotRecord");
        note_result(run, report);
        if (calls_for_mitigation(run, report))
            return mitigate(run, report);
        move_terms(run, report);
    }
    json_put(run->operation, "mitigating", NULL);
    return save(run) < 0 ? outcome_retry(r, "CannotRecord") : publish(run);
}

static void describe(Run *run, const char *reason, const char *text)
{
    AUTO(char) *masked = redact(text, run->secrets);
    if (*masked && !is_mitigating(run))
        operation_describe(&run->r->status, reason, progress_in(masked), masked);
}

static Outcome schedule(Run *run, Outcome outcome, const Report *report)
{
    if (report->hold_off > 0) {
        run->flight->not_before = clock_now() + report->hold_off;
        return outcome_after(outcome, report->hold_off);
    }
    return report->again_in > 0 ? outcome_after(outcome, report->again_in) : outcome;
}

static Outcome carry_on(Run *run, const Report *report)
{
    Reconcile *r = run->r;
    if (!json_bool_at(run->operation, "started")) {
        note_gifts(run, report);
        json_put(run->operation, "started", json_true());
        json_put(run->operation, "handle", json_incref(report->handle));
        if (save(run) < 0)
            return outcome_retry(r, "CannotRecord");
        run->kind->show(r, &run->flight->record);
    }
    describe(run, text_or(report->reason, "Running"), text_or(report->description, ""));
    return schedule(run, outcome_of_operation(r), report);
}

static Outcome hold_up(Run *run, const Report *report)
{
    Reconcile *r = run->r;
    AUTO(char) *masked = redact(r->error.message, run->secrets);
    error_set(&r->error, r->error.code, "%s%s", masked,
              is_deleting(r->object) || is_mitigating(run) ? "; " TO_ABANDON : "");

    const char *reason = text_or(report->reason, "Retrying");
    Outcome outcome = report->hold_off > 0 ? outcome_waiting(r, reason, "%s", r->error.message)
                                           : outcome_retry(r, reason);
    return schedule(run, outcome, report);
}

static Job job_of(const Run *run, const json_t *instance)
{
    bool of_binding = run->r->resource == &SERVICE_BINDING;
    Action removal = of_binding ? ACTION_UNBIND : ACTION_DEPROVISION;
    Job job = {
        .id = json_text_at(run->operation, "id"),
        .action = is_mitigating(run) ? removal : run->action,
        .instance = instance,
        .previous = run->action == ACTION_UPDATE ? json_at(run->data, "applied") : NULL,
        .binding = of_binding ? subject_of(run) : NULL,
        .handle = json_at(run->operation, "handle"),
        .mitigating = is_mitigating(run),
        .repeated = !run->flight->untouched,
    };
    (void)time_parse(json_text_at(run->operation, "since"), &job.started_at);
    return job;
}

static Outcome call_backend(Run *run)
{
    Reconcile *r = run->r;
    AUTO(json_t) *instance =
        json_incref(json_at(run->data, "instance"))
            ?: record_instance_terms(&run->flight->record, json_text_at(run->operation, "subject"));
    const Backend *backend = backend_of(instance);
    Job job = job_of(run, instance);

    AUTO(Report) report = {0};
    int result = json_bool_at(run->operation, "started") ? backend->poll(r, &job, &report)
                                                         : backend->start(r, &job, &report);
    if (result == 0 && report.state == JOB_NO_NEWS)
        return schedule(run, outcome_unchanged(), &report);
    run->flight->untouched = false;

    bool has_ended = report.state == JOB_SUCCEEDED || report.state == JOB_FAILED;
    JSON_EACH(step, report.steps)
        describe(run, "Running", json_text(step));
    if (result < 0 || (has_ended && backend->collect(r, &job, &report) < 0))
        return hold_up(run, &report);
    if (report.state == JOB_NO_NEWS)
        return schedule(run, outcome_unchanged(), &report);
    return report.state == JOB_RUNNING ? carry_on(run, &report) : conclude(run, &report);
}

static Outcome fly(Reconcile *r, const RunKind *kind, Flight *owned)
{
    json_t *data = owned->record.data, *operation = json_at(data, "operation");
    AUTO(Run) run = {r,
                     kind,
                     owned,
                     data,
                     operation,
                     action_of(json_text_at(operation, "type")),
                     record_secrets(&owned->record),
                     .keep = true};

    if (json_at(operation, "result") && !is_mitigating(&run))
        return publish(&run);

    /* A backup cannot tell whether a job that it shows as begun was started afterwards. */
    if (!streq(json_text_at(operation, "uid"), uid_of(r->object)) &&
        !json_bool_at(operation, "started") && !is_mitigating(&run)) {
        AUTO(Report) unknown = {JOB_FAILED, "Restored",
                                .cause = xstrdup("it was restored from a backup made as this "
                                                 "began, so how it ended is not known")};
        return conclude(&run, &unknown);
    }

    Usec early = owned->not_before - clock_now();
    return early > 0 ? outcome_after(outcome_unchanged(), early) : call_backend(&run);
}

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
    return fly(r, kind, NEW(Flight, {TAKE(record->data), TAKE(record->secret)}, untouched));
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
    reset_job(operation);
    json_put(record->data, "operation", operation);
    if (record_save(r, record) < 0)
        return outcome_retry(r, "CannotRecord");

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

bool run_is_on(Reconcile *r)
{
    /* A playbook that is building something gets to finish what is to be left behind. */
    Operation operation = operation_in(r->status.draft);
    return operation.running && (!run_is_abandoned(r) ||
                                 (!action_removes(action_of(operation.type)) && pod_is_at_work(r)));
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
        return fly(r, kind, TAKE(flight));

    AUTO(Record) record = {0};
    if (record_load(r, &record) < 0)
        return outcome_from_error(r, "RecordUnusable");
    if (!record.secret)
        return run_record_lost(r);
    if (run_is_ahead(r, &record))
        return run_resume(r, kind, &record);
    return fly(r, kind, NEW(Flight, {TAKE(record.data), TAKE(record.secret)}));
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

Outcome run_record_lost(Reconcile *r)
{
    Outcome stalled =
        outcome_stalled(r, "RecordLost",
                        "its record, the Secret record-%s in %s, is gone; restore that, or "
                        "delete this resource and " TO_ABANDON,
                        finalizer_id(r), manager_namespace(r->manager));
    return outcome_after(stalled, recheck_soon(r));
}
