#include "base/text.h"
#include "reconcilers/salt/client/survey.h"
#include "reconcilers/salt/orchestration/driver.h"

/* How long a job that was accepted has to show itself before it is asked after. */
#define FIRST_POLL (10 * SECONDS)
#define FIRST_POLL_WITHOUT_EVENTS (2 * SECONDS)

/* Salt drops an argument that it does not know, so a misspelt one here would go unnoticed. */
static json_t *arguments_for(const SequenceRun *run, const json_t *job, const json_t *pillar)
{
    const json_t *step = run->next.step;
    json_t *arguments =
        json_pack("{ss sO ss sb sO}", "orchestration_jid", json_text_at(job, "key"), "mods",
                  json_at(step, "mods"), "saltenv", text_or(json_text_at(step, "saltenv"), "base"),
                  "test", json_bool_at(run->r->spec, "test"), "pillar", pillar);
    json_put_text(arguments, "pillarenv", json_text_at(step, "pillarenv"));

    json_t *exclude = json_array();
    JSON_EACH(sls, json_at(step, "exclude"))
        json_array_append_new(exclude, json_pack("{sO}", "sls", sls));
    json_put(arguments, "exclude", exclude);
    return arguments;
}

/* A run that has begun goes on with an outdated runner, so that no clean-up is left waiting. */
static bool master_takes_jobs(const SequenceRun *run)
{
    int64_t revision = json_int_at(run->master, "status.runnerRevision");
    if (is_ready(run->master))
        return revision >= RUNNER_REVISION;
    return revision > 0 && has_sent_any_job(run->r->status.draft) &&
           json_find(json_at(run->master, "status.conditions"), "reason", RUNNER_NEEDED);
}

/* r->error says why. If an earlier request may still be on its way, its key is withdrawn first. */
static int refuse(StepJob *job, const char *reason, Report *report)
{
    Error refusal = job->r->error;
    if (refusal.code != ERROR_INVALID)
        return -1;
    if (runner_job_in_flight(job->entry)) {
        JobLookup lookup = step_lookup(job, STOP_UNLESS_BEGUN);
        AUTO(Finding) finding = {0};
        if (lookup_job(&lookup, &finding, &job->r->error) < 0)
            return -1;
        if (finding.kind != FOUND_WITHDRAWN)
            return step_await_poll(job, report);
    }
    job->verdict = (Verdict){JOB_FAILED, reason, xstrdup(refusal.message)};
    return step_report_verdict(job, report);
}

int step_prepare(void *data, Report *report)
{
    StepJob *job = data;
    SequenceRun *run = job->run;
    Reconcile *r = job->r;
    const char *refusal = "Refused";
    if (!runner_job_in_flight(job->entry) && (!run->api || !master_takes_jobs(run)))
        return step_await_master(job, report);

    /* The engine only looks for a restored step. */
    if (!run->next.is_finally && json_bool_at(r->status.draft, "restored")) {
        report->state = REPORT_READY;
        return 0;
    }
    report->reason = "CannotStart";
    if (!run->next.is_finally && run->sequence->may_start &&
        run->sequence->may_start(r, run->next.step, &refusal) < 0)
        return refuse(job, refusal, report);

    pillar_done(&job->pillar);
    job->pillar = (Pillar){0};
    if (pillar_gather(r, run->next.step, &job->pillar) < 0) {
        report->reason = "PillarUnusable";
        return -1;
    }
    job->pillar_is_whole = true;

    /* Logging in first keeps short the time in which a crash leaves the job in doubt. */
    if (!reconcile_claim_peer(r, salt_api_peer(run->api)))
        return 0;
    if (salt_login(run->api, r->http, &r->error) < 0 ||
        pillar_fetch_key(r, run->api, &job->pillar) < 0)
        return -1;
    if (runner_job_in_flight(job->entry))
        run_describe(run, "Running", "the master has not begun it; sending it again");
    report->state = REPORT_READY;
    return 0;
}

int step_start(void *data, Report *report)
{
    StepJob *job = data;
    SequenceRun *run = job->run;
    Reconcile *r = job->r;
    AUTO(json_t) *values = NULL;
    *report = (Report){.reason = "CannotStart", .no_effect = true};
    if (pillar_argument(&job->pillar, run->next.step, json_text_at(job->entry, "key"), &values,
                        &r->error) < 0)
        return -1;
    AUTO(json_t) *arguments = arguments_for(run, job->entry, values);
    step_track(job, true);

    bool in_doubt = false;
    if (salt_start(run->api, r->http, "lastop.orchestrate", arguments, &in_doubt, &r->error) < 0) {
        report->no_effect = !in_doubt;
        return -1;
    }

    /* The jid in the reply may be that of a duplicate, so the claim's is waited for. */
    job->memory->last_sign = clock_now();
    job->memory->poll_at =
        clock_now() + (run->events_arrive ? FIRST_POLL : FIRST_POLL_WITHOUT_EVENTS);
    *report = (Report){REPORT_UNCONFIRMED, .again_in = AT_ONCE};
    return 0;
}
