#include "reconcilers/salt/job/runner_job.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/status/last_operation.h"
#include "reconcilers/salt/client/jid.h"

static const char *const state_names[] = {"Pending", "Starting",  "Running", "Succeeded",
                                          "Failed",  "Cancelled", "Unknown"};

RunnerJobState runner_job_state(const json_t *job)
{
    for (RunnerJobState state = 0; state < COUNT(state_names); state++)
        if (streq(json_text_at(job, "state"), state_names[state]))
            return state;
    return JOB_PENDING;
}

bool runner_job_state_is_known(const json_t *job)
{
    return streq(json_text_at(job, "state"), state_names[runner_job_state(job)]);
}

void runner_job_set_state(json_t *job, RunnerJobState state)
{
    json_put_text(job, "state", state_names[state]);
}

bool runner_job_in_flight(const json_t *job)
{
    return runner_job_state(job) == JOB_STARTING || runner_job_state(job) == JOB_RUNNING;
}

json_t *runner_job_of(const json_t *status, const json_t *step)
{
    return json_find(json_at(status, "runnerJobs"), "name", json_text_at(step, "name"));
}

json_t *runner_job_prepare(json_t *status, const json_t *step, bool is_finally,
                           const char *identity, Usec now)
{
    json_t *job = runner_job_of(status, step);
    if (job && runner_job_state(job) == JOB_PENDING)
        return job;
    if (!job) {
        job = json_object();
        json_array_append_new(json_ensure_array(status, "runnerJobs"), job);
    }

    json_int_t attempt = json_int_at(job, "attempt") + 1;
    AUTO(json_t) *failure =
        runner_job_state(job) == JOB_SUCCEEDED ? NULL : json_incref(json_at(job, "resultMessage"));
    AUTO(char) *seed = format("%s/%s", identity, json_text_at(step, "name"));
    AUTO(char) *key = format("lastop-%.32s-%lld", digest_of(DIGEST_SHA256, seed).hex, attempt);

    json_object_clear(job);
    json_put_text(job, "name", json_text_at(step, "name"));
    json_put_text(job, "key", key);
    json_put_text(job, "createdAt", time_text(now).text);
    json_put(job, "lastFailure", TAKE(failure));
    runner_job_set_state(job, JOB_PENDING);
    if (is_finally) {
        json_put(job, "finally", json_true());
        json_put(job, "attempt", json_integer(attempt));
    }
    return job;
}

void runner_job_renew_undoing(json_t *status, const json_t *step, const json_t *finally,
                              const char *identity, Usec now)
{
    JSON_EACH(other, finally)
        if (streq(json_text_at(other, "undoes"), json_text_at(step, "name")) &&
            runner_job_of(status, other))
            runner_job_prepare(status, other, true, identity, now);
}

void runner_job_pick_up(json_t *job, const char *jid)
{
    Usec at = 0;
    if (*json_text_at(job, "jid") || !jid_time(jid, &at))
        return;
    json_put_text(job, "jid", jid);
    json_put_text(job, "pickupAt", time_text(at).text);
    runner_job_set_state(job, JOB_RUNNING);
}

void runner_job_end(json_t *job, RunnerJobState state, const char *reason, const char *message,
                    Usec now)
{
    /* The arguments may point into the entry. */
    json_t *text = json_clean_string(message, DESCRIPTION_MAX);
    json_put_text(job, "reason", reason);
    json_put(job, "resultMessage", text);
    json_put_text(job, "completedAt", time_text(now).text);
    runner_job_set_state(job, state);
}
