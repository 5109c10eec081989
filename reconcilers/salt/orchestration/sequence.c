#include "reconcilers/salt/orchestration/sequence.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/operation/gate.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/salt/orchestration/step.h"

int sequence_claim(Reconcile *r, const char *type)
{
    if (is_deleting(r->object))
        return 0;

    /* The status gets the id before the annotation does. So one that has only the annotation has
     * lost its status, and may have run, unless its time is still to come. */
    json_t *status = r->status.draft;
    if (!*json_text_at(status, "id")) {
        AUTO(char) *id = xstrdup(finalizer_id(r));
        if (*id && json_time_at(r->spec, "notBefore", 0) <= clock_wall())
            json_put(status, "restored", json_true());
        json_put_text(status, "id", text_or(id, random_uuid().text));
        engine_enqueue(&r->status, type);
        if (reconcile_save(r) < 0)
            return -1;
    }
    return finalizer_claim(r);
}

static const char *stop_reason(Reconcile *r)
{
    /* A restored one sends no step anyway, and has yet to find out what there is to clean up. */
    bool cancelled = json_bool_at(r->spec, "cancel") && !json_bool_at(r->status.draft, "restored");
    return engine_stop_reason(cancelled                ? "Cancelled"
                              : is_deleting(r->object) ? "Deleted"
                                                       : NULL,
                              gate_deadline(&r->status));
}

static void conclude_as_stopped(SequenceRun *run, const char *reason, const char *detail)
{
    bool timed_out = streq(reason, REASON_TIMED_OUT);
    AUTO(char) *what = timed_out
                           ? format("timed out after %s", json_text_at(run->r->spec, "timeout"))
                           : xstrdup(streq(reason, "Deleted")   ? "deleted"
                                     : streq(reason, "GivenUp") ? "given up"
                                                                : "cancelled");
    AUTO(char) *text = format("%s; %s: %s", what, json_text_at(run->next.step, "name"), detail);
    run_conclude(run, timed_out ? OPERATION_FAILED : OPERATION_CANCELLED, reason, text);
}

static void conclude_as_succeeded(SequenceRun *run)
{
    size_t count = json_array_size(run->sequence->steps);
    const json_t *first =
        runner_job_of(run->r->status.draft, json_array_get(run->sequence->steps, 0));
    AUTO(char) *what = count == 1 ? xstrdup(json_text_at(first, "resultMessage"))
                                  : format("%zu steps succeeded", count);
    AUTO(char) *text =
        format("%s%s", json_bool_at(run->r->spec, "test") ? "test mode: " : "", what);
    run_conclude(run, OPERATION_SUCCEEDED, "Succeeded", text);
}

static void conclude_at_step(SequenceRun *run)
{
    const json_t *job = runner_job_of(run->r->status.draft, run->next.step);
    const char *reason = json_text_at(job, "reason"), *message = json_text_at(job, "resultMessage");
    RunnerJobState state = runner_job_state(job);
    AUTO(char) *text = format("%s: %s", json_text_at(job, "name"), message);
    if (state == JOB_PENDING)
        conclude_as_stopped(run, run->stop_reason ?: "GivenUp", "not started");
    else if (state == JOB_CANCELLED)
        conclude_as_stopped(run, reason, message);
    else
        run_conclude(run, state == JOB_FAILED ? OPERATION_FAILED : OPERATION_UNKNOWN, reason, text);
}

static Outcome await_retry(SequenceRun *run)
{
    const json_t *job = runner_job_of(run->r->status.draft, run->next.step);
    AUTO(char) *detail =
        format("attempt %ld did not succeed, and another follows: %.600s; to stop trying, annotate "
               "with " GIVE_UP_ANNOTATION "=%s",
               (long)json_int_at(job, "attempt"), json_text_at(job, "resultMessage"),
               json_text_at(job, "name"));
    run_describe(run, "FinallyFailed", detail);
    return outcome_after(outcome_of_operation(run->r), run->next.at - clock_wall());
}

/* The names of the `finally` steps that were due and have not succeeded. */
static char *undone_cleanup(const SequenceRun *run)
{
    const json_t *status = run->r->status.draft;
    AUTO(Buf) names = buf_make(BUF_UNLIMITED);
    JSON_EACH(step, has_sent_any_job(status) ? run->sequence->finally : NULL)
        if (runner_job_state(runner_job_of(status, step)) != JOB_SUCCEEDED)
            buf_add_item(&names, json_text_at(step, "name"));
    return buf_steal(&names);
}

static void finish(SequenceRun *run)
{
    Reconcile *r = run->r;
    Operation outcome = operation_from(json_at(r->status.draft, "stepsOutcome"));

    AUTO(char) *undone = undone_cleanup(run);
    AUTO(char) *text = *undone ? format("gave up on finally %s; %s", undone, outcome.description)
                               : xstrdup(outcome.description);
    if (*undone && outcome.state == OPERATION_SUCCEEDED) {
        outcome.state = OPERATION_FAILED;
        outcome.reason = "GivenUp";
    }
    if (run->sequence->summary)
        replace_string(&text, run->sequence->summary(r, outcome.state, text));

    /* That the last state ended says nothing of how far a failed run got. */
    if (json_int_at(r->status.draft, "lastOperation.progress") == PROGRESS_MAX)
        json_put(r->status.draft, "lastOperation.progress", NULL);
    tracker_forget(run->salt->tracker, r->resource, r->key);
    key_memory_set_operation(r->memory, NULL, NULL);
    engine_end(&r->status, outcome.state, outcome.reason, text);
}

static bool is_end_state(const char *state)
{
    return list_contains("Succeeded,Failed,Cancelled,Unknown", state);
}

Outcome sequence_refuse_unknown(Reconcile *r, const char *what, const char *name)
{
    return outcome_stalled(r, "NewerRelease",
                           "this release of lastop does not know the %s \"%s\"; run the release "
                           "that wrote it",
                           what, name);
}

static Outcome take_next_action(SequenceRun *run)
{
    /* What a newer release has stored must not be taken for work that is yet to be sent. */
    const json_t *status = run->r->status.draft;
    const char *outcome = json_text_at(status, "stepsOutcome.state");
    if (*outcome && !is_end_state(outcome))
        return sequence_refuse_unknown(run->r, "outcome", outcome);
    JSON_EACH(job, json_at(status, "runnerJobs")) {
        const char *name = json_text_at(job, "name");
        if (!runner_job_state_is_known(job))
            return sequence_refuse_unknown(run->r, "job state", json_text_at(job, "state"));
        if (!json_find(run->sequence->steps, "name", name) &&
            !json_find(run->sequence->finally, "name", name))
            return sequence_refuse_unknown(run->r, "step", name);
    }

    switch (run->next.kind) {
    case NEXT_LAUNCH:
    case NEXT_FOLLOW:
        return step_advance(run);
    case NEXT_WAIT:
        return await_retry(run);
    case NEXT_CONCLUDE:
        (run->next.step ? conclude_at_step : conclude_as_succeeded)(run);
        break;
    case NEXT_FINISH:
        finish(run);
        break;
    }
    return outcome_after(outcome_of_operation(run->r), 0);
}

static void run_done(SequenceRun *run)
{
    json_decref(run->master);
    salt_api_unref(run->api);
    free(run->given_up);
    free(run->master_key);
}
DEFINE_AUTO_VALUE(SequenceRun, run_done)

static void run_open(SequenceRun *run)
{
    Reconcile *r = run->r;
    Ref master = {&SALT_MASTER, r->namespace, run->sequence->master};
    run->master_key = ref_key(master);
    run->master = reconcile_get(r, master);
    run->api = links_borrow(run->salt->links, run->master_key, &run->events_arrive);

    run->given_up = text_replace(annotation_of(r->object, GIVE_UP_ANNOTATION), " ", "");
    run->stop_reason = stop_reason(r);
    run->next =
        next_action(&(SequenceState){run->sequence->steps, run->sequence->finally, r->status.draft,
                                     run->given_up, run->stop_reason, clock_wall()});
}

Outcome sequence_advance(Reconcile *r, const Sequence *sequence)
{
    bool has_begun =
        json_at(r->status.draft, "runnerJobs") || json_at(r->status.draft, "stepsOutcome");
    bool is_stopped = json_bool_at(r->spec, "cancel") || is_deleting(r->object);
    Usec delay = has_begun || is_stopped ? 0 : gate_delay(&r->status);
    if (delay)
        return outcome_after(outcome_unchanged(), delay);

    AUTO(SequenceRun) run = {r, r->data, sequence};
    run_open(&run);
    Outcome outcome = take_next_action(&run);

    Usec deadline = json_time_at(r->status.draft, "deadline", 0);
    bool is_ticking = deadline && !run.stop_reason && !json_at(r->status.draft, "stepsOutcome");
    return is_ticking ? outcome_after(outcome, deadline - clock_wall()) : outcome;
}

/* Each is the key of a label or an annotation, or the name of a field manager. */
static const struct {
    const char *mark, *tool;
} GITOPS_MARKS[] = {
    {"kustomize.toolkit.fluxcd.io/name", "Flux"},
    {"helm.toolkit.fluxcd.io/name", "Flux"},
    {"kustomize-controller", "Flux"},
    {"helm-controller", "Flux"},
    {"argocd.argoproj.io/tracking-id", "Argo CD"},
    {"argocd.argoproj.io/instance", "Argo CD"},
    {"argocd-controller", "Argo CD"},
    {"argocd-application-controller", "Argo CD"},
    {"objectset.rio.cattle.io/hash", "Fleet"},
    {"configmanagement.gke.io/managed", "Config Sync"},
    {"config.k8s.io/owning-inventory", "kpt"},
    {"kapp.k14s.io/app", "kapp"},
    {"meta.helm.sh/release-name", "Helm"},
    /* Argo CD before version 3 tracks by this label alone. */
    {"app.kubernetes.io/instance", "Argo CD or Helm"},
};

/* The tool that keeps an object applied, or NULL. Some show only in managedFields, which the cache
 * drops. */
static const char *gitops_tool_of(const json_t *object)
{
    for (size_t i = 0; i < COUNT(GITOPS_MARKS); i++)
        if (*label_of(object, GITOPS_MARKS[i].mark) ||
            *annotation_of(object, GITOPS_MARKS[i].mark) ||
            json_find(json_at(object, "metadata.managedFields"), "manager", GITOPS_MARKS[i].mark))
            return GITOPS_MARKS[i].tool;
    return NULL;
}

/* A tool that keeps the resource applied would create it again, and it would run again. */
static Outcome expire(Reconcile *r)
{
    Ref self = ref_to(r->resource, r->object);
    AUTO(json_t) *live = NULL;
    if (!gitops_tool_of(r->object) && kube_find(r->kube, self, &live, &r->error) < 0)
        return (Outcome){OUTCOME_RETRY, NEVER};

    const char *tool = gitops_tool_of(live ?: r->object);
    if (tool) {
        json_put_text(r->status.draft, "keptFor", tool);
        return outcome_of_operation(r);
    }
    if (kube_delete(r->kube, self, uid_of(r->object), &r->error) < 0)
        return (Outcome){OUTCOME_RETRY, NEVER};
    return outcome_unchanged();
}

Outcome sequence_finalize(Reconcile *r)
{
    const char *state = json_text_at(r->status.draft, "lastOperation.state");
    if (*state && !is_end_state(state))
        return sequence_refuse_unknown(r, "operation state", state);
    if (is_deleting(r->object))
        return finalizer_release(r);

    const json_t *ttl = json_at(r->spec, "ttlSecondsAfterFinished");
    if (!ttl)
        return outcome_of_operation(r);
    Usec left = operation_in(r->status.draft).finished_at + json_integer_value(ttl) * SECONDS -
                clock_wall();
    return left > 0 ? outcome_after(outcome_of_operation(r), left) : expire(r);
}
