/* Judges what an orchestration returned. Salt calls bad arguments and a run that was cut short a
 * success, so success here needs positive evidence. Pure. */
#pragma once

#include "controller/operation/driver.h"
#include "reconcilers/salt/job/censor.h"

typedef struct {
    int64_t state_count;     /* by its events, or 0 */
    const char *last_state;  /* an ID that must be there, or NULL */
    const char *stop_reason; /* why it was asked to stop, or NULL */
    Censor censor;
} Expectation;

typedef struct {
    ReportState state; /* one of the endings */
    const char *reason;
    char *message;
    const json_t *code;       /* an integer, or NULL */
    const json_t *states;     /* the results by state, if it has them */
    bool minions_may_be_busy; /* a minion may still be at work */
} Verdict;

void verdict_done(Verdict *verdict);
DEFINE_AUTO_VALUE(Verdict, verdict_done)

/* `result` is the data of a return event: {success, return, retcode}. The verdict borrows from it.
 */
Verdict verdict_of(const json_t *result, const Expectation *expected);

/* Whether Salt has replaced parts of it for their size. */
bool verdict_is_trimmed(const json_t *result);
