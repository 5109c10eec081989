#include "reconcilers/salt/orchestration/next_action.h"

#include "base/text.h"

static NextAction among_steps(const SequenceState *position)
{
    size_t index;
    const json_t *step;
    json_array_foreach(position->steps, index, step) {
        const json_t *job = runner_job_of(position->status, step);
        if (runner_job_state(job) == JOB_SUCCEEDED)
            continue;
        if (runner_job_in_flight(job))
            return (NextAction){NEXT_FOLLOW, step, index};

        bool goes_on = runner_job_state(job) == JOB_PENDING && !position->stop_reason &&
                       !list_contains(position->given_up, json_text_at(step, "name"));
        return (NextAction){goes_on ? NEXT_LAUNCH : NEXT_CONCLUDE, step, index};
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
static NextAction among_finally(const SequenceState *position)
{
    NextAction best = {NEXT_FINISH, .at = NEVER};
    size_t index;
    const json_t *step;
    json_array_foreach(position->finally, index, step) {
        const json_t *job = runner_job_of(position->status, step);
        if (runner_job_in_flight(job))
            return (NextAction){NEXT_FOLLOW, step, index, true};
        if (runner_job_state(job) == JOB_SUCCEEDED ||
            list_contains(position->given_up, json_text_at(step, "name")))
            continue;

        Usec at = runner_job_state(job) == JOB_PENDING ? 0 : retry_time(job);
        if (at < best.at)
            best =
                (NextAction){at <= position->now ? NEXT_LAUNCH : NEXT_WAIT, step, index, true, at};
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

NextAction next_action(const SequenceState *position)
{
    if (!json_at(position->status, "stepsOutcome"))
        return among_steps(position);
    return has_sent_any_job(position->status) ? among_finally(position) : (NextAction){NEXT_FINISH};
}
