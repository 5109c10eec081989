#include "reconcilers/osm/instance/driver.h"

#include "base/text.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/ns_pending.h"
#include "reconcilers/osm/instance/ns_status.h"

#define TYPE_MAX 32

static const char *stored(const NsJob *job, const char *path)
{
    return json_text_at(job->status->draft, path);
}

Stage ns_job_stage(const Status *status)
{
    if (operation_in(status->draft).running && *json_text_at(status->draft, "osmOperationId"))
        return STAGE_STARTED;
    return json_at(status->draft, "request") ? STAGE_IN_DOUBT : STAGE_UNSENT;
}

static Stage stage(const void *data)
{
    const NsJob *job = data;
    return ns_job_stage(job->status);
}

static void intend(void *data)
{
    const NsJob *job = data;
    json_t *draft = job->status->draft;
    json_put(draft, "osmOperationId", NULL);
    json_put(draft, "refusal", NULL);
    json_put(draft, "request", ns_pending_new(job->step, job->facts));
    json_put_text(draft, "request.inputs", text_or(job->inputs, ""));
}

static void retract(void *data)
{
    const NsJob *job = data;
    ns_status_resolve(job->status);
}

static void started(void *data, const Report *report)
{
    const NsJob *job = data;
    ns_status_resolve(job->status);
    ns_status_hold(job->status, json_text_at(report->handle, "instance"));
    json_put_text(job->status->draft, "osmOperationId", json_text_at(report->handle, "operation"));
}

static const IntentStore STORE = {stage, intend, retract, started};

static int poll_again(const NsJob *job, ReportState state, Report *report)
{
    report->state = state;
    report->again_in = ns_poll_delay(clock_wall() - operation_in(job->status->draft).started_at);
    return 0;
}

static int start(void *data, Report *report)
{
    NsJob *job = data;
    Error *error = job->error;
    if (ns_step_perform(job->step, job->facts, job->nbi, &report->handle, error) == 0) {
        report->reason = job->step->reason;
        report->description = xstrdup(job->step->message);
        return poll_again(job, REPORT_RUNNING, report);
    }

    job->request_failed = true;
    if (ns_is_in_doubt(error)) {
        json_put_text(job->status->draft, "request.sentAt", time_text_micro(clock_wall()).text);
        report->reason = "Unconfirmed";
        report->description = format("looking for the request's effect in OSM: %s", error->message);
        return poll_again(job, REPORT_UNCONFIRMED, report);
    }

    ns_pending_answered(json_at(job->status->draft, "request"));
    if (nbi_refusal_is_final(error)) {
        *report = (Report){REPORT_FAILED, NS_REFUSED, xstrdup(error->message)};
        return 0;
    }
    if (error->code == ERROR_INVALID || error->code == ERROR_NOT_FOUND) {
        report->reason = NS_REFUSED;
        engine_describe_wait(&job->engine, NS_REFUSED, error->message);
    }
    return -1;
}

/* It becomes part of an Event's reason, and a primitive's name is anyone's choice. */
static const char *type_of(const json_t *operation)
{
    const char *type = history_type(operation);
    bool is_word = !type[strspn(type, "abcdefghijklmnopqrstuvwxyz")] && strlen(type) <= TYPE_MAX;
    return is_word ? type : "action";
}

char *ns_job_unconfirmed_text(const char *type)
{
    if (list_contains("instantiate,upgrade,terminate", type))
        return format("the request to %s got no answer and has left no trace in OSM; it may still "
                      "arrive, so it is not repeated",
                      type);
    return format(
        "this release does not know the operation \"%s\", whose request may still reach OSM", type);
}

static int find(void *data, Report *report)
{
    const NsJob *job = data;
    const json_t *request = json_at(job->status->draft, "request");
    const json_t *effect = ns_pending_effect(request, job->facts);
    NsPendingState state = ns_pending_state(request, job->facts, clock_wall());

    if (effect && job->step->owns)
        *report = (Report){REPORT_RUNNING, .type = type_of(effect), .again_in = AT_ONCE,
                           .handle = ns_answer(ns_id(job->facts->instance), ns_id(effect))};
    else if (state == NS_PENDING_AWAITED)
        *report = (Report){REPORT_UNCONFIRMED, .again_in = SECONDS};
    else
        *report =
            (Report){REPORT_ABSENT, .no_effect = state == NS_PENDING_OVER,
                     .description = ns_job_unconfirmed_text(stored(job, "lastOperation.type"))};
    return 0;
}

static int read_instance(const NsJob *job, json_t **ret)
{
    const char *id = stored(job, "instanceId");
    return *id ? ns_get_instance(job->nbi, id, ret, job->error) : 0;
}

static int report_operation(const NsJob *job, const json_t *operation, const json_t *instance,
                            Report *report)
{
    AUTO(char) *text = history_describe(operation, instance);
    if (instance)
        json_put_text(job->status->draft, "nsState", json_text_at(instance, "nsState"));
    if (!history_is_running(operation, clock_wall())) {
        *report = (Report){history_succeeded(operation) ? REPORT_SUCCEEDED : REPORT_FAILED,
                           .description = TAKE(text)};
        return 0;
    }
    if (json_int_at(operation, "queuePosition") > 0)
        engine_describe_wait(&job->engine, "Queued", text);
    else
        engine_describe(&job->engine, "Running", history_progress(operation), text);
    return poll_again(job, REPORT_RUNNING, report);
}

/* An instance that is read after a running action would make that look as if it had not begun. One
 * that is read before an operation's end would not show its effect. */
static int poll_operation(void *data, Report *report)
{
    const NsJob *job = data;
    AUTO(json_t) *operation = NULL;
    AUTO(json_t) *instance = NULL;
    if (read_instance(job, &instance) < 0 ||
        ns_get_operation(job->nbi, stored(job, "osmOperationId"), &operation, job->error) < 0)
        return -1;
    if (!history_is_running(operation, clock_wall())) {
        json_decref(TAKE(instance));
        if (read_instance(job, &instance) < 0)
            return -1;
    }
    if (operation)
        return report_operation(job, operation, instance, report);

    /* A termination removes the instance's records, its own among them. */
    if (!instance && streq(stored(job, "lastOperation.type"), "terminate"))
        *report = (Report){REPORT_SUCCEEDED, .description = xstrdup("terminate completed")};
    else
        *report = (Report){REPORT_UNKNOWN, "Vanished", xstrdup("OSM no longer has the operation")};
    return 0;
}

/* OSM cannot withdraw a request, and Helm works on when its operation is cancelled. */
static int cancel(void *data, Report *report)
{
    const NsJob *job = data;
    if (report->state == REPORT_UNCONFIRMED)
        return 0;
    if (ns_job_stage(job->status) == STAGE_STARTED &&
        ns_cancel(job->nbi, stored(job, "osmOperationId"), job->error) < 0)
        return -1;
    report->state = REPORT_UNKNOWN;
    report->reason = job->engine.stop_reason;
    replace_string(&report->description, xstrdup("stopped; what OSM has begun may go on"));
    return 0;
}

/* ns_pending.h says why only these two may be repeated. */
static const Driver *driver_for(const char *type)
{
    static const Driver repeatable = {RESEND_ALWAYS, NULL, start, find, poll_operation, cancel};
    static const Driver action = {RESEND_NEVER, NULL, start, find, poll_operation, cancel};
    return list_contains("instantiate,terminate", type) ? &repeatable : &action;
}

/* All that the engine needs to know of an earlier run is in status. */
static Engine *engine_for(NsJob *job, const char *type)
{
    job->engine = (Engine){
        job->status,
        job->error,
        driver_for(type),
        job,
        &STORE,
        job,
        &job->memory,
        job->secrets,
        .is_cleanup = job->is_cleanup,
        .decides_anew = true,
        .resend_approved = job->resend_approved,
    };
    return &job->engine;
}

EngineResult ns_job_start(NsJob *job)
{
    const NsStep *step = job->step;
    Operation wanted = {
        .type = ns_step_type(step), .reason = step->reason, .description = step->message};
    return engine_start(engine_for(job, wanted.type), &wanted);
}

EngineResult ns_job_follow(NsJob *job)
{
    return engine_follow(engine_for(job, stored(job, "request.type")));
}

int ns_job_adopt(NsJob *job, const json_t *operation)
{
    AUTO(char) *text = format("%.*s, started in OSM", TYPE_MAX, history_type(operation));
    json_put_text(job->status->draft, "osmOperationId", ns_id(operation));
    return engine_adopt(engine_for(job, ""),
                        &(Operation){.type = type_of(operation), .description = text});
}
