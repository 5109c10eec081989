#include "reconcilers/services/drivers/bundle/pod_report.h"

#include "base/text.h"
#include "watch/kube/resource.h"

#define STEP_ANNOTATION "apb_last_operation"
#define FINAL_STEP_ANNOTATION "apb_final_operation"

void pod_report_done(PodReport *report)
{
    free(report->detail);
}

const char *pod_step(const json_t *pod)
{
    return text_or(annotation_of(pod, FINAL_STEP_ANNOTATION), annotation_of(pod, STEP_ANNOTATION));
}

char *pod_step_in(Span pod)
{
    Span annotations = scan_path(pod, "metadata.annotations");
    AUTO(char) *final = scan_string(scan_member(annotations, FINAL_STEP_ANNOTATION));
    return *final ? TAKE(final) : scan_string(scan_member(annotations, STEP_ANNOTATION));
}

const char *pod_final_step(const json_t *pod)
{
    return annotation_of(pod, FINAL_STEP_ANNOTATION);
}

/* An injected sidecar may come first. */
static const json_t *container_spec(const json_t *pod)
{
    return json_find(json_at(pod, "spec.containers"), "name", BUNDLE_CONTAINER);
}

static const json_t *container_status(const json_t *pod)
{
    return json_find(json_at(pod, "status.containerStatuses"), "name", BUNDLE_CONTAINER);
}

static const json_t *container_state(const json_t *pod)
{
    return json_at(container_status(pod), "state");
}

static bool has_failed(const json_t *pod)
{
    return streq(json_text_at(pod, "status.phase"), "Failed");
}

bool pod_is_active(const json_t *pod)
{
    return pod && !has_failed(pod) && !json_at(container_state(pod), "terminated");
}

/* Without its tag or digest. */
static char *repository_of(const char *image)
{
    char *repository = xstrndup(image, strcspn(image, "@"));
    char *colon = strrchr(repository, ':');
    if (colon && !strchr(colon, '/'))
        *colon = '\0';
    return repository;
}

/* An image that was loaded into the node has an id too, but not one that can be pulled. */
char *pod_pinned_image(const json_t *pod)
{
    const json_t *container = container_spec(pod);
    const char *image = json_text_at(container, "image");
    const char *id = json_text_at(container_status(pod), "imageID"), *digest = strchr(id, '@');
    AUTO(char) *wanted = repository_of(image);
    AUTO(char) *pulled = repository_of(id);
    if (!digest || strchr(image, '@') || !ends_with(pulled, wanted) ||
        streq(json_text_at(container, "imagePullPolicy"), "Never"))
        return NULL;
    return format("%s%s", wanted, digest);
}

static const json_t *condition(const json_t *pod, const char *type, const char *status)
{
    const json_t *found = json_find(json_at(pod, "status.conditions"), "type", type);
    return streq(json_text_at(found, "status"), status) ? found : NULL;
}

static void say(PodReport *report, PodState state, const char *reason, char *detail)
{
    report->state = state;
    report->reason = reason;
    replace_string(&report->detail, text_trim(detail));
}

/* A container that is told to stop may exit with 0, although its playbook did not finish. So its
 * exit counts only if it came before any deadline, deletion or eviction. A sidecar can keep the pod
 * running long after that exit. */
static bool judge_interruption(const json_t *pod, PodLimits limits, PodReport *report)
{
    const char *reason = json_text_at(pod, "status.reason");
    const json_t *disruption = condition(pod, "DisruptionTarget", "True");
    Usec ended = json_time_at(report->exit, "finishedAt", NEVER - 1);
    Usec deleted = json_time_at(pod, "metadata.deletionTimestamp", NEVER);
    int64_t grace = json_int_at(pod, "metadata.deletionGracePeriodSeconds");
    if (deleted != NEVER)
        deleted -= MIN(MAX(grace, 0), INT32_MAX) * SECONDS;
    bool overdue = streq(reason, "DeadlineExceeded");
    /* By the node's clock, as `ended` is. */
    int64_t allowed = MIN(MAX(json_int_at(pod, "spec.activeDeadlineSeconds"), 0), INT32_MAX);
    Usec deadline = json_time_at(pod, "status.startTime", 0) + allowed * SECONDS;

    if (overdue && ended >= deadline)
        say(report, POD_FAILED, "DeadlineExceeded",
            format("it did not finish within %s", duration_text(limits.total).text));
    else if (has_failed(pod) && *reason && !overdue)
        say(report, POD_FAILED, streq(reason, "Evicted") ? "Evicted" : "PodStopped",
            format("its node stopped the pod (%s): %s", reason,
                   json_text_at(pod, "status.message")));
    else if (disruption && deleted != NEVER &&
             json_time_at(disruption, "lastTransitionTime", 0) <= ended)
        say(report, POD_FAILED, "Evicted",
            format("the pod was evicted: %s", json_text_at(disruption, "message")));
    else if (deleted <= ended)
        say(report, POD_FAILED, "PodDeleted", xstrdup("the pod was deleted"));
    else
        return false;
    return true;
}

static void judge_exit(const char *action, PodReport *report)
{
    int code = (int)json_int_at(report->exit, "exitCode");
    const char *reason = json_text_at(report->exit, "reason");
    const char *message = json_text_at(report->exit, "message");
    bool not_started = streq(reason, "StartError") || streq(reason, "ContainerCannotRun");

    if (streq(reason, "OOMKilled") && code != 0)
        say(report, POD_FAILED, "OutOfMemory", xstrdup("the pod ran out of memory"));
    else if (not_started)
        say(report, POD_FAILED, "CannotStart", format("the container cannot start: %s", message));
    else if (code == 0 && json_is_integer(json_at(report->exit, "exitCode")))
        say(report, POD_SUCCEEDED, "Completed", xstrdup(""));
    else if (code == EXIT_NO_SUCH_ACTION)
        say(report, POD_FAILED, "NoSuchAction",
            format("the bundle has no %s playbook (exit code 8)%s%s", action, *message ? ": " : "",
                   message));
    else
        say(report, POD_FAILED, "BundleFailed",
            format("exit code %d%s%s", code, *message ? ": " : "", message));
    report->may_have_run = !not_started && code != EXIT_NO_SUCH_ACTION;
}

static void judge_wait(const json_t *pod, PodReport *report)
{
    const json_t *unscheduled = condition(pod, "PodScheduled", "False");
    const char *reason = json_text_at(container_state(pod), "waiting.reason");
    const char *message = text_or(json_text_at(container_state(pod), "waiting.message"), reason);
    const char *image = json_text_at(container_spec(pod), "image");

    if (unscheduled)
        say(report, POD_WAITING, "Unschedulable",
            format("the pod cannot be scheduled: %s", json_text_at(unscheduled, "message")));
    else if (strstr(reason, "Image") || streq(reason, "RegistryUnavailable"))
        say(report, streq(reason, "InvalidImageName") ? POD_FAILED : POD_WAITING, "ImagePullFailed",
            format("cannot pull %s (%s): %s", image, reason, message));
    else if (*reason && !streq(reason, "ContainerCreating") && !streq(reason, "PodInitializing"))
        say(report, POD_WAITING, "CannotStart", format("the pod cannot start: %s", message));
    else
        say(report, POD_WAITING, "Starting", xstrdup("starting the pod"));
}

static void judge_limits(const json_t *pod, PodLimits limits, Usec wall, PodReport *report)
{
    bool waiting = report->state == POD_WAITING;
    Usec limit = waiting ? MIN(limits.start, limits.total) : limits.total;
    TimeText text = duration_text(limit);

    report->decide_at = json_time_at(pod, "metadata.creationTimestamp", wall) + limit;
    if (wall < report->decide_at)
        return;
    if (!waiting)
        say(report, POD_FAILED, "DeadlineExceeded",
            format("it did not finish within %s", text.text));
    else if (streq(report->reason, "Starting"))
        say(report, POD_FAILED, "CannotStart",
            format("the pod did not start within %s", text.text));
    else
        say(report, POD_FAILED, report->reason,
            format("gave up after %s: %s", text.text, report->detail));
}

PodReport pod_report(const json_t *pod, const char *action, PodLimits limits, Usec wall)
{
    const json_t *state = container_state(pod);
    PodReport report = {
        POD_RUNNING, "Running", xstrdup(""), pod_step(pod), json_at(state, "terminated"),
        true,        NEVER};

    if (judge_interruption(pod, limits, &report)) {
        report.may_have_run = *json_text_at(pod, "spec.nodeName");
    } else if (report.exit) {
        judge_exit(action, &report);
    } else if (has_failed(pod)) {
        say(&report, POD_FAILED, "PodLost", xstrdup("the pod failed without a result"));
    } else {
        /* A playbook's first step can arrive before the kubelet reports that it runs. */
        if (!json_at(state, "running") && !*report.step) {
            judge_wait(pod, &report);
            report.may_have_run = streq(report.reason, "Starting");
        }
        if (report.state != POD_FAILED)
            judge_limits(pod, limits, wall, &report);
    }
    return report;
}
