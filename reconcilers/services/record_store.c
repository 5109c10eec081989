#include "reconcilers/services/record_store.h"

#include "base/text.h"
#include "reconcilers/services/masking.h"

static bool is_mitigating(const RecordStore *store)
{
    return json_bool_at(store->operation, "mitigating");
}

json_t *record_store_subject(const RecordStore *store)
{
    return json_at(store->record->data, json_text_at(store->operation, "subject"));
}

static Stage stage(const void *data)
{
    const RecordStore *store = data;
    if (json_at(store->operation, "result") && !is_mitigating(store))
        return STAGE_ENDED;
    return json_bool_at(store->operation, "started") ? STAGE_STARTED : STAGE_IN_DOUBT;
}

void record_store_show(const RecordStore *store)
{
    const json_t *failure = json_at(store->operation, "result.failure");
    json_put(store->r->status.draft, "failure",
             is_mitigating(store) ? NULL : json_deep_copy(failure));
    store->kind->show(store->r, store->record);
}

static int save(void *data)
{
    RecordStore *store = data;
    store->is_stored = record_save(store->r, store->record) == 0;
    AUTO(char) *mitigation = TAKE(store->mitigation);
    if (!store->is_stored)
        return -1;
    if (mitigation)
        operation_describe(&store->r->status, "OrphanMitigation", NO_PROGRESS, mitigation);
    record_store_show(store);
    return 0;
}

/* Readies the operation for a new job. */
static void intend(void *data)
{
    const RecordStore *store = data;
    json_put(store->operation, "started", NULL);
    json_put(store->operation, "handle", NULL);
    json_put_text(store->operation, "since", time_text(clock_wall()).text);
}

/* These may come with any report, and a binding's credentials may be handed out only once. */
static void note_outputs(const RecordStore *store)
{
    const Outputs *outputs = &store->job->outputs;
    secrets_add_credentials(store->secrets, outputs->credentials);
    if (action_removes(store->job->action))
        return;

    json_t *resolved = record_store_subject(store);
    if (outputs->credentials)
        json_put(resolved, "credentials", json_incref(outputs->credentials));
    if (outputs->revision)
        json_put_text(resolved, "revision", outputs->revision);
    if (outputs->renew_at)
        json_put_text(resolved, "renewAt", time_text(outputs->renew_at).text);

    /* It will be shown as a link. */
    AUTO(char) *masked = redact(text_or(outputs->dashboard_url, ""), store->secrets);
    if (starts_with(masked, "https://") || starts_with(masked, "http://"))
        json_put(store->record->data, "dashboardURL",
                 json_clean_string(masked, 2 * DESCRIPTION_MAX));
}

static void started(void *data, const Report *report)
{
    const RecordStore *store = data;
    note_outputs(store);
    json_put(store->operation, "started", json_true());
    json_put(store->operation, "handle", json_incref(report->handle));
}

static bool was_restored_in_doubt(const Report *report)
{
    return report->state == REPORT_UNKNOWN && streq(report->reason, REASON_RESTORED);
}

/* A new string, masked. The cause of a failure comes first, so that no cut can take it away. */
static char *describe_end(const RecordStore *store, const char *what, const Report *report)
{
    const char *last_step = text_or(report->description, "");
    const char *cause =
        was_restored_in_doubt(report)
            ? "it was restored from a backup made as this began, so how it ended is "
              "not known"
            : store->job->outputs.cause;
    AUTO(char) *text = report->state == REPORT_SUCCEEDED ? operation_success_text(what, last_step)
                       : is_empty(cause) || !*last_step
                           ? format("%s failed: %s", what,
                                    text_or(cause, text_or(last_step, "no reason was given")))
                           : format("%s failed: %s (last step: %s)", what, cause, last_step);
    return redact(text, store->secrets);
}

static void note_result(const RecordStore *store, const Report *report)
{
    const json_t *evidence = store->job->outputs.evidence;
    bool succeeded = report->state == REPORT_SUCCEEDED;
    AUTO(char) *text = describe_end(store, json_text_at(store->operation, "type"), report);
    json_t *result = json_pack("{sb ss so}", "succeeded", succeeded, "reason", report->reason,
                               "description", json_clean_string(text, DESCRIPTION_MAX));
    if (!succeeded && json_object_size(evidence) > 0)
        json_put(result, "failure", redact_evidence(evidence, store->secrets));
    if (report->state > REPORT_FAILED && !was_restored_in_doubt(report))
        json_put_text(result, "state", report->state == REPORT_CANCELLED ? "Cancelled" : "Unknown");
    json_put(store->operation, "result", result);
}

static void result(const void *data, Report *report)
{
    const RecordStore *store = data;
    const json_t *stored = json_at(store->operation, "result");
    const char *state = json_text_at(stored, "state");
    report->state = json_bool_at(stored, "succeeded") ? REPORT_SUCCEEDED
                    : !*state                         ? REPORT_FAILED
                    : streq(state, "Cancelled")       ? REPORT_CANCELLED
                                                      : REPORT_UNKNOWN;
    report->reason = json_text_at(stored, "reason");
    report->description = xstrdup(json_text_at(stored, "description"));
}

static void apply_result(const RecordStore *store, const Report *report)
{
    Record *record = store->record;
    if (report->state != REPORT_SUCCEEDED) {
        if (report->no_effect && json_bool_at(store->operation, "first"))
            json_put(record->data, "pending", NULL);
    } else if (action_removes(store->action)) {
        record_drop(record, json_text_at(store->operation, "subject"));
        if (store->action == ACTION_DEPROVISION)
            json_put(record->data, "pending", NULL);
    } else {
        if (store->action == ACTION_BIND)
            record_retire(record);
        record_move(record, "pending", "applied");
    }
}

static bool calls_for_mitigation(const RecordStore *store, const Report *report)
{
    bool removes = action_removes(store->action);
    if (report->state != REPORT_FAILED ||
        (removes && store->kind->may_skip_mitigation &&
         store->kind->may_skip_mitigation(store->r, store->record)))
        return false;
    /* Under an adopted id there may be something that this job did not make. */
    return is_mitigating(store) ||
           (store->job->outputs.orphaned && store->action != ACTION_UPDATE &&
            (removes || !json_bool_at(record_store_subject(store), "adopted")));
}

/* Intends the next attempt to remove what a failed job has left. */
static void mitigate(RecordStore *store, const Report *report)
{
    bool again = is_mitigating(store);
    AUTO(char) *last_attempt = describe_end(store, "the last attempt", report);
    store->mitigation = format("%.500s; removing what is left%s%.300s; " TO_ABANDON,
                               json_text_at(store->operation, "result.description"),
                               again ? "; " : "", again ? last_attempt : "");
    json_put(store->operation, "mitigating", json_true());
    intend(store);
}

static int ended(void *data, const Report *report, bool *ret_another)
{
    RecordStore *store = data;
    bool another = calls_for_mitigation(store, report);
    store->is_stored = false;
    note_outputs(store);

    if (!is_mitigating(store) || (action_removes(store->action) && !another)) {
        if (store->kind->ended(store->job, report, store->record) < 0)
            return -1;
        note_result(store, report);
        if (!another)
            apply_result(store, report);
    } else if (report->state == REPORT_SUCCEEDED) {
        /* The failed provision or bind, whose result stands, has left nothing now. */
        json_put(store->record->data, "pending", NULL);
    }

    if (another)
        mitigate(store, report);
    else
        json_put(store->operation, "mitigating", NULL);
    *ret_another = another;
    return 0;
}

const IntentStore RECORD_STORE = {
    stage, intend, .started = started, .ended = ended, .save = save, .result = result,
};
