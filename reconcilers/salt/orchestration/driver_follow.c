#include "base/random.h"
#include "base/text.h"
#include "reconcilers/salt/orchestration/driver.h"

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
    RunnerJobState state;
    const char *reason, *message;
} TerminalReason;

static const TerminalReason LOST = {
    JOB_UNKNOWN, "RunnerLost", "its runner has ended and left no result; some states may have run"};
static const TerminalReason NOT_FOUND = {
    JOB_UNKNOWN, "JobNotFound", "it may have been sent, but the master shows no trace of it"};
static const TerminalReason SILENT = {
    JOB_UNKNOWN, REASON_SILENT, "it gives no sign of life, and the master cannot tell if it runs"};
static const TerminalReason WITHDRAWN = {JOB_CANCELLED, "Cancelled", "stopped before it began"};
static const TerminalReason GIVEN_UP = {JOB_UNKNOWN, "GivenUp",
                                        "given up on before its end was known"};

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
    return json_array_size(job->run->finally) > 0;
}

static int judge_result(StepJob *job, Report *report)
{
    Expectation expected = {json_int_at(job->entry, "stateCount"),
                            json_text_at(job->run->next.step, "lastState"),
                            json_text_at(job->entry, "stopReason")};
    if (get_censor(job, &expected.censor) < 0)
        return -1;
    job->verdict = verdict_of(job->memory->result, &expected);
    return step_report_verdict(job, report);
}

static int end_without_result(StepJob *job, const TerminalReason *why, Report *report)
{
    if (!job->memory->no_result)
        job->memory->poll_at = 0;
    job->memory->no_result = why;
    job->verdict = (Verdict){why->state, why->reason, xstrdup(why->message),
                             .minions_may_be_busy = why == &LOST};
    return step_report_verdict(job, report);
}

static int count_miss(StepJob *job, Report *report)
{
    poll_in(job, POLL_OFTEN);
    if (++job->memory->misses < MISSES_MAX)
        return step_await_poll(job, report);

    /* Should it turn up after all, it then does nothing. */
    JobLookup lookup = step_lookup(job, STOP_NOT);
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
        return step_await_poll(job, report);
    if (!has_cleanup(job))
        return end_without_result(job, &SILENT, report);

    AUTO(char) *detail = format("%s; if it does not, annotate with " GIVE_UP_ANNOTATION "=%s",
                                SILENT.message, json_text_at(job->entry, "name"));
    run_describe(job->run, SILENT.reason, detail);
    return step_await_poll(job, report);
}

static int ask_master(StepJob *job, StopKind stop, Report *report)
{
    Reconcile *r = job->r;
    SequenceRun *run = job->run;
    JobLookup lookup = step_lookup(job, stop);
    AUTO(Finding) finding = {0};
    report->state = REPORT_NO_NEWS;
    if (!reconcile_claim_peer(r, salt_api_peer(run->api)))
        return 0;
    if (lookup_job(&lookup, &finding, &r->error) < 0)
        return -1;

    poll_in(job, run->events_arrive ? POLL_WITH_EVENTS : POLL_OFTEN);
    runner_job_pick_up(job->entry, finding.jid.text);
    step_track(job, false);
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
        step_await_poll(job, report);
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
    return step_await_poll(job, report);
}

int step_poll(void *data, Report *report)
{
    StepJob *job = data;
    const JobMemory *memory = job->memory;
    report->reason = "CannotFollow";
    step_track(job, false);

    if (list_contains(job->run->given_up, json_text_at(job->entry, "name")))
        return end_without_result(job, &GIVEN_UP, report);
    if (read_news(job) < 0)
        return -1;
    if (memory->result)
        return judge_result(job, report);
    if (memory->no_result)
        return end_without_result(job, memory->no_result, report);
    if (!job->run->api)
        return step_await_master(job, report);

    /* The answer to a stop tells as much as a poll. */
    bool stop_follows = job->stop_reason && !memory->engine.cancel_sent;
    return stop_follows || clock_now() < memory->poll_at ? step_await_poll(job, report)
                                                         : ask_master(job, STOP_NOT, report);
}

int step_cancel(void *data, Report *report)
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
        return step_await_master(job, report);
    if (clock_now() < memory->poll_at)
        return step_await_poll(job, report);
    if (!reconcile_claim_peer(job->r, salt_api_peer(job->run->api))) {
        report->state = REPORT_NO_NEWS;
        return 0;
    }

    JobLookup lookup = step_lookup(job, STOP_NOT);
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
            return step_await_poll(job, report);
        }
    return 0;
}

int step_collect(void *data, Report *report)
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
