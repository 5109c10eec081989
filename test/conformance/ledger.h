/* What has really happened in a trial: the peer's jobs, the operations that status has shown, and
 * what the observer was told. It reports a violation as soon as it sees one. */
#pragma once

#include "controller/status/observer.h"

typedef enum {
    PEER_JOB_RUNNING,
    PEER_JOB_SUCCEEDED,
    PEER_JOB_FAILED,
    PEER_JOB_STOPPED,
} PeerJobState;

typedef struct {
    /* Only the jobs of the subject's type are effects. */
    int effects;
    PeerJobState effect_state; /* of the latest */

    /* [{id, type, ending, starts, ends, started_in, ended_in}], oldest first. `ending` is absent
     * while it runs. The rest is by the observer: how often it was told, and at which write. */
    json_t *operations;
    int effects_at_end;     /* when the operation under test ended */
    bool ended_before_stop; /* its job had, when it was cancelled or timed out */

    bool intent_was_stored;         /* when the request that is being served left the process */
    bool observer_may_miss;         /* the process has not learned of a change to its resource */
    const json_t *status_in_memory; /* of a command, while the engine works on it */
} Ledger;

extern Ledger ledger;

void ledger_open(void);
void ledger_close(void);
void ledger_tick(void);

/* For a peer. A job takes three seconds, and is known by the number that job_begin gives. */
int job_begin(const char *type);
PeerJobState job_state(int64_t job);
/* Does nothing to one that has ended. */
void job_stop(int64_t job);

void ledger_note_status(const json_t *status);
void ledger_note_transition(Transition transition, const Operation *operation);
/* From now on the job does not end by itself while its operation runs, so only the stop can. */
void ledger_note_stop(void);
/* Status is lost, by a restore or with the memory of a command. */
void ledger_forget_operations(void);

/* The operation under test is the first of the subject's type. NULL until there is one. */
const json_t *ledger_operation(void);
/* How that has ended, as "State/Reason", or NULL. */
const char *ledger_ending(void);
bool ledger_has_running_operation(void);
bool ledger_has_intent(void);
bool ledger_job_has_succeeded(void);
