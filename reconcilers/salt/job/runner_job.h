/* The entries of `status.runnerJobs`. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

typedef enum {
    JOB_PENDING,  /* certainly not sent; an absent entry is this too */
    JOB_STARTING, /* possibly sent */
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_UNKNOWN,
} RunnerJobState;

RunnerJobState runner_job_state(const json_t *job);
/* A state that a newer release wrote reads as Pending, so ask this before acting on an entry. */
bool runner_job_state_is_known(const json_t *job);
void runner_job_set_state(json_t *job, RunnerJobState state);
bool runner_job_in_flight(const json_t *job);

/* A step's entry, or NULL. */
json_t *runner_job_of(const json_t *status, const json_t *step);

/* Gives a step's entry, Pending. One that has ended is replaced by its next attempt. The keys
 * follow from `identity`, so a restored resource arrives at the same ones. */
json_t *runner_job_prepare(json_t *status, const json_t *step, bool is_finally,
                           const char *identity, Usec now);
/* Makes the `finally` steps that undo this one, and have had a try, Pending again. */
void runner_job_renew_undoing(json_t *status, const json_t *step, const json_t *finally,
                              const char *identity, Usec now);

/* It has this jid, so the master has begun it. */
void runner_job_pick_up(json_t *job, const char *jid);
void runner_job_end(json_t *job, RunnerJobState state, const char *reason, const char *message,
                    Usec now);
