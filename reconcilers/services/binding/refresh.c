#include "reconcilers/services/binding/refresh.h"

#include "base/random.h"
#include "base/redact.h"
#include "base/text.h"
#include "reconcilers/services/binding/parent.h"
#include "reconcilers/services/binding/summary.h"
#include "reconcilers/services/drivers/backends.h"
#include "reconcilers/services/family.h"

#define REASON "CredentialsUnavailable"

/* refresh_update_id, without the cost of a tree. */
static char *update_id_in(const Object *instance)
{
    AUTO(char) *text = instance ? object_text(instance) : xstrdup("");
    Span object = span_of(text), last = scan_path(object, "status.lastOperation");
    bool has_ended = span_is(scan_member(last, "type"), "\"update\"") && !operation_runs_in(object);
    return has_ended ? scan_string(scan_member(last, "id")) : xstrdup("");
}

const char *refresh_update_id(const json_t *instance)
{
    Operation last = operation_in(json_at(instance, "status"));
    return streq(last.type, "update") && !last.running ? last.id : "";
}

/* With reconcile_get, each step of each binding would wake all the others of that instance. */
static void on_instance(void *controller, const Change *change)
{
    if (change->initial || !change->after)
        return;
    Cache *cache = manager_cache(controller_manager(controller), &SERVICE_BINDING);
    AUTO(Objects) bindings = cache_select(cache, &BY_INSTANCE, object_key(change->after));
    if (bindings.count == 0)
        return;

    AUTO(char) *before = update_id_in(change->before);
    AUTO(char) *after = update_id_in(change->after);
    for (size_t i = 0; i < bindings.count && *after && !streq(before, after); i++)
        controller_wake(controller, object_key(bindings.items[i]));
}

void refresh_install(Manager *manager, Controller *bindings)
{
    cache_listen(manager_cache(manager, &SERVICE_INSTANCE), on_instance, bindings);
}

bool refresh_is_due(const Reconcile *r)
{
    AUTO(char) *key = ref_key((Ref){&SERVICE_INSTANCE, r->namespace, parent_name(r)});
    AUTO(Object) *instance = cache_get(manager_cache(r->manager, &SERVICE_INSTANCE), key);
    AUTO(char) *id = update_id_in(instance);
    return *id && !streq(id, json_text_at(r->status.draft, "credentials.updateID"));
}

static int fetch(Job *job, Report *report)
{
    const Backend *backend = backend_of(job->instance);
    if (json_bool_at(job->binding, "shared"))
        job->outputs.credentials = json_deep_copy(json_at(job->instance, "credentials"));
    if (job->outputs.credentials || !backend->fetch)
        return 0;

    if (backend->fetch(job, report) < 0)
        return -1;
    if (report->state != REPORT_NO_NEWS)
        return 0;
    report->hold_off = RECHECK;
    return fail(&job->r->error, ERROR_FAILED, "waiting for a turn at the broker");
}

int refresh_credentials(Reconcile *r, Record *record, RefreshFailure *failure)
{
    AUTO(json_t) *instance = parent_get(r);
    const char *id = refresh_update_id(instance);
    json_t *applied = json_at(record->data, "applied");
    if (!*id || streq(id, json_text_at(applied, "updateID")))
        return 0;
    int found = parent_copy_resolved(r, record, instance);
    if (found < 0)
        return -1;

    AUTO(Report) report = {0};
    AUTO(Job) job = {"", ACTION_BIND, json_at(record->data, "instance"), .binding = applied,
                     .r = r};
    Outputs *fetched = &job.outputs;
    if (found && fetch(&job, &report) < 0) {
        AUTO(json_t) *secrets = record_secrets(record);
        AUTO(char) *masked = redact(r->error.message, secrets);
        error_set(&failure->error, r->error.code,
                  "cannot fetch the credentials after the update of ServiceInstance %s: %s",
                  parent_name(r), masked);
        failure->again_in = report.hold_off;
        return 0;
    }
    if (fetched->credentials &&
        !json_equal(fetched->credentials, json_at(applied, "credentials"))) {
        json_put(applied, "credentials", TAKE(fetched->credentials));
        json_put_text(applied, "serial", random_uuid().text);
        /* Credentials that are not shared keep their age, since only the host may have changed. */
        if (json_bool_at(applied, "shared"))
            json_put_text(applied, "issuedAt", time_text(clock_wall()).text);
        if (fetched->renew_at)
            json_put_text(applied, "renewAt", time_text(fetched->renew_at).text);
    }
    json_put_text(applied, "updateID", id);
    return record_save(r, record);
}

Outcome refresh_report(Reconcile *r, const RefreshFailure *failure)
{
    const char *message = failure->error.message;
    if (failure->error.code == ERROR_INVALID)
        return outcome_after(
            outcome_stalled(r, REASON, "%.900s; rotate them to get new ones", message), RECHECK);
    if (failure->again_in > 0)
        return outcome_after(outcome_waiting(r, REASON, "%s", message), failure->again_in);
    r->error = failure->error;
    return outcome_retry(r, REASON);
}
