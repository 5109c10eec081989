/* Runs a resource's steps, once, and then its `finally` steps, each as one runner job.
 *
 * From the spec it reads notBefore, timeout, cancel, suspend, test, pillar, pillarFrom and
 * ttlSecondsAfterFinished. In the status it keeps id, restored, deadline, stepsOutcome, runnerJobs,
 * keptFor and the operation. A reconciler reads:
 *
 *     if (sequence_enrol(r, "orchestrate") < 0 || in_use_hold(r, &master) < 0)
 *         return outcome_retry(r, "CannotClaim");
 *     if (!operation_in(r->status.draft).running)
 *         return sequence_settle(r);
 *     return sequence_advance(r, salt, &sequence);
 */
#pragma once

#include "reconcilers/salt/salt.h"

/* Lists the steps, by name, that are to be neither waited for nor tried again. */
#define GIVE_UP_ANNOTATION "lastop.dev/give-up"

/* A step is {name, description, mods, saltenv, pillarenv, exclude, pillar, lastState, atomic}, as
 * in a SaltOrchestration. No name may repeat, within a list or across the two. A `finally` step
 * may also name in `undoes` an earlier one, and then follows each try of that. */
typedef struct {
    const char *master; /* a SaltMaster in the resource's namespace */

    /* Each gives a new array, or NULL, and is asked anew after `succeeded`. So a list can grow from
     * what a step has found out, but an entry that has been started must stay as it is. */
    json_t *(*steps)(Reconcile *r);
    json_t *(*finally)(Reconcile *r);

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

/* Call first on every run, in place of finalizer_claim. The first time, it saves a queued operation
 * of this type and notices whether the resource has come back from a backup. */
MUST_CHECK int sequence_enrol(Reconcile *r, const char *type);

/* Does what is due, while the operation is running. After its end the reconciler runs again. */
Outcome sequence_advance(Reconcile *r, Salt *salt, const Sequence *sequence);

/* For a finished one: lets it go if it is deleted, and deletes it when its time to live is up,
 * unless a GitOps tool manages it. */
Outcome sequence_settle(Reconcile *r);

/* Stalls, and leaves the operation as it is, for a `what` of this name that only a newer release
 * knows. */
Outcome sequence_refuse_unknown(Reconcile *r, const char *what, const char *name);

/* For the controller's `forget`. */
void sequence_forget(Salt *salt, const Resource *resource, const char *key);
