/* What a sequence does next. Pure. */
#pragma once

#include "reconcilers/salt/job/runner_job.h"

#define FINALLY_RETRY_MIN (5 * SECONDS)
#define FINALLY_RETRY_MAX (10 * MINUTES)

typedef struct {
    const json_t *steps, *finally, *status;
    const char *given_up;    /* names, comma-separated */
    const char *stop_reason; /* Cancelled, Deleted or TimedOut; or NULL */
    Usec now;                /* by clock_wall */
} SequenceState;

typedef enum {
    NEXT_FOLLOW,   /* this step's job is in flight */
    NEXT_LAUNCH,   /* send this step */
    NEXT_CONCLUDE, /* the steps are over, at this one or else after the last */
    NEXT_WAIT,     /* until `at`, to try this `finally` step again */
    NEXT_FINISH,
} NextActionKind;

typedef struct {
    NextActionKind kind;
    const json_t *step;
    size_t index; /* in its list */
    bool is_finally;
    Usec at;
} NextAction;

NextAction next_action(const SequenceState *sequence);

/* Whether any job may have reached the master, so that there is something to clean up. */
bool has_sent_any_job(const json_t *status);
