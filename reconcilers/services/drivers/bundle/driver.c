#include "reconcilers/services/drivers/bundle/driver.h"

#include "base/text.h"
#include "controller/operation/inbox.h"
#include "reconcilers/services/drivers/bundle/extra_vars.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "reconcilers/services/masking.h"

#define LINGER_MAX (1 * MINUTES)
/* For a pod that the watch does not show, as when it has removed its own label. */
#define POLL_INTERVAL (2 * SECONDS)
#define DEFAULT_LIMITS ((PodLimits){5 * MINUTES, 1 * HOURS})

/* Keeps the steps that follow each other faster than a reconciler looks. */
static void on_pod(void *data, const Change *change)
{
    const Services *services = data;
    if (object_same_but_status(change->before, change->after) || !services->manager->leading)
        return;
    AUTO(char) *text = object_text(change->after ?: change->before);
    Span metadata = scan_member(span_of(text), "metadata");

    /* Anyone can label a pod; only the one in an operation's sandbox speaks for it. */
    AUTO(char) *id = scan_string(scan_member(scan_member(metadata, "labels"), OPERATION_LABEL));
    AUTO(char) *namespace = scan_string(scan_member(metadata, "namespace"));
    if (!streq(namespace, sandbox_names(id).namespace))
        return;
    if (!change->after) {
        json_decref(inbox_take(services->steps, id));
        return;
    }

    /* The inbox would cut a long step, perhaps through a secret that is yet to be masked. */
    AUTO(char) *old_text = change->before ? object_text(change->before) : xstrdup("");
    AUTO(char) *old_step = pod_step_in(span_of(old_text));
    AUTO(char) *step = pod_step_in(span_of(text));
    if (*step && !streq(step, old_step) && strlen(step) < DESCRIPTION_MAX / 3)
        inbox_post(services->steps, id, step);
}

static bool has_not_ended(Span pod)
{
    Span phase = scan_path(pod, "status.phase");
    return !span_is(phase, "\"Succeeded\"") && !span_is(phase, "\"Failed\"");
}

void pods_install(Manager *manager, Services *services)
{
    Cache *pods = manager_watch(manager, &SANDBOX_POD);
    cache_listen(pods, on_pod, services);
    cache_expect_changes(pods, has_not_ended);
}

static json_t *cached_pod(Reconcile *r, const char *operation_id)
{
    SandboxNames names = sandbox_names(operation_id);
    return reconcile_get(r, (Ref){&SANDBOX_POD, names.namespace, names.name});
}

static bool is_active(Reconcile *r)
{
    AUTO(json_t) *pod = cached_pod(r, operation_in(r->status.draft).id);
    return pod_is_active(pod);
}

/* The pod of the last operation may still be stopping. */
static int prepare(void *data, Report *report)
{
    const Job *job = data;
    Usec left = operation_in(job->r->status.draft).finished_at + LINGER_MAX - clock_wall();
    if (left > 0 && is_active(job->r))
        *report = (Report){REPORT_BLOCKED, "Stopping", xstrdup("waiting for the last pod to stop"),
                           .again_in = left};
    else
        report->state = REPORT_READY;
    return 0;
}

static json_t *pin(const Choice *choice)
{
    static const char *const kept[] = {"allowTemplates", "clusterRole",   "imagePullPolicy",
                                       "podTemplate",    "pullSecretRef", "startTimeout",
                                       "timeout"};
    const json_t *spec = json_at(choice->source, "spec");
    json_t *provider = json_pack(
        "{ss ss}", "name", name_of(choice->source), "revision",
        text_or(json_text_at(choice->offering, "spec.image"), json_text_at(spec, "image")));
    for (size_t i = 0; i < COUNT(kept); i++)
        json_put(provider, kept[i], json_deep_copy(json_at(spec, kept[i])));
    return provider;
}

static PodLimits limits_of(const Job *job)
{
    PodLimits limits = DEFAULT_LIMITS;
    (void)duration_parse(json_text_at(job->instance, "provider.startTimeout"), &limits.start);
    (void)duration_parse(json_text_at(job->instance, "provider.timeout"), &limits.total);
    return limits;
}

static json_t *secrets_of(const Job *job)
{
    json_t *secrets = json_array();
    secrets_add_resolved(secrets, job->instance);
    secrets_add_resolved(secrets, job->previous);
    secrets_add_resolved(secrets, job->binding);
    return secrets;
}

static int launch(const Job *job)
{
    Reconcile *r = job->r;
    const json_t *bundle = json_at(job->instance, "provider");
    AUTO(char) *pull_secret = NULL;
    if (services_check_role(r->data, json_text_at(bundle, "clusterRole"), &r->error) < 0 ||
        bundle_pull_secret(r->kube, bundle, &pull_secret, &r->error) < 0)
        return -1;

    AUTO(json_t) *variables = extra_vars_for(job);
    AUTO(json_t) *secrets = secrets_of(job);
    Launch what = {
        .operation_id = job->id,
        .action = action_name(job->action),
        .owner = job->owner,
        .target = json_text_at(job->instance, "namespace"),
        .target_may_be_gone = action_removes(job->action),
        .bundle = bundle,
        .image = json_text_at(job->instance, "revision"),
        .pull_secret = pull_secret,
        .variables = variables,
        .secrets = secrets,
        .state = json_at(job->instance, "state"),
        .timeout = limits_of(job).total,
    };
    return sandbox_launch(r->kube, &what, &r->error);
}

/* Tries again, until that cannot help or has taken too long. */
static int launch_failed(Job *job, Report *report)
{
    Reconcile *r = job->r;
    ErrorCode code = r->error.code;
    Usec left = job->started_at + limits_of(job).start - clock_wall();
    bool refused = code == ERROR_INVALID || code == ERROR_DENIED || code == ERROR_NOT_FOUND;
    report->reason = "CannotStart";
    report->again_in = left;
    if (code != ERROR_INVALID && (left > 0 || (!refused && r->error.status == 0)))
        return -1;

    /* Only after a refusal is it certain that the pod was not made. */
    report->state = REPORT_FAILED;
    job->outputs.cause = xstrdup(r->error.message);
    report->no_effect = refused;
    return 0;
}

static int read_pod(const Job *job, json_t **ret)
{
    Reconcile *r = job->r;
    SandboxNames names = sandbox_names(job->id);
    return kube_find(r->kube, (Ref){&POD, names.namespace, names.name}, ret, &r->error);
}

static bool needs_no_pod(const Job *job)
{
    return job->action == ACTION_UNBIND && json_bool_at(job->binding, "shared") &&
           !json_bool_at(job->binding, "needsUnbind");
}

static int report_starting(Report *report, Usec again_in)
{
    *report =
        (Report){REPORT_RUNNING, "Starting", xstrdup("starting the pod"), .again_in = again_in};
    return 0;
}

static int start(void *data, Report *report)
{
    Job *job = data;
    if (needs_no_pod(job)) {
        *report = (Report){REPORT_SUCCEEDED, "NothingRevoked",
                           xstrdup("nothing was revoked: the bundle has no bind playbook, so "
                                   "these were the instance's own credentials")};
        return 0;
    }
    /* So that the pod's first change runs the reconciler again. */
    json_decref(cached_pod(job->r, job->id));
    return launch(job) < 0 ? launch_failed(job, report) : report_starting(report, POLL_INTERVAL);
}

/* A pod keeps a finalizer until its result is recorded, so one that is not there never ran. */
static int find(void *data, Report *report)
{
    const Job *job = data;
    AUTO(json_t) *pod = cached_pod(job->r, job->id);
    if (!pod && !needs_no_pod(job) && read_pod(job, &pod) < 0)
        return -1;
    report->state = REPORT_ABSENT;
    return pod ? report_starting(report, AT_ONCE) : 0;
}

/* The pod's end is then polled like any other. */
static int cancel(void *data, Report *report)
{
    Job *job = data;
    if (report->state == REPORT_ABSENT) {
        *report = (Report){REPORT_UNKNOWN, job->engine->stop_reason};
        job->outputs.cause = xstrdup("it was stopped while its pod may have been on its way");
        return 0;
    }
    SandboxNames names = sandbox_names(job->id);
    return kube_delete(job->r->kube, (Ref){&POD, names.namespace, names.name}, NULL,
                       &job->r->error);
}

static void report_end(Job *job, const json_t *pod, const PodReport *seen, Report *report)
{
    report->state = seen->state == POD_SUCCEEDED ? REPORT_SUCCEEDED : REPORT_FAILED;
    report->description = xstrdup(seen->state == POD_SUCCEEDED ? pod_final_step(pod) : seen->step);
    job->outputs.revision = pod_pinned_image(pod);
    if (seen->state == POD_SUCCEEDED) {
        job->outputs.dashboard_url = xstrdup(annotation_of(pod, "apb_dashboard_url"));
        return;
    }

    if (job->engine->stop_reason && streq(seen->reason, "PodDeleted"))
        report->state = REPORT_CANCELLED;
    job->outputs.cause = xstrdup(seen->detail);
    report->no_effect = !seen->may_have_run;
    job->outputs.unsupported = streq(seen->reason, "NoSuchAction");
    job->outputs.evidence = json_object();
    json_put(job->outputs.evidence, "exitCode", json_deep_copy(json_at(seen->exit, "exitCode")));
    json_put_text(job->outputs.evidence, "terminationMessage", json_text_at(seen->exit, "message"));
}

static void follow(Job *job, const json_t *pod, Report *report)
{
    const char *action = action_name(job->action);
    Usec wall = clock_wall();
    AUTO(PodReport) seen = pod_report(pod, action, limits_of(job), wall);
    report->reason = seen.reason;
    if (seen.state > POD_RUNNING) {
        report_end(job, pod, &seen, report);
        return;
    }

    const char *words = text_or(seen.detail, seen.step);
    report->state = REPORT_RUNNING;
    report->description = *words ? xstrdup(words) : format("running the %s playbook", action);
    report->again_in = seen.decide_at - wall;
}

/* The playbook's step that status shows, as a new string, or NULL. */
static char *shown_step(const Reconcile *r)
{
    Operation operation = operation_in(r->status.draft);
    bool is_step =
        streq(operation.reason, "Running") && json_at(r->status.draft, "lastOperation.progress");
    return is_step ? xstrdup(operation.description) : NULL;
}

/* A step may quote the credentials that its playbook has stored, which the caller learns only at
 * the end. They are read after the steps, so that no step is newer. Takes `steps`. */
static int report_steps(const Job *job, const json_t *pod, json_t *steps, Report *report)
{
    Reconcile *r = job->r;
    AUTO(json_t) *unmasked = steps;
    if (json_array_size(unmasked) == 0 &&
        (!*pod_step(pod) || streq(pod_step(pod), operation_in(r->status.draft).description)))
        return 0;

    AUTO(json_t) *credentials = NULL;
    bool readable = sandbox_credentials(r->kube, job->id, &credentials, &r->error) == 0;
    if (!readable && r->error.code != ERROR_INVALID)
        return -1;
    /* They are malformed, or may have gone with a sandbox that is being deleted. */
    if (!readable || (!credentials && is_deleting(pod))) {
        replace_string(&report->description, shown_step(r));
        return 0;
    }

    /* All at once, since masking one secret would hide from a later pass another that holds it. */
    AUTO(json_t) *secrets = secrets_of(job);
    secrets_add_credentials(secrets, credentials);
    replace_string(&report->description, redact(report->description, secrets));
    JSON_EACH(step, unmasked) {
        AUTO(char) *masked = redact(json_text(step), secrets);
        engine_describe(job->engine, "Running", progress_in(masked), masked);
    }
    return 0;
}

static int poll_pod(void *data, Report *report)
{
    Job *job = data;
    Reconcile *r = job->r;
    /* In this order, no step is newer than the pod. */
    const Services *services = r->data;
    AUTO(json_t) *steps = inbox_take(services->steps, job->id);
    AUTO(json_t) *pod = cached_pod(r, job->id);

    /* The cache may lag, so only the server can say that there is none. */
    bool watched = pod;
    if (!watched && read_pod(job, &pod) < 0)
        return -1;
    if (pod) {
        follow(job, pod, report);
        report->again_in = watched ? report->again_in : MIN(report->again_in, POLL_INTERVAL);
        return report_steps(job, pod, TAKE(steps), report);
    }

    report->state = REPORT_FAILED;
    report->reason = "PodLost";
    job->outputs.cause = xstrdup("the pod was removed before its result was read");
    report->description = shown_step(r);
    return 0;
}

static void overrule(Job *job, Report *report, ReportState state, const char *reason,
                     const char *words)
{
    report->state = state;
    report->reason = reason;
    replace_string(state == REPORT_FAILED ? &job->outputs.cause : &report->description,
                   xstrdup(words));
}

static bool only_upgrades(const Job *job)
{
    return json_equal(json_at(job->instance, "given"), json_at(job->previous, "given")) &&
           json_equal(json_at(job->instance, "plan"), json_at(job->previous, "plan"));
}

/* Bundles may leave playbooks out. The stock database bundles have none to bind, and count on every
 * binding getting what provision gave. */
static void stand_in_for_playbook(Job *job, Report *report)
{
    bool can_share = json_at(job->instance, "credentials") && !json_at(job->binding, "predecessor");
    if (job->action == ACTION_BIND && can_share) {
        overrule(job, report, REPORT_SUCCEEDED, "SharedCredentials",
                 "the bundle has no bind playbook, so these are the instance's own credentials");
    } else if (job->action == ACTION_BIND && !json_at(job->binding, "predecessor")) {
        replace_string(
            &job->outputs.cause,
            xstrdup("the bundle has no bind playbook, and provision left no credentials"));
    } else if (job->action == ACTION_UNBIND) {
        overrule(job, report, REPORT_SUCCEEDED, "NothingRevoked",
                 "nothing was revoked: the bundle has no unbind playbook");
    } else if (job->action == ACTION_UPDATE && only_upgrades(job)) {
        overrule(job, report, REPORT_SUCCEEDED, "Completed",
                 "the bundle has no update playbook; later actions run its new image");
    }
}

void pod_judge_bind(Job *job, Report *report)
{
    const json_t *theirs = json_at(job->instance, "credentials");
    if (job->outputs.credentials && !json_equal(job->outputs.credentials, theirs))
        return;

    if (json_at(job->binding, "predecessor")) {
        overrule(job, report, REPORT_FAILED, "NothingRotated",
                 "the bind playbook left no credentials of its own");
        return;
    }
    job->outputs.needs_unbind = !job->outputs.unsupported;
    job->outputs.shared = true;
    if (!job->outputs.credentials)
        job->outputs.credentials = json_deep_copy(theirs);
}

/* A sandbox that is being deleted may have lost what the pod left in it. */
static int check_sandbox(Job *job, Report *report)
{
    Reconcile *r = job->r;
    SandboxNames names = sandbox_names(job->id);
    AUTO(json_t) *sandbox = NULL;
    if (kube_find(r->kube, (Ref){&SANDBOX, NULL, names.namespace}, &sandbox, &r->error) < 0)
        return -1;
    if (!sandbox || is_deleting(sandbox))
        overrule(job, report, REPORT_FAILED, "PodLost",
                 "its sandbox was deleted before the result was read");
    return 0;
}

static int collect(void *data, Report *report)
{
    Job *job = data;
    Reconcile *r = job->r;
    if (job->outputs.unsupported)
        stand_in_for_playbook(job, report);

    if (!report->no_effect && !needs_no_pod(job)) {
        if (sandbox_state(r->kube, job->id, &job->outputs.saved_state, &r->error) < 0 ||
            sandbox_credentials(r->kube, job->id, &job->outputs.credentials, &r->error) < 0) {
            if (r->error.code != ERROR_INVALID)
                return -1;
            if (report->state == REPORT_SUCCEEDED)
                overrule(job, report, REPORT_FAILED, "InvalidResult", r->error.message);
        }
        if (report->state == REPORT_SUCCEEDED && !action_removes(job->action) &&
            !job->outputs.credentials && check_sandbox(job, report) < 0)
            return -1;
        if (job->outputs.evidence)
            json_put(job->outputs.evidence, "logTail", sandbox_log_tail(r->kube, job->id));
    }

    if (job->action == ACTION_BIND && report->state == REPORT_SUCCEEDED)
        pod_judge_bind(job, report);
    return 0;
}

const Backend BUNDLE_BACKEND = {
    "bundle",
    {RESEND_IF_ABSENT, .prepare = prepare, .start = start, .find = find, .poll = poll_pod,
     .cancel = cancel, .collect = collect},
    pin,
    .is_active = is_active,
};
