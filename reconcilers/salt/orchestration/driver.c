#include "reconcilers/salt/orchestration/driver.h"

#include "base/random.h"
#include "base/text.h"
#include "reconcilers/salt/client/survey.h"
#include "reconcilers/salt/job/lookup.h"

#define LINK_RECHECK (1 * SECONDS)
/* How long a job that was accepted has to show itself before it is asked after. */
#define FIRST_POLL (10 * SECONDS)
#define FIRST_POLL_WITHOUT_EVENTS (2 * SECONDS)
/* Each poll is itself a runner job. With events, it only has to notice a runner's death. */
#define POLL_WITH_EVENTS (15 * SECONDS)
#define POLL_OFTEN (4 * SECONDS)
#define MISSES_MAX 3
/* How long a job may give no sign on a master that cannot tell whether it lives. */
#define SILENCE_ONCE_STOPPED (30 * SECONDS)
#define SILENCE_IF_NEVER_SEEN (10 * MINUTES)
#define SILENCE_MAX (24 * HOURS)
#define STATE_NAME_QUOTE_MAX 160

/* Why a job has ended without a result. */
typedef struct TerminalReason {
    ReportState state;
    const char *reason, *message;
} TerminalReason;

static const TerminalReason LOST = {
    REPORT_UNKNOWN, "RunnerLost",
    "its runner has ended and left no result; some states may have run"};
static const TerminalReason NOT_FOUND = {
    REPORT_UNKNOWN, "JobNotFound", "it may have been sent, but the master shows no trace of it"};
static const TerminalReason SILENT = {
    REPORT_UNKNOWN, REASON_SILENT,
    "it gives no sign of life, and the master cannot tell if it runs"};
static const TerminalReason WITHDRAWN = {REPORT_CANCELLED, "Cancelled", "stopped before it began"};
static const TerminalReason GIVEN_UP = {REPORT_UNKNOWN, "GivenUp",
                                        "given up on before its end was known"};

/* Listens for the job's events. */
static void track(const StepJob *job, bool unsent)
{
    tracker_track(job->run->salt->tracker,
                  &(Tracking){job->r->controller, job->r->key, job->run->master_key,
                              json_text_at(job->entry, "key"), json_text_at(job->entry, "jid"),
                              unsent});
}

static JobLookup lookup_of(const StepJob *job, StopKind stop)
{
    return (JobLookup){job->run->api, job->r->http, job->entry, stop, job->memory->ruled_out};
}

/* Reports that the master cannot be asked now, and why. */
static int await_master(const StepJob *job, Report *report)
{
    const json_t *master = job->run->master;
    const char *name = job->run->sequence->master;
    char *text = NULL;
    if (!master)
        text = format("SaltMaster %s does not exist", name);
    else if (!is_ready(master))
        text = format("SaltMaster %s is not ready: %s", name,
                      text_or(ready_message(master), "it has not been tried yet"));
    /* Its status is from before this process began, or its CRD from an earlier release. */
    else if (job->run->api && !json_at(master, "status.runnerRevision"))
        text = format("SaltMaster %s has no status.runnerRevision yet; if that lasts, apply this "
                      "release's CRDs",
                      name);

    report->state = text ? REPORT_BLOCKED : REPORT_NO_NEWS;
    report->reason = "MasterNotReady";
    report->again_in = text ? 0 : LINK_RECHECK;
    replace_string(&report->description, text);
    return 0;
}

/* Reports that the job runs, and when its next poll is due. */
static int await_poll(const StepJob *job, Report *report)
{
    report->state = REPORT_RUNNING;
    report->again_in = MAX(job->memory->poll_at - clock_now(), AT_ONCE);
    replace_string(&report->description, NULL);
    return 0;
}

static int report_verdict(const StepJob *job, Report *report)
{
    report->state = job->verdict.state;
    report->reason = job->verdict.reason;
    replace_string(&report->description, xstrdup(job->verdict.message));
    return 0;
}

/* Salt drops an argument that it does not know, so a misspelt one here would go unnoticed. */
static json_t *arguments_for(const SequenceRun *run, const json_t *job, const json_t *pillar)
{
    const json_t *step = run->next.step;
    json_t *arguments =
        json_pack("{ss sO ss sb sO}", "orchestration_jid", json_text_at(job, "key"), "mods",
                  json_at(step, "mods"), "saltenv", text_or(json_text_at(step, "saltenv"), "base"),
                  "test", json_bool_at(run->r->spec, "test"), "pillar", pillar);
    json_put_text(arguments, "pillarenv", json_text_at(step, "pillarenv"));

    json_t *exclude = json_array();
    JSON_EACH(sls, json_at(step, "exclude"))
        json_array_append_new(exclude, json_pack("{sO}", "sls", sls));
    json_put(arguments, "exclude", exclude);
    return arguments;
}

/* A run that has begun goes on with an outdated runner, so that no clean-up is left waiting. */
static bool master_takes_jobs(const SequenceRun *run)
{
    int64_t revision = json_int_at(run->master, "status.runnerRevision");
    if (is_ready(run->master))
        return revision >= RUNNER_REVISION;
    return revision > 0 && has_sent_any_job(run->r->status.draft) &&
           json_find(json_at(run->master, "status.conditions"), "reason", RUNNER_NEEDED);
}

/* r->error says why. If an earlier request may still be on its way, its key is withdrawn first. */
static int refuse(StepJob *job, const char *reason, Report *report)
{
    Error refusal = job->r->error;
    if (refusal.code != ERROR_INVALID)
        return -1;
    if (runner_job_in_flight(job->entry)) {
        JobLookup lookup = lookup_of(job, STOP_UNLESS_BEGUN);
        AUTO(Finding) finding = {0};
        if (lookup_job(&lookup, &finding, &job->r->error) < 0)
            return -1;
        if (finding.kind != FOUND_WITHDRAWN)
            return await_poll(job, report);
    }
    job->verdict = (Verdict){REPORT_FAILED, reason, xstrdup(refusal.message)};
    return report_verdict(job, report);
}

static int step_prepare(void *data, Report *report)
{
    StepJob *job = data;
    SequenceRun *run = job->run;
    Reconcile *r = job->r;
    const char *refusal = "Refused";
    if (!runner_job_in_flight(job->entry) && (!run->api || !master_takes_jobs(run)))
        return await_master(job, report);

    /* The engine only looks for a restored step. */
    if (run_step_is_restored(run)) {
        report->state = REPORT_READY;
        return 0;
    }
    report->reason = "CannotStart";
    if (!run->next.is_finally && run->sequence->may_start &&
        run->sequence->may_start(r, run->next.step, &refusal) < 0)
        return refuse(job, refusal, report);

    pillar_done(&job->pillar);
    job->pillar = (Pillar){0};
    if (pillar_gather(r, run->next.step, &job->pillar) < 0) {
        report->reason = "PillarUnusable";
        return -1;
    }
    job->pillar_is_whole = true;

    /* Logging in first keeps short the time in which a crash leaves the job in doubt. */
    if (!reconcile_claim_peer(r, salt_api_peer(run->api)))
        return 0;
    if (salt_login(run->api, r->http, &r->error) < 0 ||
        pillar_fetch_key(r, run->api, &job->pillar) < 0)
        return -1;
    if (runner_job_in_flight(job->entry))
        run_describe(run, "Running", "the master has not begun it; sending it again");
    report->state = REPORT_READY;
    return 0;
}

static int step_start(void *data, Report *report)
{
    StepJob *job = data;
    SequenceRun *run = job->run;
    Reconcile *r = job->r;
    AUTO(json_t) *values = NULL;
    *report = (Report){.reason = "CannotStart", .no_effect = true};
    if (pillar_argument(&job->pillar, run->next.step, json_text_at(job->entry, "key"), &values,
                        &r->error) < 0)
        return -1;
    AUTO(json_t) *arguments = arguments_for(run, job->entry, values);
    track(job, true);

    bool in_doubt = false;
    if (salt_start(run->api, r->http, "lastop.orchestrate", arguments, &in_doubt, &r->error) < 0) {
        report->no_effect = !in_doubt;
        return -1;
    }

    /* The jid in the reply may be that of a duplicate, so the claim's is waited for. */
    job->memory->last_sign = clock_now();
    job->memory->poll_at =
        clock_now() + (run->events_arrive ? FIRST_POLL : FIRST_POLL_WITHOUT_EVENTS);
    *report = (Report){REPORT_UNCONFIRMED, .again_in = AT_ONCE};
    return 0;
}

/* Only the values that the job was sent with can be masked, and those are not stored. */
static int get_censor(StepJob *job, Censor *ret)
{
    if (!job->pillar.values) {
        job->pillar_is_whole = pillar_gather(job->r, job->run->next.step, &job->pillar) == 0;
        ErrorCode code = job->r->error.code;
        if (!job->pillar_is_whole && code != ERROR_NOT_FOUND && code != ERROR_INVALID)
            return -1;
    }
    bool same = streq(job->pillar.versions, json_text_at(job->entry, "pillarVersions"));
    *ret = (Censor){job->pillar.secrets, .withhold = !job->pillar_is_whole || !same};
    return 0;
}

static void poll_in(StepJob *job, Usec delay)
{
    job->memory->poll_at = clock_now() + random_jitter(delay, 10);
}

static void saw_life(StepJob *job)
{
    job->memory->last_sign = clock_now();
    job->memory->misses = 0;
}

static int read_news(StepJob *job)
{
    AUTO(News) news = tracker_take(job->run->salt->tracker, job->r->resource, job->r->key);
    runner_job_pick_up(job->entry, news.jid.text);

    /* The lastop runner keeps a result that is small enough to arrive whole. */
    bool has_better = *json_text_at(job->entry, "claimStore") && verdict_is_trimmed(news.result);
    if (news.gap || news.result)
        job->memory->poll_at = 0;
    if (news.result && !has_better && !job->memory->result)
        job->memory->result = TAKE(news.result);

    JSON_EACH(note, news.notes)
        if (json_int_at(note, "count") > json_int_at(job->entry, "stateCount"))
            json_put(job->entry, "stateCount", json_integer(json_int_at(note, "count")));
    JSON_EACH(note, news.notes) {
        Censor censor;
        if (get_censor(job, &censor) < 0)
            return -1;
        AUTO(char) *name = censor_quote(censor, json_text_at(note, "name"), STATE_NAME_QUOTE_MAX);
        json_put(note, "count", json_integer(json_int_at(job->entry, "stateCount")));
        run_describe_state(job->run, note, name);
        saw_life(job);
    }
    return 0;
}

static bool has_cleanup(const StepJob *job)
{
    return json_array_size(job->run->sequence->finally) > 0;
}

static int judge_result(StepJob *job, Report *report)
{
    Expectation expected = {json_int_at(job->entry, "stateCount"),
                            json_text_at(job->run->next.step, "lastState"),
                            json_text_at(job->entry, "stopReason")};
    if (get_censor(job, &expected.censor) < 0)
        return -1;
    job->verdict = verdict_of(job->memory->result, &expected);
    return report_verdict(job, report);
}

static int end_without_result(StepJob *job, const TerminalReason *why, Report *report)
{
    if (!job->memory->no_result)
        job->memory->poll_at = 0;
    job->memory->no_result = why;
    job->verdict = (Verdict){why->state, why->reason, xstrdup(why->message),
                             .minions_may_be_busy = why == &LOST};
    return report_verdict(job, report);
}

static int count_miss(StepJob *job, Report *report)
{
    poll_in(job, POLL_OFTEN);
    if (++job->memory->misses < MISSES_MAX)
        return await_poll(job, report);

    /* Should it turn up after all, it then does nothing. */
    JobLookup lookup = lookup_of(job, STOP_NOT);
    if (lookup_soft_kill(&lookup, &job->r->error) < 0)
        return -1;
    return end_without_result(job, *json_text_at(job->entry, "jid") ? &LOST : &NOT_FOUND, report);
}

/* It may still be running, so a cleanup is held back until a person says that it is not. */
static int judge_silence(StepJob *job, Report *report)
{
    Usec allowed = *json_text_at(job->entry, "stopReason") ? SILENCE_ONCE_STOPPED
                   : *json_text_at(job->entry, "jid")      ? SILENCE_MAX
                                                           : SILENCE_IF_NEVER_SEEN;
    if (clock_now() < job->memory->last_sign + allowed)
        return await_poll(job, report);
    if (!has_cleanup(job))
        return end_without_result(job, &SILENT, report);

    AUTO(char) *detail = format("%s; if it does not, annotate with " GIVE_UP_ANNOTATION "=%s",
                                SILENT.message, json_text_at(job->entry, "name"));
    run_describe(job->run, SILENT.reason, detail);
    return await_poll(job, report);
}

static int ask_master(StepJob *job, StopKind stop, Report *report)
{
    Reconcile *r = job->r;
    SequenceRun *run = job->run;
    JobLookup lookup = lookup_of(job, stop);
    AUTO(Finding) finding = {0};
    report->state = REPORT_NO_NEWS;
    if (!reconcile_claim_peer(r, salt_api_peer(run->api)))
        return 0;
    if (lookup_job(&lookup, &finding, &r->error) < 0)
        return -1;

    poll_in(job, run->events_arrive ? POLL_WITH_EVENTS : POLL_OFTEN);
    runner_job_pick_up(job->entry, finding.jid.text);
    track(job, false);
    if (finding.claims_are_gone) {
        links_request_survey(run->salt->links, run->master_key);
        controller_wake(manager_controller(r->manager, SALT_MASTER_CONTROLLER), run->master_key);
    }

    switch (finding.kind) {
    case FOUND_RESULT:
        job->memory->result = TAKE(finding.result);
        job->memory->poll_at = 0;
        return judge_result(job, report);
    case FOUND_LOST:
        return end_without_result(job, &LOST, report);
    case FOUND_WITHDRAWN:
        return end_without_result(job, &WITHDRAWN, report);
    case FOUND_UNCLAIMED:
        await_poll(job, report);
        report->state = REPORT_ABSENT;
        report->description = xstrdup("it was restored without its status, and the master has no "
                                      "record of this step; it was not run");
        return 0;
    case FOUND_MISSING:
        return count_miss(job, report);
    case FOUND_NOTHING:
        return judge_silence(job, report);
    case FOUND_RUNNING:
        break;
    }
    saw_life(job);
    return await_poll(job, report);
}

static int step_poll(void *data, Report *report)
{
    StepJob *job = data;
    const JobMemory *memory = job->memory;
    report->reason = "CannotFollow";
    track(job, false);

    if (list_contains(job->run->given_up, json_text_at(job->entry, "name")))
        return end_without_result(job, &GIVEN_UP, report);
    if (read_news(job) < 0)
        return -1;
    if (memory->result)
        return judge_result(job, report);
    if (memory->no_result)
        return end_without_result(job, memory->no_result, report);
    if (!job->run->api)
        return await_master(job, report);

    /* The answer to a stop tells as much as a poll. */
    bool stop_follows = job->stop_reason && !memory->engine.cancel_sent;
    return stop_follows || clock_now() < memory->poll_at ? await_poll(job, report)
                                                         : ask_master(job, STOP_NOT, report);
}

static int step_cancel(void *data, Report *report)
{
    StepJob *job = data;
    if (!job->run->api || job->memory->result || job->memory->no_result)
        return 0;
    bool atomic = json_bool_at(job->run->next.step, "atomic");
    return ask_master(job, atomic ? STOP_UNLESS_BEGUN : STOP_BETWEEN_STATES, report);
}

/* A minion works on when the runner dies or stops waiting for it. Salt does not tell whose job it
 * is, so a cleanup waits for all that began after this one and were running at its end. */
static int await_minions(StepJob *job, Report *report)
{
    JobMemory *memory = job->memory;
    if (!job->run->api)
        return await_master(job, report);
    if (clock_now() < memory->poll_at)
        return await_poll(job, report);
    if (!reconcile_claim_peer(job->r, salt_api_peer(job->run->api))) {
        report->state = REPORT_NO_NEWS;
        return 0;
    }

    JobLookup lookup = lookup_of(job, STOP_NOT);
    AUTO(json_t) *active = NULL;
    if (lookup_minion_jobs(&lookup, &active, &job->r->error) < 0) {
        report->reason = "CannotFollow";
        return -1;
    }
    memory->minion_jobs = memory->minion_jobs ?: json_incref(active);

    JSON_EACH(jid, memory->minion_jobs)
        if (json_contains(active, json_text(jid))) {
            AUTO(char) *detail =
                format("%s; waiting for minion job %s", job->verdict.message, json_text(jid));
            run_describe(job->run, "MinionsBusy", detail);
            poll_in(job, POLL_OFTEN);
            return await_poll(job, report);
        }
    return 0;
}

static int step_collect(void *data, Report *report)
{
    StepJob *job = data;
    const Sequence *sequence = job->run->sequence;
    if (job->verdict.minions_may_be_busy && has_cleanup(job) && await_minions(job, report) < 0)
        return -1;

    const char *refusal = "Refused";
    if (report->state != REPORT_SUCCEEDED || !sequence->succeeded ||
        sequence->succeeded(job->r, job->run->next.step, job->verdict.states, &refusal) == 0)
        return 0;
    if (job->r->error.code != ERROR_INVALID) {
        report->reason = "CannotRecord";
        return -1;
    }
    report->state = REPORT_FAILED;
    report->reason = refusal;
    replace_string(&report->description, xstrdup(job->r->error.message));
    return 0;
}

/* The runner claims a job's key before it does anything, and a second job with that key ends. Salt
 * has one way to ask after a job, so `step_poll` also finds. */
const Driver SALT_DRIVER = {RESEND_IF_ABSENT,       .prepare = step_prepare, .start = step_start,
                            .find = step_poll,      .poll = step_poll,       .cancel = step_cancel,
                            .collect = step_collect};
