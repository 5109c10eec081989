/* Reads `status.lastOperation`, and the entries of `status.history`. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "watch/kube/cache.h"

#define DESCRIPTION_MAX 1024
#define TIMELINE_MAX 20
#define TIMELINE_ENTRY_MAX 256
#define HISTORY_MAX 5

#define NO_PROGRESS (-1)

/* Of an operation that was cancelled because another took its place. */
#define REASON_SUPERSEDED "Superseded"

typedef enum {
    OPERATION_NONE,
    OPERATION_QUEUED,
    OPERATION_IN_PROGRESS,
    OPERATION_SUCCEEDED,
    OPERATION_FAILED,
    OPERATION_CANCELLED,
    OPERATION_UNKNOWN,
} OperationState;

/* A view of `lastOperation`. Its strings are never NULL, and last until the next edit. */
typedef struct {
    const char *id, *type, *reason, *description;
    OperationState state;
    bool running; /* queued or in progress */
    int64_t generation;
    Usec started_at, finished_at; /* by clock_wall, or 0 */
} Operation;

/* `status` is a resource's status, such as a Status' draft. */
Operation operation_in(const json_t *status);
/* The same from `lastOperation` itself, or from an entry of the history. */
Operation operation_from(const json_t *entry);
/* Its `running` alone, from the text of a whole resource. */
bool operation_runs_in(Span object);
/* Has those resources under "yes". The cache of every reconciled kind has this index. */
extern const Index BY_RUNNING;

/* As status has it, such as "InProgress". */
const char *operation_state_name(OperationState state);

/* The percentage that a description starts with, as in "60%: …", or NO_PROGRESS. */
int progress_in(const char *description);
