/* ServiceInstance: decides which action is due, and leaves carrying it out to run.h. */

#include "controller/runtime/finalizer.h"
#include "reconcilers/services/binding/summary.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/instance/retained.h"
#include "reconcilers/services/parameter_secrets.h"
#include "reconcilers/services/run.h"

static int ended(const Job *job, const Report *report, Record *record)
{
    record_add_state(record, job->outputs.saved_state);
    if (report->state == REPORT_SUCCEEDED || job->outputs.unusable)
        json_put(record->data, "unusable", report->state == REPORT_FAILED ? json_true() : NULL);
    json_put(record->data, "unrepeatable",
             job->action == ACTION_UPDATE && job->outputs.unrepeatable
                 ? json_deep_copy(json_at(record->data, "pending"))
                 : NULL);

    if (job->action == ACTION_DEPROVISION && report->state == REPORT_SUCCEEDED) {
        json_put(record->data, "state", NULL);
        json_put(record->data, "dashboardURL", NULL);
    }
    return 0;
}

static void show(Reconcile *r, const Record *record)
{
    json_t *status = r->status.draft;
    const json_t *applied = json_at(record->data, "applied");
    const json_t *resolved = applied ?: json_at(record->data, "pending");

    json_put(status, "provisioned", json_boolean(applied));
    json_put(status, "unusable", json_deep_copy(json_at(record->data, "unusable")));
    json_put_text(status, "dashboardURL", json_text_at(record->data, "dashboardURL"));
    json_put_text(status, "providerID", json_text_at(resolved, "id"));
    parameter_secrets_show(r, record);
    if (resolved) {
        json_put(status, "offering", json_deep_copy(json_at(resolved, "offering")));
        json_put(status, "plan", json_deep_copy(json_at(resolved, "plan")));
        json_put_text(status, "revision", json_text_at(resolved, "revision"));
    }
}

static const RunKind INSTANCE = {ended, show, .has_more_to_do = retained_any};

static Outcome report_unchanged(Reconcile *r, const Record *record)
{
    if (retained_any(record))
        return retained_stall(r, record);
    if (operation_in(r->status.draft).state == OPERATION_SUCCEEDED)
        return outcome_of_operation(r);
    if (json_bool_at(r->status.draft, "unusable"))
        return outcome_stalled(r, "Unusable", "its broker says that it needs an update to work");
    return outcome_ready(r, "Unchanged", "it is as it was before the last operation");
}

static Outcome apply(Reconcile *r, Record *record, Order *order)
{
    const char *type = json_at(record->data, "applied") ? "update" : "provision";
    if (run_is_suspended(r, type))
        return outcome_unchanged();
    if (order_instance(r, record, order) < 0)
        return order_refuse(r, order);
    if (order_matches(r, order, json_at(record->data, "unrepeatable")))
        return outcome_stalled(r, "UpdateNotRepeatable",
                               "its broker says that this update cannot succeed; change the spec");

    AUTO(char) *busy = binding_names(r, true);
    if (*busy)
        return outcome_waiting(r, "WaitingForBindings", "waiting for ServiceBinding %s", busy);

    if (finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    order_identify(r, record, order->resolved);
    return run_apply(r, &INSTANCE, record, type, TAKE(order->resolved));
}

static Outcome converge(Reconcile *r)
{
    bool settled = is_ready(r->object) && !status_has_request(&r->status);
    bool polls = parameter_secrets_are_polled(r);
    if (settled && !polls && !retained_may_be_unlisted(r))
        return outcome_unchanged();
    if (run_stays_failed(r) && !polls)
        return outcome_of_operation(r);

    AUTO(Record) record = {0};
    Outcome outcome;
    if (!run_open_record(r, &INSTANCE, &record, &outcome))
        return outcome;

    AUTO(ParameterCheck) parameters = {0};
    if (retained_review(r, &record) < 0 || parameter_check_make(r, &record, &parameters) < 0)
        return outcome_retry(r, "CannotRecord");
    if (run_stays_failed(r) && !parameters.untried)
        return outcome_of_operation(r);
    if (parameter_check_blocks(&parameters))
        return parameter_check_refuse(r, &parameters);

    /* A failed update may have done half its work, so going back is an update too. */
    bool matches = settled ? !parameters.changed
                           : order_matches(r, &parameters.order, json_at(record.data, "applied"));
    if (matches && !json_at(record.data, "pending"))
        return report_unchanged(r, &record);
    return apply(r, &record, &parameters.order);
}

static Outcome deprovision(Reconcile *r, Record *record, const char *member)
{
    AUTO(char) *bindings = binding_names(r, false);
    if (*bindings)
        return outcome_waiting(r, "WaitingForBindings",
                               "waiting for ServiceBinding %s to be deleted", bindings);
    if (deletion_is_stuck(r))
        return deletion_stall(r);
    if (order_refresh(r, json_at(record->data, member)) < 0)
        return outcome_retry(r, "FixedParametersUnavailable");
    return run_remove(r, &INSTANCE, record, "deprovision", member);
}

static Outcome finalize(Reconcile *r)
{
    if (json_bool_at(r->spec, "deletionProtection"))
        return outcome_stalled(r, "DeletionProtected",
                               "spec.deletionProtection blocks the deletion; set it to false");

    AUTO(Record) record = {0};
    Outcome outcome;
    if (!deletion_open(r, &INSTANCE, json_bool_at(r->status.draft, "provisioned"), &record,
                       &outcome))
        return outcome;

    const char *member = json_at(record.data, "applied") ? "applied" : "pending";
    if (json_at(record.data, member) && !run_is_abandoned(r))
        return deprovision(r, &record, member);
    return deletion_close(r, &record);
}

Outcome instance_reconcile(Reconcile *r)
{
    last_binding_show(r);
    return parameter_secrets_schedule(r, run_reconcile(r, &INSTANCE, converge, finalize));
}
