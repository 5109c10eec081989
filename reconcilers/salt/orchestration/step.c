#include "reconcilers/salt/orchestration/step.h"

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/salt/orchestration/driver.h"

#define RETRY_MAX (30 * SECONDS)

static Stage stage(const void *data)
{
    const StepJob *job = data;
    RunnerJobState state = runner_job_state(job->entry);
    return state == JOB_STARTING  ? STAGE_IN_DOUBT
           : state == JOB_RUNNING ? STAGE_STARTED
                                  : STAGE_UNSENT;
}

/* The job's key is its intent: whatever happens next, it can be looked for by that. */
static void intend(void *data)
{
    StepJob *job = data;
    SequenceRun *run = job->run;
    Reconcile *r = job->r;
    AUTO(char) *identity = format("%s/%s/%s", r->resource->kind, r->key, finalizer_id(r));
    job->entry = runner_job_prepare(r->status.draft, run->next.step, run->next.is_finally, identity,
                                    clock_wall());
    runner_job_renew_undoing(r->status.draft, run->next.step, run->sequence->finally, identity,
                             clock_wall());
    json_put_text(job->entry, "claimStore", json_text_at(run->master, "status.claimStore"));
    json_put_text(job->entry, "pillarVersions", text_or(job->pillar.versions, ""));
    runner_job_set_state(job->entry, JOB_STARTING);

    if (run_step_is_restored(run))
        run_describe(run, "Restoring", "looking for its earlier run");
    else
        run_describe(run, "Running", NULL);
}

static void retract(void *data)
{
    const StepJob *job = data;
    runner_job_set_state(job->entry, JOB_PENDING);
}

/* Salt reports a run that was stopped early like a complete one, so only the stored reason tells
 * the two apart. */
static bool stopping(void *data, const char *reason)
{
    const StepJob *job = data;
    if (json_bool_at(job->run->next.step, "atomic") || *json_text_at(job->entry, "stopReason") ||
        job->memory->result)
        return false;
    json_put_text(job->entry, "stopReason", reason);
    run_describe(job->run, "Stopping", "stopping once the running state has ended");
    job->memory->last_sign = clock_now();
    job->memory->misses = 0;
    return true;
}

static int ended(void *data, const Report *report, UNUSED bool *ret_another)
{
    const StepJob *job = data;
    if (!runner_job_in_flight(job->entry)) {
        run_conclude(job->run, OPERATION_FAILED, report->reason, report->description);
        return 0;
    }
    RunnerJobState state = report->state == REPORT_SUCCEEDED   ? JOB_SUCCEEDED
                           : report->state == REPORT_FAILED    ? JOB_FAILED
                           : report->state == REPORT_CANCELLED ? JOB_CANCELLED
                                                               : JOB_UNKNOWN;
    json_put(job->entry, "resultCode", json_deep_copy(job->verdict.code));
    runner_job_end(job->entry, state, report->reason, report->description, clock_wall());
    return 0;
}

static const IntentStore STORE = {stage, intend, retract, .stopping = stopping, .ended = ended};

static void memory_free(void *data)
{
    JobMemory *memory = data;
    json_decref(memory->result);
    json_decref(memory->ruled_out);
    json_decref(memory->minion_jobs);
    free(memory->key);
    free(memory);
}
DEFINE_AUTO(JobMemory, memory_free)

static JobMemory *recall(Reconcile *r, const json_t *entry)
{
    AUTO(JobMemory) *memory = TAKE(r->memory->operation);
    if (memory && runner_job_in_flight(entry) && streq(memory->key, json_text_at(entry, "key")))
        return TAKE(memory);
    return NEW(JobMemory, .last_sign = clock_now(), .ruled_out = json_array());
}

/* The memory outlasts the job's end by one run, in case that end cannot be saved. */
static void step_job_done(StepJob *job)
{
    verdict_done(&job->verdict);
    pillar_done(&job->pillar);
    replace_string(&job->memory->key, xstrdup(json_text_at(job->entry, "key")));
    key_memory_set_operation(job->r->memory, job->memory, memory_free);
}
DEFINE_AUTO_VALUE(StepJob, step_job_done)

static Outcome retry(Reconcile *r, const char *reason)
{
    return outcome_after(outcome_from_error(r, reason), RETRY_MAX);
}

Outcome step_advance(SequenceRun *run)
{
    Reconcile *r = run->r;
    bool is_finally = run->next.is_finally, is_new = run->next.kind == NEXT_LAUNCH;
    json_t *entry = runner_job_of(r->status.draft, run->next.step);
    AUTO(char) *name = format("step %s", json_text_at(run->next.step, "name"));

    /* A reason that was acted on stays, whatever the spec says now. */
    AUTO(char) *stored_reason = xstrdup(json_text_at(entry, "stopReason"));
    AUTO(StepJob) job = {run, r, entry, recall(r, entry),
                         is_finally ? NULL : text_or(stored_reason, run->stop_reason)};
    Engine engine = {
        &r->status,
        &r->error,
        &SALT_DRIVER,
        &job,
        &STORE,
        &job,
        &job.memory->engine,
        .stop_reason = job.stop_reason,
        .step = name,
        .is_cleanup = is_finally,
        .is_restored = run_step_is_restored(run),
    };
    EngineResult result = is_new ? engine_start(&engine, NULL) : engine_follow(&engine);

    if (result.state == ENGINE_DRIVER_FAILED || result.state == ENGINE_STORE_FAILED)
        return retry(r, result.reason);
    if (result.state == ENGINE_ENDED && is_finally &&
        runner_job_state(job.entry) != JOB_SUCCEEDED) {
        if (reconcile_save(r) < 0)
            return retry(r, "CannotRecord");
        reconcile_event(r, EVENT_WARNING, "FinallyFailed", "%s: %s",
                        json_text_at(job.entry, "name"), json_text_at(job.entry, "resultMessage"));
    }
    if (result.state == ENGINE_PENDING && !is_new &&
        streq(status_reason(&r->status), REASON_SILENT))
        return outcome_after(
            outcome_stalled(r, REASON_SILENT, "%s", operation_in(r->status.draft).description),
            result.again_in);
    return outcome_of_engine(r, result);
}
