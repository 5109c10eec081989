#include "reconcilers/salt/orchestration/next_action.h"

#include "base/text.h"

static NextAction among_steps(const SequenceState *sequence)
{
    JSON_EACH(step, sequence->steps) {
        const json_t *job = runner_job_of(sequence->status, step);
        if (runner_job_state(job) == JOB_SUCCEEDED)
            continue;
        if (runner_job_in_flight(job))
            return (NextAction){NEXT_FOLLOW, step, step_at};

        bool goes_on = runner_job_state(job) == JOB_PENDING && !sequence->stop_reason &&
                       !list_contains(sequence->given_up, json_text_at(step, "name"));
        return (NextAction){goes_on ? NEXT_LAUNCH : NEXT_CONCLUDE, step, step_at};
    }
    return (NextAction){NEXT_CONCLUDE};
}

static Usec retry_time(const json_t *job)
{
    int64_t doublings = MIN(MAX(json_int_at(job, "attempt") - 1, 0), 16);
    return json_time_at(job, "completedAt", 0) +
           MIN(FINALLY_RETRY_MIN << doublings, FINALLY_RETRY_MAX);
}

/* Each gets its first try, in order, before any gets another: one that keeps failing must not keep
 * the rest from their work. */
static NextAction among_finally(const SequenceState *sequence)
{
    NextAction best = {NEXT_FINISH, .at = NEVER};
    JSON_EACH(step, sequence->finally) {
        const json_t *job = runner_job_of(sequence->status, step);
        if (runner_job_in_flight(job))
            return (NextAction){NEXT_FOLLOW, step, step_at, true};
        if (runner_job_state(job) == JOB_SUCCEEDED ||
            list_contains(sequence->given_up, json_text_at(step, "name")))
            continue;

        Usec at = runner_job_state(job) == JOB_PENDING ? 0 : retry_time(job);
        if (at < best.at)
            best = (NextAction){at <= sequence->now ? NEXT_LAUNCH : NEXT_WAIT, step, step_at, true,
                                at};
    }
    return best;
}

bool has_sent_any_job(const json_t *status)
{
    /* A restored job without a jid was only looked for. */
    JSON_EACH(job, json_at(status, "runnerJobs"))
        if (json_bool_at(status, "restored") ? *json_text_at(job, "jid")
                                             : runner_job_state(job) != JOB_PENDING)
            return true;
    return false;
}

NextAction next_action(const SequenceState *sequence)
{
    if (!json_at(sequence->status, "stepsOutcome"))
        return among_steps(sequence);
    return has_sent_any_job(sequence->status) ? among_finally(sequence) : (NextAction){NEXT_FINISH};
}
