/* The engine runs every long operation: at most once, through crashes, and telling of it in status.
 * A reconciler decides which operation is wanted, and a driver speaks to the peer.
 *
 *     gate -> prepare -> intent stored -> start -> poll, … -> collect -> result stored
 *                              \-- after a crash or a lost reply: find --/
 *
 * An Engine lasts for one run of a reconciler, and no call waits. docs/operations.md has the rules,
 * and model/operation.pml a proof of them. */
#pragma once

#include "controller/operation/operation.h"
#include "controller/operation/store.h"

#define REASON_TIMED_OUT "TimedOut"
#define REASON_RESTORED "Restored"

/* What the caller keeps from run to run of one job, if it can. All zero is always safe. */
typedef struct {
    bool unsent;      /* this process has stored the intent, and has sent nothing yet */
    bool cancel_sent; /* the peer has been asked to stop the job */
    int retries;      /* jobs of the operation that have ended, and called for another */
    Usec not_before;  /* by clock_now: when the driver may next be called */
} EngineMemory;

typedef struct {
    Status *status;
    Error *error;
    const Driver *driver;
    void *job; /* for the driver */
    const IntentStore *store;
    void *store_data;
    EngineMemory *memory;
    const json_t *secrets; /* an array of what to mask in descriptions and errors, or NULL */

    const char *stop_reason; /* if set, the job is cancelled for this reason */
    Usec deadline;           /* by clock_wall, or 0; past it, `stop_reason` becomes TimedOut */

    /* If set, the job is one of a sequence, and its end does not end the operation. This names it
     * in messages, as in "step drain". */
    const char *step;
    bool is_cleanup;      /* the gate does not hold it back */
    bool is_quiet;        /* the driver's descriptions are not shown */
    bool is_restored;     /* from a backup, so it may have run since: it is only looked for */
    bool decides_anew;    /* return ENGINE_ABSENT in place of sending it again */
    bool resend_approved; /* a person has overruled RESEND_NEVER */
} Engine;

typedef enum {
    ENGINE_PENDING,       /* the job goes on or waits, and the conditions say so */
    ENGINE_ENDED,         /* the job has; and unless it is a step, so has the operation */
    ENGINE_ABSENT,        /* see `decides_anew` */
    ENGINE_DRIVER_FAILED, /* with the error, masked */
    ENGINE_STORE_FAILED,  /* with the error */
} EngineState;

typedef struct {
    EngineState state;
    Usec again_in;      /* call again within this; may be NEVER */
    const char *reason; /* of a failure */
    bool holds_off;     /* `again_in` is the peer's wish, and takes the place of a backoff */
} EngineResult;

/* Sends a job that is STAGE_UNSENT, if the gate lets it. Unless it is a step, `wanted` gives the
 * operation's type, reason and description, and an id and a generation if the store has them.
 * A running operation of that type, whose request has come to nothing, goes on under its id. */
EngineResult engine_start(Engine *engine, const Operation *wanted);

/* Takes a job in any other stage as far as it can go now. */
EngineResult engine_follow(Engine *engine);

/* Shows an operation whose job the store has and status lacks, as after a crash between the two
 * writes, or if someone else has started it. Saves status, unless the job has ended. */
MUST_CHECK int engine_adopt(Engine *engine, const Operation *operation);

/* For a driver: says what the job is doing, as operation_describe does. */
void engine_describe(const Engine *engine, const char *reason, int progress, const char *text);
/* The same for a job that waits at its peer. */
void engine_describe_wait(const Engine *engine, const char *reason, const char *text);

/* Begins an operation whose jobs are steps, as queued. */
void engine_enqueue(Status *status, const char *type);
/* Ends the operation, if it is running. It must have no job in flight, or one that is abandoned. */
void engine_end(Status *status, OperationState state, const char *reason, const char *description);

/* `reason`, which may be NULL; or else TimedOut if there is a deadline and it has passed. */
const char *engine_stop_reason(const char *reason, Usec deadline);
