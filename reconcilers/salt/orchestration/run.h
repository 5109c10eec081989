/* One run of a sequence's reconciler: where the sequence stands, and how that is described. */
#pragma once

#include "reconcilers/salt/client/links.h"
#include "reconcilers/salt/family.h"
#include "reconcilers/salt/orchestration/next_action.h"

/* Stands for "every state has ended", until the verdict makes it 100. */
#define PROGRESS_MAX 99

/* Lists the steps, by name, that are to be neither waited for nor tried again. */
#define GIVE_UP_ANNOTATION "lastop.dev/give-up"

/* A step is {name, description, mods, saltenv, pillarenv, exclude, pillar, lastState, atomic}, as
 * in a SaltOrchestration. No name may repeat, within a list or across the two. A `finally` step
 * may also name in `undoes` an earlier one, and then follows each try of that. */
typedef struct {
    const char *master; /* a SaltMaster in the resource's namespace */

    /* Arrays, or NULL. A list can grow from run to run, by what a step has found out, but an entry
     * that has been started must stay as it is. */
    const json_t *steps, *finally;

    /* The rest is optional. To refuse, a hook fails with ERROR_INVALID in r->error and may set
     * `ret_reason` to a constant; the run then fails with both. After any other error it is called
     * again later. */

    /* Before each step other than a `finally` one is sent. */
    int (*may_start)(Reconcile *r, const json_t *step, const char **ret_reason);
    /* Once any step's job has succeeded. `states` maps Salt's "mod_|-id_|-name_|-fun" to results,
     * unredacted. Edits of the draft are saved together with the job's end. */
    int (*succeeded)(Reconcile *r, const json_t *step, const json_t *states,
                     const char **ret_reason);
    /* The operation's last description, as a new string, in place of the one proposed. */
    char *(*summary)(Reconcile *r, OperationState state, const char *proposed);
} Sequence;

typedef struct {
    Reconcile *r;
    Salt *salt;
    const Sequence *sequence;
    char *given_up;
    const char *stop_reason; /* Cancelled, Deleted or TimedOut; or NULL */
    NextAction next;

    char *master_key;
    json_t *master;     /* may be NULL */
    SaltApi *api;       /* may be NULL */
    bool events_arrive; /* from that master */
} SequenceRun;

/* Whether the current step came from a backup, and so is only looked for. */
bool run_step_is_restored(const SequenceRun *run);

/* Describes the operation as being at the current step. `detail` may be NULL. */
void run_describe(SequenceRun *run, const char *reason, const char *detail);
/* The same for one of the step's states, by a note of the tracker and its censored name. */
void run_describe_state(SequenceRun *run, const json_t *note, const char *name);

/* Records how the steps ended. The `finally` steps follow. */
void run_conclude(SequenceRun *run, OperationState state, const char *reason,
                  const char *description);
