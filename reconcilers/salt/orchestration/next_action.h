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
} Position;

typedef enum {
    MOVE_FOLLOW,   /* this step's job is in flight */
    MOVE_LAUNCH,   /* send this step */
    MOVE_CONCLUDE, /* the steps are over, at this one or else after the last */
    MOVE_WAIT,     /* until `at`, to try this `finally` step again */
    MOVE_FINISH,
} MoveKind;

typedef struct {
    MoveKind kind;
    const json_t *step;
    size_t index; /* in its list */
    bool is_finally;
    Usec at;
} Move;

Move move_next(const Position *position);

/* Whether any job may have reached the master, so that there is something to clean up. */
bool move_has_acted(const json_t *status);
