#include "reconcilers/services/run.h"

#include "base/redact.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/inbox.h"
#include "reconcilers/services/pod_report.h"
#include "reconcilers/services/sandbox.h"
#include "reconcilers/services/services.h"

/* An operation has this reason until its pod is known to exist. */
#define PREPARING "Preparing"
#define LOG_TAIL_MAX (4 * KIB)
#define LINGER_MAX (1 * MINUTES)
/* For a pod that the watch does not show, as when it has removed its own label. */
#define POLL_INTERVAL (2 * SECONDS)
#define DEFAULT_LIMITS ((PodLimits){5 * MINUTES, 1 * HOURS})

struct Runs {
    Manager *manager;
    Inbox *steps;
    Mutex mutex;
    json_t *terms; /* by operation id: the record's `bundle` and `secrets` */
};

/* One call of run_advance. */
typedef struct {
    Reconcile *r;
    const RunHooks *hooks;
    Runs *runs;
    char *id, *action;
    SandboxNames names;
    Record record; /* loaded only when it is needed */
    json_t *terms;
} Run;

static void on_pod(void *data, const Change *change)
{
    Runs *runs = data;
    AUTO(json_t) *before = NULL;
    AUTO(json_t) *after = NULL;
    Error ignored;
    if (!change->after || object_same_but_status(change->before, change->after) ||
        !manager_is_leading(runs->manager) || object_parse(change->after, &after, &ignored) < 0 ||
        (change->before && object_parse(change->before, &before, &ignored) < 0))
        return;

    /* Only a run that is being followed has a reader, and only its own pod speaks for it. */
    const char *id = label_of(after, OPERATION_LABEL), *step = pod_step(after);
    LOCKED(&runs->mutex);
    if (*step && !streq(step, pod_step(before)) && json_object_get(runs->terms, id) &&
        streq(namespace_of(after), sandbox_names(id).namespace)) {
        AUTO(char) *masked = redact(step, json_at(json_object_get(runs->terms, id), "secrets"));
        inbox_post(runs->steps, id, masked);
    }
}

Runs *runs_new(Manager *manager, Cache *pods)
{
    Runs *runs = NEW(Runs, manager, inbox_new(), MUTEX_INIT, json_object());
    cache_listen(pods, on_pod, runs);
    return runs;
}

void runs_free(Runs *runs)
{
    if (!runs)
        return;
    inbox_free(runs->steps);
    json_decref(runs->terms);
    free(runs);
}

void runs_forget(Runs *runs, const char *operation_id)
{
    LOCKED(&runs->mutex);
    json_object_del(runs->terms, operation_id);
    json_decref(inbox_take(runs->steps, operation_id));
}

static void run_done(Run *run)
{
    free(run->id);
    free(run->action);
    record_done(&run->record);
    json_decref(run->terms);
}
DEFINE_AUTO_VALUE(Run, run_done)

static int load_record(Run *run)
{
    return run->record.data ? 0 : record_load(run->r, &run->record);
}

static bool is_prepared(const Run *run)
{
    return streq(json_text_at(run->record.data, "operation.id"), run->id);
}

static bool recall_terms(Run *run)
{
    LOCKED(&run->runs->mutex);
    run->terms = run->terms ?: json_deep_copy(json_object_get(run->runs->terms, run->id));
    return run->terms;
}

static int load_terms(Run *run)
{
    if (recall_terms(run))
        return 0;
    if (load_record(run) < 0)
        return -1;

    const json_t *data = run->record.data;
    run->terms = json_pack("{sO* sO*}", "bundle", json_at(data, "bundle"), "secrets",
                           json_at(data, "secrets"));
    LOCKED(&run->runs->mutex);
    json_object_set_new(run->runs->terms, run->id, json_deep_copy(run->terms));
    return 0;
}

static PodLimits limits_of(const json_t *bundle)
{
    PodLimits limits = DEFAULT_LIMITS;
    (void)duration_parse(json_text_at(bundle, "startTimeout"), &limits.start);
    (void)duration_parse(json_text_at(bundle, "timeout"), &limits.total);
    return limits;
}

/* Copies the record's result into status. */
static Outcome publish_result(Run *run)
{
    const json_t *result = json_at(run->record.data, "operation");
    Status *status = &run->r->status;
    operation_finish(status,
                     json_bool_at(result, "succeeded") ? OPERATION_SUCCEEDED : OPERATION_FAILED,
                     json_text_at(result, "reason"), json_text_at(result, "description"));
    json_put(status->draft, "failure", json_deep_copy(json_at(result, "failure")));
    runs_forget(run->runs, run->id);
    return outcome_of_operation(run->r);
}

static Outcome record_result(Run *run, bool succeeded, const char *reason, const char *description)
{
    json_t *data = run->record.data;
    json_put(data, "operation.succeeded", json_boolean(succeeded));
    json_put_text(data, "operation.reason", reason);
    json_put(data, "operation.description", json_clean_string(description, DESCRIPTION_MAX));
    if (is_prepared(run) && record_save(run->r, &run->record) < 0)
        return outcome_retry(run->r, "CannotRecord");
    return publish_result(run);
}

/* The cause comes first, so that no cut can take it away. */
static Outcome record_failure(Run *run, const char *reason, const char *cause, const char *step)
{
    AUTO(char) *text = *step ? format("%s failed: %s (last step: %s)", run->action, cause, step)
                             : format("%s failed: %s", run->action, cause);
    AUTO(char) *description = redact(text, json_at(run->record.data, "secrets"));
    return record_result(run, false, reason, description);
}

/* Keeps whole lines from the end, after masking: a cut could split a secret. */
static json_t *masked_tail(const char *text, const json_t *secrets)
{
    AUTO(char) *masked = text_trim(redact(text, secrets));
    const char *tail = masked + strlen(masked) - MIN(strlen(masked), LOG_TAIL_MAX);
    if (tail > masked && strchr(tail, '\n'))
        tail = strchr(tail, '\n') + 1;
    return *tail ? json_clean_string(tail, 2 * LOG_TAIL_MAX) : NULL;
}

static void keep_evidence(Run *run, const PodReport *report)
{
    json_t *data = run->record.data;
    const json_t *secrets = json_at(data, "secrets");
    AUTO(char) *log = report->may_have_run ? sandbox_log_tail(run->r->kube, run->id) : xstrdup("");

    json_put(data, "operation.failure.exitCode", json_deep_copy(json_at(report->exit, "exitCode")));
    json_put(data, "operation.failure.terminationMessage",
             masked_tail(json_text_at(report->exit, "message"), secrets));
    json_put(data, "operation.failure.logTail", masked_tail(log, secrets));
}

static bool has_result(const Run *run)
{
    return is_prepared(run) && json_at(run->record.data, "operation.reason");
}

static Outcome conclude(Run *run, const PodReport *report)
{
    Reconcile *r = run->r;
    if (load_record(run) < 0)
        return outcome_from_error(r, "CannotRecord");
    if (has_result(run))
        return publish_result(run);

    AUTO(json_t) *credentials = NULL;
    int read = sandbox_credentials(r->kube, run->id, &credentials, &r->error);
    if (read < 0 && r->error.code != ERROR_INVALID)
        return outcome_retry(r, "CannotRecord");

    json_t *data = run->record.data;
    secrets_add(json_at(data, "secrets"), credentials);
    if (report->may_have_run)
        json_put(data, "ran", json_true());

    if (report->state == POD_FAILED) {
        keep_evidence(run, report);
        return record_failure(run, report->reason, report->detail, report->step);
    }
    if (read < 0)
        return record_failure(run, "InvalidCredentials", r->error.message, report->step);

    run->hooks->succeeded(r, &run->record, credentials);
    AUTO(char) *step = redact(report->step, json_at(data, "secrets"));
    AUTO(char) *silent = format("%s succeeded", run->action);
    return record_result(run, true, report->reason, text_or(step, silent));
}

/* The inbox has every step up to the pod's present one, so it is read after the pod. */
static void describe(Run *run, const PodReport *report)
{
    Status *status = &run->r->status;
    AUTO(json_t) *steps = inbox_take(run->runs->steps, run->id);
    JSON_EACH(step, steps)
        operation_describe(status, "Running", progress_in(json_text(step)), json_text(step));
    if (steps || report->state > POD_RUNNING)
        return;

    AUTO(char) *silent = format("running the %s playbook", run->action);
    AUTO(char) *text =
        redact(text_or(report->detail, report->step), json_at(run->terms, "secrets"));
    bool has_spoken = streq(operation_in(status->draft).reason, "Running");
    if (*text || !has_spoken)
        operation_describe(status, report->reason, progress_in(text), text_or(text, silent));
}

static Outcome follow(Run *run, const json_t *pod)
{
    Reconcile *r = run->r;
    if (load_terms(run) < 0)
        return outcome_from_error(r, "CannotRecord");

    Usec wall = clock_wall();
    AUTO(PodReport) report =
        pod_report(pod, run->action, limits_of(json_at(run->terms, "bundle")), wall);
    describe(run, &report);
    if (report.state > POD_RUNNING)
        return conclude(run, &report);
    return outcome_after(outcome_of_operation(r), report.decide_at - wall);
}

/* Shows why there is no pod yet and tries again, until that cannot help or has taken too long. */
static Outcome hold_up(Run *run)
{
    Reconcile *r = run->r;
    Usec limit = limits_of(json_at(run->record.data, "bundle")).start;
    Usec left = operation_in(r->status.draft).started_at + limit - clock_wall();

    /* Only after a refusal is it certain that the pod was not made. */
    bool refused = r->error.code == ERROR_DENIED || r->error.code == ERROR_NOT_FOUND;
    if (r->error.code == ERROR_INVALID || (refused && left <= 0))
        return record_failure(run, "CannotStart", r->error.message, "");
    if (refused)
        operation_describe(&r->status, PREPARING, NO_PROGRESS, r->error.message);
    return outcome_after(outcome_retry(r, PREPARING), left > 0 ? left : NEVER);
}

static int prepare(Run *run)
{
    Record *record = &run->record;
    if (is_prepared(run))
        return 0;
    if (run->hooks->prepare(run->r, record) < 0)
        return -1;

    json_put(record->data, "operation", json_pack("{ss ss}", "id", run->id, "type", run->action));
    return record_save(run->r, record);
}

static Outcome launch(Run *run)
{
    Reconcile *r = run->r;
    const json_t *data = run->record.data;
    if (prepare(run) < 0 || load_terms(run) < 0 ||
        services_check_role(r->data, json_text_at(data, "bundle.clusterRole"), &r->error) < 0)
        return hold_up(run);

    AUTO(char) *owner = record_owner(r->resource, r->object);
    AUTO(json_t) *variables = run->hooks->variables(r, &run->record);
    Launch what = {run->id,
                   run->action,
                   owner,
                   json_text_at(data, "instance.namespace"),
                   json_at(data, "bundle"),
                   variables,
                   limits_of(json_at(data, "bundle")).total};
    if (sandbox_launch(r->kube, &what, &r->error) < 0)
        return hold_up(run);

    operation_describe(&r->status, "Starting", NO_PROGRESS, "starting the pod");
    return outcome_after(outcome_of_operation(r), POLL_INTERVAL);
}

/* The cache has no pod. It may lag, so the answer has to come from the server. */
static Outcome without_pod(Run *run, Ref ref)
{
    Reconcile *r = run->r;
    AUTO(json_t) *pod = NULL;
    if (kube_find(r->kube, ref, &pod, &r->error) < 0)
        return outcome_retry(r, "CannotFollow");
    if (pod)
        return outcome_after(follow(run, pod), POLL_INTERVAL);

    if (load_record(run) < 0)
        return outcome_from_error(r, "CannotRecord");
    if (has_result(run))
        return publish_result(run);

    Operation operation = operation_in(r->status.draft);
    if (streq(operation.reason, PREPARING))
        return launch(run);

    json_put(run->record.data, "ran", json_true());
    return record_failure(run, "PodLost", "the pod was removed before its result was read",
                          streq(operation.reason, "Running") ? operation.description : "");
}

void run_begin(Reconcile *r, const char *action)
{
    const char *description = "preparing a sandbox";
    operation_begin(&r->status, action, description);
    operation_describe(&r->status, PREPARING, NO_PROGRESS, description);
    json_put(r->status.draft, "failure", NULL);
}

Outcome run_advance(Reconcile *r, const RunHooks *hooks)
{
    const Services *services = r->data;
    Operation operation = operation_in(r->status.draft);
    AUTO(Run) run = {r,
                     hooks,
                     services->runs,
                     xstrdup(operation.id),
                     xstrdup(operation.type),
                     sandbox_names(operation.id)};

    Ref ref = {&POD, run.names.namespace, run.names.name};
    AUTO(json_t) *pod = reconcile_get(r, ref);
    return pod ? follow(&run, pod) : without_pod(&run, ref);
}

Usec run_lingers(Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    Usec left = last.finished_at + LINGER_MAX - clock_wall();
    if (left <= 0)
        return 0;

    SandboxNames names = sandbox_names(last.id);
    AUTO(json_t) *pod = reconcile_get(r, (Ref){&POD, names.namespace, names.name});
    return pod_is_active(pod) ? left : 0;
}
