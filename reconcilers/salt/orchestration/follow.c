/* Follows a job in flight to its end: by its events, and by asking when they do not come. */

#include "base/random.h"
#include "base/text.h"
#include "reconcilers/salt/job/lookup.h"
#include "reconcilers/salt/job/verdict.h"
#include "reconcilers/salt/orchestration/run.h"

/* Each poll is itself a runner job. With events, it only has to notice a runner's death. */
#define POLL_WITH_EVENTS (15 * SECONDS)
#define POLL_OFTEN (4 * SECONDS)
#define MISSES_MAX 3
/* How long a job may give no sign on a master that cannot tell whether it lives. */
#define SILENCE_ONCE_STOPPED (30 * SECONDS)
#define SILENCE_IF_NEVER_SEEN (10 * MINUTES)
#define SILENCE_MAX (24 * HOURS)
#define STATE_NAME_QUOTE_MAX 160

/* An end without a result. */
typedef struct Fate {
    JobState state;
    const char *reason, *message;
} Fate;

static const Fate LOST = {JOB_UNKNOWN, "RunnerLost",
                          "its runner has ended and left no result; some states may have run"};
static const Fate NOT_FOUND = {JOB_UNKNOWN, "JobNotFound",
                               "it may have been sent, but the master shows no trace of it"};
static const Fate SILENT = {JOB_UNKNOWN, "JobUnaccountedFor",
                            "it gives no sign of life, and the master cannot tell if it runs"};
static const Fate NOT_RECORDED = {JOB_UNKNOWN, "Restored",
                                  "it was restored without its status, and the master has no "
                                  "record of this step; it was not run"};
static const Fate WITHDRAWN = {JOB_CANCELLED, "Cancelled", "stopped before it began"};
static const Fate GIVEN_UP = {JOB_UNKNOWN, "GivenUp", "given up on before its end was known"};

typedef struct {
    Course *course;
    Reconcile *r;
    json_t *job;
    Memo *memo;
    Pillar pillar; /* read when it is first needed */
    bool pillar_is_whole;
} Followed;

static void followed_done(Followed *f)
{
    pillar_done(&f->pillar);
}
DEFINE_AUTO_VALUE(Followed, followed_done)

/* Only the values that the job was sent with can be masked, and those are not stored. */
static int get_censor(Followed *f, Censor *ret)
{
    if (!f->pillar.values) {
        f->pillar_is_whole = pillar_gather(f->r, f->course->move.step, &f->pillar) == 0;
        ErrorCode code = f->r->error.code;
        if (!f->pillar_is_whole && code != ERROR_NOT_FOUND && code != ERROR_INVALID)
            return -1;
    }
    bool same = streq(f->pillar.versions, json_text_at(f->job, "pillarVersions"));
    *ret = (Censor){f->pillar.secrets, .withhold = !f->pillar_is_whole || !same};
    return 0;
}

static Inquiry inquiry_for(const Followed *f, StopKind stop)
{
    return (Inquiry){f->course->api, f->r->http, f->job, stop, f->memo->ruled_out};
}

static void poll_in(Followed *f, Usec delay)
{
    f->memo->poll_at = clock_now() + random_jitter(delay, 10);
}

static Outcome until_next_poll(const Followed *f)
{
    /* A stall stays on show between polls. */
    Outcome outcome =
        is_stalled(f->r->object) && streq(operation_in(f->r->status.draft).reason, SILENT.reason)
            ? outcome_unchanged()
            : outcome_of_operation(f->r);
    return outcome_after(outcome, f->memo->poll_at - clock_now());
}

static void saw_life(Followed *f)
{
    f->memo->last_sign = clock_now();
    f->memo->misses = 0;
}

static int read_news(Followed *f)
{
    AUTO(News) news = board_take(f->course->salt->board, f->memo);
    runner_job_pick_up(f->job, news.jid.text);

    /* The lastop runner keeps a result that is small enough to arrive whole. */
    bool has_better = *json_text_at(f->job, "claimStore") && verdict_is_trimmed(news.result);
    if (news.gap || news.result)
        f->memo->poll_at = 0;
    if (news.result && !has_better && !f->memo->result)
        f->memo->result = TAKE(news.result);

    JSON_EACH(note, news.notes)
        if (json_int_at(note, "count") > json_int_at(f->job, "stateCount"))
            json_put(f->job, "stateCount", json_integer(json_int_at(note, "count")));
    JSON_EACH(note, news.notes) {
        Censor censor;
        if (get_censor(f, &censor) < 0)
            return -1;
        AUTO(char) *name = censor_quote(censor, json_text_at(note, "name"), STATE_NAME_QUOTE_MAX);
        json_put(note, "count", json_integer(json_int_at(f->job, "stateCount")));
        course_describe_state(f->course, note, name);
        saw_life(f);
    }
    return 0;
}

static bool has_cleanup(const Followed *f)
{
    return json_array_size(f->course->finally) > 0;
}

static Outcome end_job(Followed *f, JobState state, const char *reason, const char *message)
{
    runner_job_end(f->job, state, reason, message, clock_wall());
    if (f->course->move.is_finally && state != JOB_SUCCEEDED) {
        if (reconcile_save(f->r) < 0)
            return course_retry(f->course, "CannotRecord");
        reconcile_event(f->r, EVENT_WARNING, "FinallyFailed", "%s: %s",
                        json_text_at(f->job, "name"), json_text_at(f->job, "resultMessage"));
    }
    return course_go_on(f->course);
}

static Outcome record(Followed *f, const Verdict *verdict)
{
    const Sequence *sequence = f->course->sequence;
    const char *refusal = "Refused";
    bool refused = verdict->state == JOB_SUCCEEDED && sequence->succeeded &&
                   sequence->succeeded(f->r, f->course->move.step, verdict->states, &refusal) < 0;
    if (refused && f->r->error.code != ERROR_INVALID)
        return course_retry(f->course, "CannotRecord");

    json_put(f->job, "resultCode", json_deep_copy(verdict->code));
    return refused ? end_job(f, JOB_FAILED, refusal, f->r->error.message)
                   : end_job(f, verdict->state, verdict->reason, verdict->message);
}

/* A minion works on when the runner dies or stops waiting for it. Salt does not tell whose job it
 * is, so a cleanup waits for all that began after this one and were running at its end. */
static Outcome record_once_minions_rest(Followed *f, const Verdict *verdict)
{
    Memo *memo = f->memo;
    if (!f->course->api)
        return course_await_master(f->course);
    if (clock_now() < memo->poll_at)
        return until_next_poll(f);
    if (!reconcile_claim_peer(f->r, salt_api_peer(f->course->api)))
        return outcome_unchanged();

    Inquiry inquiry = inquiry_for(f, STOP_NOT);
    AUTO(json_t) *active = NULL;
    if (inquire_minions(&inquiry, &active, &f->r->error) < 0)
        return course_retry(f->course, "CannotFollow");
    memo->stragglers = memo->stragglers ?: json_incref(active);

    JSON_EACH(jid, memo->stragglers)
        if (json_contains(active, json_text(jid))) {
            AUTO(char) *detail =
                format("%s; waiting for minion job %s", verdict->message, json_text(jid));
            course_describe(f->course, "MinionsBusy", detail);
            poll_in(f, POLL_OFTEN);
            return until_next_poll(f);
        }
    return record(f, verdict);
}

static Outcome settle(Followed *f, const Verdict *verdict)
{
    return verdict->loose_ends && has_cleanup(f) ? record_once_minions_rest(f, verdict)
                                                 : record(f, verdict);
}

static Outcome judge_result(Followed *f)
{
    Expectation expected = {json_int_at(f->job, "stateCount"),
                            json_text_at(f->course->move.step, "lastState"),
                            json_text_at(f->job, "stopReason")};
    if (get_censor(f, &expected.censor) < 0)
        return course_retry(f->course, "CannotFollow");
    AUTO(Verdict) verdict = verdict_of(f->memo->result, &expected);
    return settle(f, &verdict);
}

/* Why the job is to stop, or NULL. A reason that was acted on stays, whatever the spec says now. */
static const char *stop_reason(const Followed *f)
{
    return text_or(json_text_at(f->job, "stopReason"), f->course->stop_reason);
}

static Outcome meet_fate(Followed *f, const Fate *fate)
{
    if (!f->memo->fate)
        f->memo->poll_at = 0;
    f->memo->fate = fate;

    const char *reason = fate == &WITHDRAWN ? text_or(stop_reason(f), fate->reason) : fate->reason;
    AUTO(Verdict) verdict = {fate->state, reason, xstrdup(fate->message),
                             .loose_ends = fate == &LOST};
    return settle(f, &verdict);
}

/* r->error says why. The first request may still be on its way, so its key is withdrawn. */
static Outcome refuse_resending(Followed *f, const char *reason)
{
    Error refusal = f->r->error;
    Inquiry inquiry = inquiry_for(f, STOP_UNLESS_BEGUN);
    AUTO(Finding) finding = {0};
    if (refusal.code != ERROR_INVALID || inquire(&inquiry, &finding, &f->r->error) < 0)
        return course_retry(f->course, "CannotStart");
    return finding.kind == FOUND_WITHDRAWN ? end_job(f, JOB_FAILED, reason, refusal.message)
                                           : until_next_poll(f);
}

static Outcome send_again(Followed *f)
{
    const char *refusal = NULL;
    if (json_bool_at(f->r->status.draft, "restored") && !f->course->move.is_finally)
        return meet_fate(f, &NOT_RECORDED);
    if (stop_reason(f) && !f->course->move.is_finally) {
        /* The stop did not reach the runner, or the key would be withdrawn. */
        f->memo->stop_sent = false;
        return until_next_poll(f);
    }
    if (course_may_start(f->course, &refusal) < 0)
        return refuse_resending(f, refusal);

    bool in_doubt = false;
    AUTO(Pillar) pillar = {0};
    if (pillar_gather(f->r, f->course->move.step, &pillar) < 0)
        return course_retry(f->course, "PillarUnusable");
    if (pillar_fetch_key(f->r, f->course->api, &pillar) < 0 ||
        course_send(f->course, f->job, &pillar, &in_doubt) < 0)
        return course_retry(f->course, "CannotStart");
    course_describe(f->course, "Running", "the master has not begun it; sent again");
    return until_next_poll(f);
}

static Outcome count_miss(Followed *f)
{
    poll_in(f, POLL_OFTEN);
    if (++f->memo->misses < MISSES_MAX)
        return until_next_poll(f);

    /* Should it turn up after all, it then does nothing. */
    Inquiry inquiry = inquiry_for(f, STOP_NOT);
    if (inquiry_soft_kill(&inquiry, &f->r->error) < 0)
        return course_retry(f->course, "CannotFollow");
    return meet_fate(f, *json_text_at(f->job, "jid") ? &LOST : &NOT_FOUND);
}

/* It may still be running, so a cleanup is held back until a person says that it is not. */
static Outcome bear_silence(Followed *f)
{
    Usec patience = *json_text_at(f->job, "stopReason") ? SILENCE_ONCE_STOPPED
                    : *json_text_at(f->job, "jid")      ? SILENCE_MAX
                                                        : SILENCE_IF_NEVER_SEEN;
    if (clock_now() < f->memo->last_sign + patience)
        return until_next_poll(f);
    if (!has_cleanup(f))
        return meet_fate(f, &SILENT);

    AUTO(char) *detail = format("%s; if it does not, annotate with " GIVE_UP_ANNOTATION "=%s",
                                SILENT.message, json_text_at(f->job, "name"));
    course_describe(f->course, SILENT.reason, detail);
    Outcome outcome =
        outcome_stalled(f->r, SILENT.reason, "%s", operation_in(f->r->status.draft).description);
    return outcome_after(outcome, f->memo->poll_at - clock_now());
}

static Outcome poll_job(Followed *f, StopKind stop)
{
    Reconcile *r = f->r;
    Inquiry inquiry = inquiry_for(f, stop);
    AUTO(Finding) finding = {0};
    if (inquire(&inquiry, &finding, &r->error) < 0)
        return course_retry(f->course, "CannotFollow");

    f->memo->stop_sent |= stop != STOP_NOT;
    poll_in(f, f->course->hearing ? POLL_WITH_EVENTS : POLL_OFTEN);
    runner_job_pick_up(f->job, finding.jid.text);
    course_track(f->course, f->job, false);
    if (finding.claims_are_gone) {
        links_doubt(f->course->salt->links, f->course->master_key);
        controller_wake(manager_controller(r->manager, SALT_MASTER_CONTROLLER),
                        f->course->master_key);
    }

    switch (finding.kind) {
    case FOUND_RESULT:
        f->memo->result = TAKE(finding.result);
        f->memo->poll_at = 0;
        return judge_result(f);
    case FOUND_LOST:
        return meet_fate(f, &LOST);
    case FOUND_WITHDRAWN:
        return meet_fate(f, &WITHDRAWN);
    case FOUND_UNCLAIMED:
        return send_again(f);
    case FOUND_MISSING:
        return count_miss(f);
    case FOUND_NOTHING:
        return bear_silence(f);
    case FOUND_RUNNING:
        break;
    }
    saw_life(f);
    return until_next_poll(f);
}

/* The reason is saved before the stop is sent, because a run that it cuts short looks whole. */
static int decide_stop(Followed *f, StopKind *ret)
{
    const Course *course = f->course;
    const char *reason = stop_reason(f);
    *ret = STOP_NOT;
    if (!reason || course->move.is_finally || f->memo->stop_sent)
        return 0;
    if (json_bool_at(course->move.step, "atomic")) {
        *ret = STOP_UNLESS_BEGUN;
        return 0;
    }

    *ret = STOP_BETWEEN_STATES;
    if (*json_text_at(f->job, "stopReason"))
        return 0;
    json_put_text(f->job, "stopReason", reason);
    course_describe(f->course, "Stopping", "stopping once the running state has ended");
    saw_life(f);
    return reconcile_save(f->r);
}

Outcome course_follow(Course *course)
{
    Reconcile *r = course->r;
    json_t *job = runner_job_of(r->status.draft, course->move.step);
    AUTO(Followed) f = {course, r, job, course_track(course, job, false)};

    if (list_contains(course->given_up, json_text_at(job, "name")))
        return end_job(&f, GIVEN_UP.state, GIVEN_UP.reason, GIVEN_UP.message);
    if (read_news(&f) < 0)
        return course_retry(course, "CannotFollow");
    if (f.memo->result)
        return judge_result(&f);
    if (f.memo->fate)
        return meet_fate(&f, f.memo->fate);
    if (!course->api)
        return course_await_master(course);

    StopKind stop;
    if (decide_stop(&f, &stop) < 0)
        return course_retry(course, "CannotRecord");
    if (stop == STOP_NOT && clock_now() < f.memo->poll_at)
        return until_next_poll(&f);
    if (!reconcile_claim_peer(r, salt_api_peer(course->api)))
        return outcome_unchanged();
    return poll_job(&f, stop);
}
