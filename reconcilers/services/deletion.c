#include "reconcilers/services/deletion.h"

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/platform.h"

bool deletion_open(Reconcile *r, const RunKind *kind, bool exists, Record *record, Outcome *ret)
{
    const char *policy = text_or(json_text_at(r->spec, "deletionPolicy"), "Delete");
    if (!list_contains("Delete,Orphan", policy)) {
        *ret = outcome_stalled(r, "Unsupported",
                               "spec.deletionPolicy: this release has no policy \"%s\"", policy);
        return false;
    }
    if (record_load(r, record) < 0) {
        /* A record that is not this resource's, or cannot be read, is never deleted. */
        bool never_began = !*operation_in(r->status.draft).id;
        bool may_go = r->error.code == ERROR_INVALID && (never_began || run_is_abandoned(r));
        *ret = may_go ? finalizer_release(r) : outcome_from_error(r, "RecordUnusable");
        return false;
    }
    return run_is_abandoned(r) || run_check_record(r, kind, record, exists, ret);
}

bool deletion_is_stuck(const Reconcile *r)
{
    return run_stays_failed(r) && run_last_removes(r);
}

Outcome deletion_stall(Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    return outcome_stalled(r, last.reason, "%.800s; " TO_RETRY ", or " TO_ABANDON,
                           last.description);
}

Outcome deletion_close(Reconcile *r, const Record *record)
{
    if (platform_owns(r->object) &&
        platform_secrets_delete(r->kube, ref_to(r->resource, r->object), &r->error) < 0)
        return outcome_retry(r, "CannotWriteSecret");
    if (record_delete(r, record) < 0)
        return outcome_retry(r, "CannotRecord");
    return finalizer_release(r);
}
