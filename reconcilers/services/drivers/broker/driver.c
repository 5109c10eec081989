#include "reconcilers/services/drivers/broker/driver.h"

#include "base/http/throttle.h"
#include "base/text.h"
#include "reconcilers/services/drivers/broker/request.h"
#include "reconcilers/services/drivers/broker/verdict.h"

/* The minor version that brought asynchronous bindings, and GET on a binding. */
#define FETCHES_BINDINGS_SINCE 14

/* One call of the driver. */
typedef struct {
    Job *job;
    Report *report;
    json_t *broker;
    OsbClient client;
    OsbReply reply;
} Call;

static void call_done(Call *call)
{
    osb_reply_done(&call->reply);
    osb_done(&call->client);
    json_decref(call->broker);
}
DEFINE_AUTO_VALUE(Call, call_done)

static json_t *pin(const Choice *choice)
{
    static const char *const kept[] = {"bindingRotatable", "maximumPollingDuration",
                                       "schemas.update"};
    json_t *provider =
        json_pack("{ss sb s{}}", "name", name_of(choice->source), "bindingsRetrievable",
                  json_bool_at(choice->offering, "spec.bindingsRetrievable"), "plan");
    for (size_t i = 0; i < COUNT(kept); i++)
        json_put(json_at(provider, "plan"), kept[i],
                 json_deep_copy(json_at(choice->plan, kept[i])));
    json_put_text(provider, "revision", json_text_at(choice->plan, "maintenanceInfo.version"));
    return provider;
}

static json_t *find_broker(const Job *job)
{
    const char *name = json_text_at(job->instance, "provider.name");
    return reconcile_get(job->r, (Ref){&SERVICE_BROKER, NULL, name});
}

/* Returns 1 once requests may be made, and 0 if it is not yet this resource's turn. */
static int begin(Call *call)
{
    Reconcile *r = call->job->r;
    call->broker = find_broker(call->job);
    if (!call->broker)
        return fail(&r->error, ERROR_NOT_FOUND, "waiting for ServiceBroker %s",
                    json_text_at(call->job->instance, "provider.name"));
    if (!osb_claim(r, json_at(call->broker, "spec")))
        return 0;
    return osb_open(r, json_at(call->broker, "spec"), &call->client) < 0 ? -1 : 1;
}

/* The plan's limit counts only once the broker has accepted the job. */
static Usec time_allowed(const Job *job, const json_t *broker)
{
    Usec allowed = NEVER / 2;
    (void)duration_parse(json_text_at(broker, "spec.timeout"), &allowed);
    int64_t seconds = json_int_at(job->instance, "provider.plan.maximumPollingDuration");
    return job->handle && seconds > 0 && seconds < allowed / SECONDS ? seconds * SECONDS : allowed;
}

static Usec start_time(const Job *job)
{
    return json_int_at(job->handle, "acceptedAt") ?: job->started_at;
}

/* Takes `cause`. */
static int report_failure(Call *call, OsbVerdict verdict, const char *reason, char *cause)
{
    Report *report = call->report;
    Outputs *outputs = &call->job->outputs;
    report->state = REPORT_FAILED;
    report->reason = reason;
    outputs->orphaned = verdict == OSB_ORPHANED;
    /* A conflict may be with what an earlier try made, whose reply was lost. */
    report->no_effect =
        verdict == OSB_REFUSED && (call->job->engine->memory->unsent || call->reply.status != 409);
    outputs->unusable = json_is_false(json_at(call->reply.body, "instance_usable"));
    outputs->unrepeatable = json_is_false(json_at(call->reply.body, "update_repeatable"));
    replace_string(&outputs->cause, cause);
    return 0;
}

static void schedule_poll(Call *call)
{
    Usec since = start_time(call->job);
    call->report->hold_off = osb_poll_delay(clock_wall() - since, call->reply.retry_after);
    call->report->deadline = since + time_allowed(call->job, call->broker);
}

/* For a request that had no reply, or none that says anything of the job. */
static int try_later(Call *call)
{
    Error *error = &call->job->r->error;
    if (error->code == ERROR_CANCELLED)
        return -1;

    Throttle throttle = throttle_of(json_text_at(call->broker, "spec.url"));
    if (throttle.until) {
        call->report->reason = THROTTLED;
        error_set(error, ERROR_FAILED, "%s", throttle.message);
    } else if (call->reply.status) {
        AUTO(char) *text = osb_reply_text(&call->reply);
        error_set(error, ERROR_FAILED, "%s%s", text,
                  call->reply.status == 200 ? ", but not as the broker API says" : "");
    }
    schedule_poll(call);
    return -1;
}

/* Credentials with only an expiry are renewed when a fifth of their time is left. If that has
 * passed already, so would the next ones'. Go writes a time that is not set as the year 1. */
static Usec renewal_time(const json_t *body)
{
    Usec asked = json_time_at(body, "metadata.renew_before", 0);
    Usec expiry = json_time_at(body, "metadata.expires_at", 0), now = clock_wall();
    if (asked > 0)
        return asked;
    return expiry > now ? expiry - (expiry - now) / 5 : 0;
}

static void take_results(Call *call)
{
    const json_t *body = call->reply.body, *credentials = json_at(body, "credentials");
    if (call->job->action == ACTION_BIND && call->reply.status != 202) {
        call->job->outputs.credentials =
            json_is_object(credentials) ? json_deep_copy(credentials) : json_object();
        call->job->outputs.renew_at = renewal_time(body);
    }
    if (!call->job->binding && *json_text_at(body, "dashboard_url"))
        call->job->outputs.dashboard_url = xstrdup(json_text_at(body, "dashboard_url"));

    /* A new plan brings its own version. */
    const json_t *resolved = call->job->instance, *previous = call->job->previous;
    if (previous && !streq(json_text_at(previous, "plan.id"), json_text_at(resolved, "plan.id")))
        call->job->outputs.revision = xstrdup(json_text_at(resolved, "provider.revision"));
}

/* A cluster goes by the UID of kube-system, as is customary. */
static int make_body(Call *call, json_t **ret)
{
    Reconcile *r = call->job->r;
    const char *target = json_text_at(call->job->instance, "namespace");
    AUTO(json_t) *system = NULL;
    AUTO(json_t) *namespace = NULL;
    if (kube_get(r->kube, (Ref){&NAMESPACE, NULL, "kube-system"}, &system, &r->error) < 0 ||
        kube_find(r->kube, (Ref){&NAMESPACE, NULL, target}, &namespace, &r->error) < 0)
        return -1;
    OsbPlace place = {uid_of(system), text_or(uid_of(namespace), target)};
    *ret = osb_start_body(call->job, &place, osb_minor_version(&call->client));
    return 0;
}

static int send_start(Call *call, const json_t *body, bool accepts_incomplete)
{
    AUTO(char) *path = osb_start_path(call->job, accepts_incomplete);
    if (osb_request(&call->client, osb_method(call->job->action), path, body, &call->reply,
                    &call->job->r->error) < 0)
        return -1;
    if (!accepts_incomplete && streq(json_text_at(call->reply.body, "error"), "AsyncRequired"))
        return send_start(call, body, true);
    return 0;
}

/* An asynchronous bind is of no use unless its credentials can be fetched afterwards. */
static bool can_wait(const Call *call)
{
    return !call->job->binding ||
           (osb_minor_version(&call->client) >= FETCHES_BINDINGS_SINCE &&
            (call->job->action == ACTION_UNBIND ||
             json_bool_at(call->job->instance, "provider.bindingsRetrievable")));
}

/* Best effort: the interval does the same later. */
static void ask_for_fresh_catalog(Call *call)
{
    Error ignored;
    AUTO(json_t) *patch = json_object();
    set_annotation(patch, RECONCILE_AT_ANNOTATION, call->job->id);
    (void)!kube_patch(call->job->r->kube, ref_to(&SERVICE_BROKER, call->broker), patch, NULL,
                      &ignored);
}

static int report_bad_start(Call *call, OsbVerdict verdict)
{
    AUTO(char) *text = osb_reply_text(&call->reply);
    if (streq(json_text_at(call->reply.body, "error"), "MaintenanceInfoConflict"))
        ask_for_fresh_catalog(call);
    if (call->reply.status / 100 == 2)
        return report_failure(call, verdict, "MalformedReply",
                              format("%s, but not as the broker API says", text));
    return report_failure(call, verdict, call->reply.status < 500 ? "Refused" : "BrokerError",
                          TAKE(text));
}

static int report_start(Call *call, OsbVerdict verdict)
{
    if (verdict == OSB_AGAIN)
        return try_later(call);
    if (verdict != OSB_DONE && verdict != OSB_RUNNING)
        return report_bad_start(call, verdict);

    Report *report = call->report;
    take_results(call);
    report->state = verdict == OSB_DONE ? REPORT_SUCCEEDED : REPORT_RUNNING;
    if (verdict == OSB_RUNNING) {
        report->description = xstrdup("accepted by the broker");
        report->handle =
            json_pack("{ss sI}", "operation", json_text_at(call->reply.body, "operation"),
                      "acceptedAt", (json_int_t)clock_wall());
        report->hold_off = osb_poll_delay(0, 0);
    }
    return 0;
}

static int start(void *data, Report *report)
{
    Job *job = data;
    Reconcile *r = job->r;
    if (osb_has_nothing_to_send(job)) {
        *report = (Report){REPORT_SUCCEEDED, "NothingSent",
                           xstrdup("no value has changed, so the broker was sent nothing")};
        return 0;
    }

    AUTO(Call) call = {job, report};
    AUTO(json_t) *body = NULL;
    int ready = begin(&call);
    if (ready <= 0)
        return ready;
    if (!action_removes(job->action) && make_body(&call, &body) < 0)
        return -1;

    int version = osb_minor_version(&call.client);
    if (send_start(&call, body, can_wait(&call)) == 0)
        return report_start(&call, osb_judge_start(job->action, &call.reply, version));

    /* ERROR_FAILED is a reply past the limit of size. */
    if (r->error.code != ERROR_NO_REPLY && r->error.code != ERROR_FAILED)
        return try_later(&call);
    return report_failure(&call, osb_judge_start(job->action, NULL, version), "NoReply",
                          xstrdup(r->error.message));
}

static int poll_job(void *data, Report *report)
{
    Job *job = data;
    Reconcile *r = job->r;
    AUTO(Call) call = {job, report};
    int ready = begin(&call);
    if (ready <= 0)
        return ready;

    AUTO(char) *path = osb_poll_path(job);
    if (osb_request(&call.client, "GET", path, NULL, &call.reply, &r->error) < 0)
        return try_later(&call);

    OsbVerdict verdict = osb_judge_poll(job->action, &call.reply);
    const char *said = call.reply.status == 200 ? json_text_at(call.reply.body, "description") : "";
    if (verdict == OSB_AGAIN)
        return try_later(&call);
    if (verdict != OSB_DONE && verdict != OSB_RUNNING)
        return report_failure(&call, verdict, NULL,
                              xstrdup(text_or(said, "the broker says that it failed")));

    report->description = *said ? xstrdup(said) : NULL;
    report->state = verdict == OSB_DONE ? REPORT_SUCCEEDED : REPORT_RUNNING;
    if (verdict == OSB_RUNNING)
        schedule_poll(&call);
    return 0;
}

/* The broker API has no way to stop a job. It calls one that takes too long a failure, and what a
 * failure may have left is removed. */
static int cancel(void *data, Report *report)
{
    Job *job = data;
    report->hold_off = 0;
    if (job->engine->stop_reason && !streq(job->engine->stop_reason, REASON_TIMED_OUT)) {
        report->state = REPORT_UNKNOWN;
        report->reason = job->engine->stop_reason;
        job->outputs.cause = xstrdup("it was cancelled, but a broker cannot be told to stop");
        return 0;
    }
    AUTO(Call) call = {job, report, find_broker(job)};
    return report_failure(&call, osb_judge_failure(job->action), REASON_TIMED_OUT,
                          format("the broker did not finish within %s",
                                 duration_text(time_allowed(job, call.broker)).text));
}

/* The engine applies its deadline only to running jobs, so that of a fetch is applied here. */
static int fetch_later(Call *call)
{
    (void)try_later(call);
    bool is_late = call->report->deadline && clock_wall() >= call->report->deadline;
    return is_late ? cancel(call->job, call->report) : -1;
}

/* An asynchronous bind leaves its credentials to be fetched. */
static int collect(void *data, Report *report)
{
    Job *job = data;
    Reconcile *r = job->r;
    if (job->action != ACTION_BIND || report->state != REPORT_SUCCEEDED || job->outputs.credentials)
        return 0;

    AUTO(Call) call = {job, report};
    int ready = begin(&call);
    if (ready <= 0)
        return ready < 0 ? -1 : fail(&r->error, ERROR_FAILED, "waiting for a turn at the broker");

    AUTO(char) *path = osb_fetch_path(job);
    if (osb_request(&call.client, "GET", path, NULL, &call.reply, &r->error) < 0)
        return fetch_later(&call);

    OsbVerdict verdict = osb_judge_fetch(&call.reply);
    AUTO(char) *text = osb_reply_text(&call.reply);
    if (verdict == OSB_AGAIN)
        return fetch_later(&call);
    if (verdict == OSB_ORPHANED)
        return report_failure(&call, verdict, "CredentialsUnavailable",
                              format("cannot fetch the credentials: %s", text));
    take_results(&call);
    return 0;
}

static int fetch(Job *job, Report *report)
{
    Reconcile *r = job->r;
    if (!json_bool_at(job->instance, "provider.bindingsRetrievable")) {
        report->state = REPORT_SUCCEEDED;
        return 0;
    }
    AUTO(Call) call = {job, report};
    int ready = begin(&call);
    if (ready <= 0)
        return ready;
    report->state = REPORT_SUCCEEDED;
    if (osb_minor_version(&call.client) < FETCHES_BINDINGS_SINCE)
        return 0;

    AUTO(char) *path = osb_fetch_path(job);
    if (osb_request(&call.client, "GET", path, NULL, &call.reply, &r->error) < 0)
        return -1;
    OsbVerdict verdict = osb_judge_fetch(&call.reply);
    AUTO(char) *text = osb_reply_text(&call.reply);
    report->hold_off = call.reply.retry_after;
    if (verdict != OSB_DONE)
        return fail(&r->error, verdict == OSB_AGAIN ? ERROR_FAILED : ERROR_INVALID, "%s", text);

    take_results(&call);
    if (json_object_size(job->outputs.credentials) == 0 &&
        json_object_size(json_at(job->binding, "credentials")) > 0)
        return fail(&r->error, ERROR_INVALID, "the broker's reply has no credentials");
    return 0;
}

const Backend BROKER_BACKEND = {
    "broker",
    {RESEND_ALWAYS, .start = start, .poll = poll_job, .cancel = cancel, .collect = collect},
    pin,
    fetch,
};
