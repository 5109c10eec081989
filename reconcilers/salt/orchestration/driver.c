#include "reconcilers/salt/orchestration/driver.h"

#include "base/text.h"

#define LINK_RECHECK (1 * SECONDS)

void step_track(const StepJob *job, bool unsent)
{
    tracker_track(job->run->salt->tracker,
                  &(Tracking){job->r->controller, job->r->key, job->run->master_key,
                              json_text_at(job->entry, "key"), json_text_at(job->entry, "jid"),
                              unsent});
}

JobLookup step_lookup(const StepJob *job, StopKind stop)
{
    return (JobLookup){job->run->api, job->r->http, job->entry, stop, job->memory->ruled_out};
}

int step_await_master(const StepJob *job, Report *report)
{
    const json_t *master = job->run->master;
    const char *name = job->run->sequence->master;
    char *text = NULL;
    if (!master)
        text = format("SaltMaster %s does not exist", name);
    else if (!is_ready(master))
        text = format("SaltMaster %s is not ready: %s", name,
                      text_or(ready_message(master), "it has not been tried yet"));
    /* Its status is from before this process began, or its CRD from an earlier release. */
    else if (job->run->api && !json_at(master, "status.runnerRevision"))
        text = format("SaltMaster %s has no status.runnerRevision yet; if that lasts, apply this "
                      "release's CRDs",
                      name);

    report->state = text ? REPORT_BLOCKED : REPORT_NO_NEWS;
    report->reason = "MasterNotReady";
    report->again_in = text ? 0 : LINK_RECHECK;
    replace_string(&report->description, text);
    return 0;
}

int step_await_poll(const StepJob *job, Report *report)
{
    report->state = REPORT_RUNNING;
    report->again_in = MAX(job->memory->poll_at - clock_now(), AT_ONCE);
    replace_string(&report->description, NULL);
    return 0;
}

int step_report_verdict(const StepJob *job, Report *report)
{
    RunnerJobState state = job->verdict.state;
    report->state = state == JOB_SUCCEEDED   ? REPORT_SUCCEEDED
                    : state == JOB_FAILED    ? REPORT_FAILED
                    : state == JOB_CANCELLED ? REPORT_CANCELLED
                                             : REPORT_UNKNOWN;
    report->reason = job->verdict.reason;
    replace_string(&report->description, xstrdup(job->verdict.message));
    return 0;
}
