#include "reconcilers/salt/orchestration/next_action.h"

#include "base/text.h"

static Move among_steps(const Position *position)
{
    size_t index;
    const json_t *step;
    json_array_foreach(position->steps, index, step) {
        const json_t *job = runner_job_of(position->status, step);
        if (runner_job_state(job) == JOB_SUCCEEDED)
            continue;
        if (runner_job_in_flight(job))
            return (Move){MOVE_FOLLOW, step, index};

        bool goes_on = runner_job_state(job) == JOB_PENDING && !position->stop_reason &&
                       !list_contains(position->given_up, json_text_at(step, "name"));
        return (Move){goes_on ? MOVE_LAUNCH : MOVE_CONCLUDE, step, index};
    }
    return (Move){MOVE_CONCLUDE};
}

static Usec retry_time(const json_t *job)
{
    int64_t doublings = MIN(MAX(json_int_at(job, "attempt") - 1, 0), 16);
    return json_time_at(job, "completedAt", 0) +
           MIN(FINALLY_RETRY_MIN << doublings, FINALLY_RETRY_MAX);
}

/* Each gets its first try, in order, before any gets another: one that keeps failing must not keep
 * the rest from their work. */
static Move among_finally(const Position *position)
{
    Move best = {MOVE_FINISH, .at = NEVER};
    size_t index;
    const json_t *step;
    json_array_foreach(position->finally, index, step) {
        const json_t *job = runner_job_of(position->status, step);
        if (runner_job_in_flight(job))
            return (Move){MOVE_FOLLOW, step, index, true};
        if (runner_job_state(job) == JOB_SUCCEEDED ||
            list_contains(position->given_up, json_text_at(step, "name")))
            continue;

        Usec at = runner_job_state(job) == JOB_PENDING ? 0 : retry_time(job);
        if (at < best.at)
            best = (Move){at <= position->now ? MOVE_LAUNCH : MOVE_WAIT, step, index, true, at};
    }
    return best;
}

bool move_has_acted(const json_t *status)
{
    /* A restored job without a jid was only looked for. */
    JSON_EACH(job, json_at(status, "runnerJobs"))
        if (json_bool_at(status, "restored") ? *json_text_at(job, "jid")
                                             : runner_job_state(job) != JOB_PENDING)
            return true;
    return false;
}

Move move_next(const Position *position)
{
    if (!json_at(position->status, "stepsOutcome"))
        return among_steps(position);
    return move_has_acted(position->status) ? among_finally(position) : (Move){MOVE_FINISH};
}
