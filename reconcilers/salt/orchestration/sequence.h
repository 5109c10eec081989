/* Runs a resource's steps, once, and then its `finally` steps, each as one runner job.
 *
 * From the spec it reads notBefore, timeout, cancel, suspend, test, pillar, pillarFrom and
 * ttlSecondsAfterFinished. In the status it keeps id, restored, deadline, stepsOutcome, runnerJobs,
 * keptFor and the operation. A reconciler, whose `data` is the Salt, reads:
 *
 *     if (sequence_claim(r, "orchestrate") < 0 || in_use_hold(r, &master) < 0)
 *         return outcome_retry(r, "CannotClaim");
 *     if (!operation_in(r->status.draft).running)
 *         return sequence_finalize(r);
 *     return sequence_advance(r, &sequence);
 */
#pragma once

#include "reconcilers/salt/orchestration/run.h"

/* Call first on every run, in place of finalizer_claim. The first time, it saves a queued operation
 * of this type and notices whether the resource has come back from a backup. */
MUST_CHECK int sequence_claim(Reconcile *r, const char *type);

/* Does what is due, while the operation is running. After its end the reconciler runs again. */
Outcome sequence_advance(Reconcile *r, const Sequence *sequence);

/* For a finished one: lets it go if it is deleted, and deletes it when its time to live is up,
 * unless a GitOps tool manages it. */
Outcome sequence_finalize(Reconcile *r);

/* Stalls, and leaves the operation as it is, for a `what` of this name that only a newer release
 * knows. */
Outcome sequence_refuse_unknown(Reconcile *r, const char *what, const char *name);
