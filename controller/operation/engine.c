#include "controller/operation/engine.h"

#include <assert.h>

#include "base/redact.h"
#include "base/text.h"
#include "controller/operation/gate.h"

#define RETRY_BACKOFF_MAX (5 * MINUTES)

static EngineResult pending(Usec again_in)
{
    return (EngineResult){ENGINE_PENDING, again_in};
}

static EngineResult store_failed(const char *reason)
{
    return (EngineResult){ENGINE_STORE_FAILED, NEVER, reason};
}

static int save_store(const Engine *e)
{
    return e->store->save ? e->store->save(e->store_data) : 0;
}

static void retract(const Engine *e)
{
    if (e->store->retract)
        e->store->retract(e->store_data);
}

const char *engine_stop_reason(const char *reason, Usec deadline)
{
    return reason ?: deadline && clock_wall() >= deadline ? REASON_TIMED_OUT : NULL;
}

void engine_describe(const Engine *e, const char *reason, int progress, const char *text)
{
    AUTO(char) *masked = redact(text, e->secrets);
    if (*masked && !e->is_quiet)
        operation_describe(e->status, reason, progress, masked);
}

void engine_describe_wait(const Engine *e, const char *reason, const char *text)
{
    AUTO(char) *masked = redact(text, e->secrets);
    operation_queue(e->status, reason, masked);
}

void engine_enqueue(Status *status, const char *type)
{
    operation_begin(status, type, "queued");
    operation_queue(status, "Queued", "queued");
}

void engine_end(Status *status, OperationState state, const char *reason, const char *description)
{
    if (operation_in(status->draft).running)
        operation_finish(status, state, reason, description);
}

static void begin(const Engine *e, const Operation *wanted)
{
    json_t *draft = e->status->draft;
    Operation last = operation_in(draft);
    bool goes_on = last.running && !wanted->id && streq(last.type, wanted->type);
    if (!goes_on) {
        AUTO(char) *masked = redact(wanted->description, e->secrets);
        engine_end(e->status, OPERATION_CANCELLED, REASON_SUPERSEDED, "no longer needed");
        operation_begin(e->status, wanted->type, masked);
    }
    if (wanted->id) {
        json_put_text(draft, "lastOperation.id", wanted->id);
        json_put(draft, "lastOperation.generation", json_integer(wanted->generation));
    }
    /* Why the peer turned it away stays in view while it is tried again. */
    if (wanted->reason && operation_in(draft).state != OPERATION_QUEUED)
        engine_describe(e, wanted->reason, NO_PROGRESS, wanted->description);
}

static OperationState end_state(const Report *report)
{
    if (report->state == REPORT_CANCELLED)
        return streq(report->reason, REASON_TIMED_OUT) ? OPERATION_FAILED : OPERATION_CANCELLED;
    return report->state == REPORT_SUCCEEDED ? OPERATION_SUCCEEDED
           : report->state == REPORT_FAILED  ? OPERATION_FAILED
                                             : OPERATION_UNKNOWN;
}

static EngineResult end_operation(const Engine *e, const Report *report)
{
    AUTO(Report) stored = {0};
    if (e->store->result) {
        e->store->result(e->store_data, &stored);
        report = &stored;
    }
    /* Some secrets are known only at the end, and an earlier step may have named one. */
    JSON_EACH(entry, json_at(e->status->draft, "lastOperation.timeline")) {
        AUTO(char) *masked = redact(json_text_at(entry, "description"), e->secrets);
        json_put(entry, "description", json_clean_string(masked, TIMELINE_ENTRY_MAX));
    }
    AUTO(char) *masked = redact(text_or(report->description, ""), e->secrets);
    engine_end(e->status, end_state(report), report->reason, masked);
    return (EngineResult){ENGINE_ENDED};
}

static EngineResult end_job(const Engine *e, Report *report)
{
    if (report->state == REPORT_CANCELLED)
        report->reason = e->stop_reason ?: report->reason;
    report->reason = report->reason ?: report->state == REPORT_SUCCEEDED ? "Completed" : "Failed";

    bool another = false;
    if ((e->store->ended && e->store->ended(e->store_data, report, &another) < 0) ||
        save_store(e) < 0)
        return store_failed("CannotRecord");
    if (!another)
        return e->step ? (EngineResult){ENGINE_ENDED} : end_operation(e, report);

    int retries = e->memory->retries;
    Usec pause = MAX(MIN(SECONDS << MIN(retries, 10), RETRY_BACKOFF_MAX), report->hold_off);
    *e->memory = (EngineMemory){.retries = retries + 1, .not_before = clock_now() + pause};
    return pending(pause);
}

/* The earlier of the operation's deadline and the peer's own for the job, or 0. */
static Usec deadline_of(const Engine *e, const Report *report)
{
    return e->deadline && report->deadline ? MIN(e->deadline, report->deadline)
                                           : e->deadline ?: report->deadline;
}

/* Arranges the next call: when the driver has asked for it, and no later than a deadline. */
static EngineResult schedule(const Engine *e, EngineResult result, const Report *report)
{
    result.holds_off = report->hold_off > 0;
    result.again_in = result.holds_off       ? report->hold_off
                      : report->again_in > 0 ? report->again_in
                                             : NEVER;
    if (deadline_of(e, report) && !e->stop_reason)
        result.again_in = MIN(result.again_in, MAX(deadline_of(e, report) - clock_wall(), 0));
    if (result.holds_off)
        e->memory->not_before = clock_now() + result.again_in;
    return result;
}

static EngineResult driver_failed(const Engine *e, const Report *report)
{
    AUTO(char) *masked = redact(e->error->message, e->secrets);
    error_set(e->error, e->error->code, "%s", masked);
    return schedule(e, (EngineResult){ENGINE_DRIVER_FAILED, .reason = report->reason ?: "Retrying"},
                    report);
}

static int note_started(const Engine *e, const Report *report)
{
    if (e->store->stage(e->store_data) != STAGE_IN_DOUBT || !e->store->started)
        return 0;
    if (report->type) {
        AUTO(char) *description = format("%s, whose request has arrived after all", report->type);
        begin(e, &(Operation){.type = report->type, .description = description});
    }
    e->store->started(e->store_data, report);
    return save_store(e);
}

static EngineResult carry_on(const Engine *e, const Report *report)
{
    if (report->state == REPORT_RUNNING && note_started(e, report) < 0)
        return store_failed("CannotRecord");

    AUTO(char) *text = redact(text_or(report->description, ""), e->secrets);
    if (report->state == REPORT_BLOCKED) {
        status_mark(e->status, HEALTH_RECONCILING, report->reason, text);
    } else if (report->state != REPORT_NO_NEWS) {
        if (report->state != REPORT_ABSENT)
            engine_describe(e, report->reason ?: "Running", progress_in(text), text);
        /* The conditions may still show an error that is over. */
        Operation operation = operation_in(e->status->draft);
        if (operation.running)
            status_mark(e->status, HEALTH_RECONCILING, operation.reason, operation.description);
    }
    return schedule(e, pending(NEVER), report);
}

/* Acts on the last report of a run, and on `result`, which is what the driver's call returned. */
static EngineResult apply_report(const Engine *e, int result, Report *report)
{
    if (result == 0 && report_has_ended(report) && e->driver->collect)
        result = e->driver->collect(e->job, report);
    if (result < 0)
        return driver_failed(e, report);
    return report_has_ended(report) ? end_job(e, report) : carry_on(e, report);
}

static EngineResult end_absent(const Engine *e, Report *report, const char *reason)
{
    report->state = REPORT_UNKNOWN;
    report->reason = reason;
    return end_job(e, report);
}

/* A job that is not found is cancelled each time, since its request may still be on its way. A peer
 * that cannot be asked for the job's state may still take a cancellation. */
static bool is_cancel_due(const Engine *e, int result, const Report *report)
{
    if (result < 0)
        return !e->memory->cancel_sent && e->error->code != ERROR_CANCELLED;
    bool is_under_way = report->state == REPORT_UNCONFIRMED || report->state == REPORT_RUNNING;
    return report->state == REPORT_ABSENT || (is_under_way && !e->memory->cancel_sent);
}

static EngineResult cancel_job(const Engine *e, int result, Report *report)
{
    if (e->memory->unsent) {
        retract(e);
        report->state = REPORT_CANCELLED;
        replace_string(&report->description, xstrdup("stopped before it began"));
        return end_job(e, report);
    }
    if (result == 0 && report->state == REPORT_RUNNING && note_started(e, report) < 0)
        return store_failed("CannotRecord");
    if (e->store->stopping && e->store->stopping(e->store_data, e->stop_reason) &&
        status_save(e->status, e->error) < 0)
        return store_failed("CannotRecord");

    if (e->driver->cancel(e->job, report) < 0)
        return driver_failed(e, report);
    if (report->state == REPORT_ABSENT && e->is_restored)
        return end_absent(e, report, REASON_RESTORED);
    e->memory->cancel_sent = result == 0 && report->state == REPORT_RUNNING;
    return apply_report(e, report_has_ended(report) ? 0 : result, report);
}

static EngineResult apply_or_cancel(Engine *e, int result, Report *report)
{
    e->stop_reason = engine_stop_reason(e->stop_reason, deadline_of(e, report));
    return e->stop_reason && is_cancel_due(e, result, report) ? cancel_job(e, result, report)
                                                              : apply_report(e, result, report);
}

static int prepare(const Engine *e, Report *report)
{
    if (e->driver->prepare)
        return e->driver->prepare(e->job, report);
    report->state = REPORT_READY;
    return 0;
}

static EngineResult send_job(Engine *e, bool is_first)
{
    AUTO(Report) report = {0};
    int result = e->driver->start(e->job, &report);
    if (result < 0 || report.state != REPORT_NO_NEWS)
        e->memory->unsent = false;
    /* Only the first request's failure can prove that none is on its way. */
    if (result < 0 && report.no_effect && is_first) {
        retract(e);
        return driver_failed(e, &report);
    }
    return apply_or_cancel(e, result, &report);
}

static bool is_held(const Engine *e, const Operation *wanted, Usec *ret_delay)
{
    bool has_begun = e->step && operation_in(e->status->draft).state != OPERATION_QUEUED;
    *ret_delay = has_begun ? NEVER : gate_delay(e->status) ?: NEVER;
    AUTO(char) *what = e->step ? xstrdup(e->step) : format("the %s", wanted->type);
    return *ret_delay != NEVER || gate_is_suspended(e->status, what);
}

EngineResult engine_start(Engine *e, const Operation *wanted)
{
    AUTO(Report) report = {0};
    Usec delay = NEVER;
    if (!e->is_cleanup && is_held(e, wanted, &delay))
        return pending(delay);

    int result = prepare(e, &report);
    if (result < 0 || report.state != REPORT_READY)
        return apply_report(e, result, &report);

    /* The intent is saved before anything is sent. Both writes are guarded by a version, so of two
     * leaders, or of a leader and its stale cache, only one gets past this. */
    if (e->store->intend)
        e->store->intend(e->store_data);
    if (save_store(e) < 0)
        return store_failed("CannotRecord");
    if (!e->step)
        begin(e, wanted);
    if (status_save(e->status, e->error) < 0) {
        /* The draft is saved once more, and must not tell of a request that never left. */
        retract(e);
        return store_failed("CannotStart");
    }
    *e->memory = (EngineMemory){.unsent = !e->is_restored};
    if (engine_stop_reason(e->stop_reason, e->deadline))
        return engine_follow(e);
    return e->is_restored ? pending(0) : send_job(e, true);
}

static EngineResult resolve_absence(Engine *e, Report *absence)
{
    if (e->is_restored)
        return end_absent(e, absence, REASON_RESTORED);
    if (e->driver->resend == RESEND_NEVER && !absence->no_effect && !e->resend_approved)
        return end_absent(e, absence, "Unconfirmed");
    if (e->decides_anew)
        return (EngineResult){ENGINE_ABSENT};

    AUTO(Report) report = {0};
    int result = prepare(e, &report);
    if (result < 0 || report.state != REPORT_READY)
        return apply_report(e, result, &report);

    /* The intent may have been retracted by a write that this run has not seen, or that is still on
     * its way. Only one of the two guarded writes can land. */
    if (e->store->retract && status_save(e->status, e->error) < 0)
        return store_failed("CannotRecord");
    return send_job(e, false);
}

static int find(const Engine *e, Report *report)
{
    if (e->driver->find && !e->memory->unsent)
        return e->driver->find(e->job, report);
    *report = (Report){REPORT_ABSENT, .no_effect = e->memory->unsent};
    return 0;
}

EngineResult engine_follow(Engine *e)
{
    AUTO(Report) report = {0};
    Stage stage = e->store->stage(e->store_data);
    assert(stage != STAGE_UNSENT);
    if (stage == STAGE_ENDED)
        return end_operation(e, &report);
    Usec early = e->memory->not_before - clock_now();
    if (early > 0)
        return pending(early);

    e->stop_reason = engine_stop_reason(e->stop_reason, e->deadline);
    int result = stage == STAGE_STARTED ? e->driver->poll(e->job, &report) : find(e, &report);
    if (result == 0 && report.state == REPORT_ABSENT && !e->stop_reason)
        return resolve_absence(e, &report);
    return apply_or_cancel(e, result, &report);
}

int engine_adopt(Engine *e, const Operation *operation)
{
    begin(e, operation);
    return e->store->stage(e->store_data) == STAGE_ENDED ? 0 : status_save(e->status, e->error);
}
