#include "reconcilers/osm/sync_status.h"

#include "base/text.h"
#include "reconcilers/osm/family.h"

/* A sync that a restart cut short goes on under its id. */
static void begin(Reconcile *r, const char *description)
{
    Operation last = operation_in(r->status.draft);
    if (last.running && last.generation == json_int_at(r->object, "metadata.generation"))
        return;
    if (last.running)
        operation_finish(&r->status, OPERATION_CANCELLED, REASON_SUPERSEDED, "the spec changed");
    operation_begin(&r->status, is_deleting(r->object) ? "delete" : "sync", description);
}

void sync_status_describe(Reconcile *r, const char *reason, int progress, const char *description)
{
    begin(r, description);
    operation_describe(&r->status, reason, progress, description);
}

Outcome sync_status_end(Reconcile *r, OperationState state, const char *reason, const char *text)
{
    AUTO(char) *description = text_clean(text, DESCRIPTION_MAX);
    Operation last = operation_in(r->status.draft);
    if (last.state != state || !streq(last.description, description) ||
        last.generation != json_int_at(r->object, "metadata.generation")) {
        begin(r, description);
        operation_finish(&r->status, state, reason, description);
    }
    return outcome_of_operation(r);
}

Outcome sync_status_recheck(Reconcile *r, Outcome stalled)
{
    Usec now = clock_wall();
    Usec age = now - json_time_at(r->status.draft, "lastOperation.finishedAt", now);
    return outcome_after(stalled, MAX(age, SECONDS));
}

/* The operation lasts through its retries, and says why it makes no progress. */
Outcome sync_status_fail(Reconcile *r, const char *reason)
{
    if (r->error.code == ERROR_INVALID)
        return sync_status_end(r, OPERATION_FAILED, reason, r->error.message);
    bool routine = r->error.code == ERROR_CONFLICT || r->error.code == ERROR_CANCELLED;
    if (!routine && operation_in(r->status.draft).running)
        operation_describe(&r->status, reason, NO_PROGRESS, r->error.message);
    status_answer_request(&r->status);
    return outcome_retry(r, reason);
}

Outcome sync_status_osm_failed(Reconcile *r)
{
    if (r->error.code != ERROR_DENIED)
        return sync_status_fail(r, "OsmUnavailable");
    return outcome_after(sync_status_end(r, OPERATION_FAILED, "AccessDenied", r->error.message),
                         SECRET_INTERVAL);
}
