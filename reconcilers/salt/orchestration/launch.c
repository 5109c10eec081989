/* Sends a step's job. Its key is saved first, so whatever happens next it can be looked for. */

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/salt/client/survey.h"
#include "reconcilers/salt/orchestration/run.h"

/* How long a job that was accepted has to show itself before it is asked after. */
#define FIRST_POLL (10 * SECONDS)
#define FIRST_POLL_WITHOUT_EVENTS (2 * SECONDS)

/* Salt drops an argument that it does not know, so a misspelt one here would go unnoticed. */
static json_t *arguments_for(const Course *course, const json_t *job, const json_t *pillar)
{
    const json_t *step = course->move.step;
    json_t *arguments =
        json_pack("{ss sO ss sb sO}", "orchestration_jid", json_text_at(job, "key"), "mods",
                  json_at(step, "mods"), "saltenv", text_or(json_text_at(step, "saltenv"), "base"),
                  "test", json_bool_at(course->r->spec, "test"), "pillar", pillar);
    json_put_text(arguments, "pillarenv", json_text_at(step, "pillarenv"));

    json_t *exclude = json_array();
    JSON_EACH(sls, json_at(step, "exclude"))
        json_array_append_new(exclude, json_pack("{sO}", "sls", sls));
    json_put(arguments, "exclude", exclude);
    return arguments;
}

int course_may_start(Course *course, const char **ret_reason)
{
    *ret_reason = "Refused";
    if (course->move.is_finally || !course->sequence->may_start)
        return 0;
    return course->sequence->may_start(course->r, course->move.step, ret_reason);
}

int course_send(Course *course, json_t *job, const Pillar *pillar, bool *ret_in_doubt)
{
    Reconcile *r = course->r;
    AUTO(json_t) *values = NULL;
    if (pillar_argument(pillar, course->move.step, json_text_at(job, "key"), &values, &r->error) <
        0)
        return -1;
    AUTO(json_t) *arguments = arguments_for(course, job, values);
    Memo *memo = course_track(course, job, true);

    /* The jid in the reply may be that of a duplicate, so the claim's is waited for. */
    if (salt_start(course->api, r->http, "lastop.orchestrate", arguments, ret_in_doubt, &r->error) <
        0)
        return -1;
    memo->last_sign = clock_now();
    memo->poll_at = clock_now() + (course->hearing ? FIRST_POLL : FIRST_POLL_WITHOUT_EVENTS);
    return 0;
}

static json_t *intend(Course *course, const char *pillar_versions)
{
    Reconcile *r = course->r;
    AUTO(char) *identity = format("%s/%s/%s", r->resource->kind, r->key, finalizer_id(r));
    json_t *job = runner_job_prepare(r->status.draft, course->move.step, course->move.is_finally,
                                     identity, clock_wall());
    runner_job_renew_undoing(r->status.draft, course->move.step, course->finally, identity,
                             clock_wall());
    json_put_text(job, "claimStore", json_text_at(course->master, "status.claimStore"));
    json_put_text(job, "pillarVersions", pillar_versions);
    runner_job_set_state(job, JOB_STARTING);
    return job;
}

/* A restored step may have run since the backup was made, so it is only looked for. */
static Outcome look_for_restored(Course *course)
{
    intend(course, "");
    course_describe(course, "Restoring", "looking for its earlier run");
    return course_go_on(course);
}

static Outcome save_and_send(Course *course, const Pillar *pillar)
{
    Reconcile *r = course->r;
    json_t *job = intend(course, pillar->versions);
    course_describe(course, "Running", NULL);

    /* Even if only the save's reply was lost, nothing has been sent. */
    bool in_doubt = false;
    bool saved = reconcile_save(r) == 0;
    if (saved && course_send(course, job, pillar, &in_doubt) == 0)
        return course_go_on(course);
    if (!in_doubt)
        runner_job_set_state(job, JOB_PENDING);
    return course_retry(course, "CannotStart");
}

/* A run that has begun goes on with an outdated runner, so that no clean-up is left waiting. */
static bool master_takes_jobs(const Course *course)
{
    int64_t revision = json_int_at(course->master, "status.runnerRevision");
    if (is_ready(course->master))
        return revision >= RUNNER_REVISION;
    return revision > 0 && move_has_acted(course->r->status.draft) &&
           json_find(json_at(course->master, "status.conditions"), "reason", RUNNER_NEEDED);
}

Outcome course_launch(Course *course)
{
    Reconcile *r = course->r;
    const Move *move = &course->move;

    if (!move->is_finally && json_bool_at(r->spec, "suspend"))
        return outcome_waiting(r, "Suspended", "spec.suspend holds step %s back",
                               json_text_at(move->step, "name"));
    if (!course->api || !master_takes_jobs(course))
        return course_await_master(course);
    if (!move->is_finally && json_bool_at(r->status.draft, "restored"))
        return look_for_restored(course);

    const char *refusal = NULL;
    if (course_may_start(course, &refusal) < 0)
        return r->error.code == ERROR_INVALID
                   ? course_conclude(course, OPERATION_FAILED, refusal, r->error.message)
                   : course_retry(course, "CannotStart");

    AUTO(Pillar) pillar = {0};
    if (pillar_gather(r, move->step, &pillar) < 0)
        return course_retry(course, "PillarUnusable");

    /* Logging in first keeps short the time in which a crash leaves the job in doubt. */
    if (!reconcile_claim_peer(r, salt_api_peer(course->api)))
        return outcome_unchanged();
    if (salt_login(course->api, r->http, &r->error) < 0 ||
        pillar_fetch_key(r, course->api, &pillar) < 0)
        return course_retry(course, "CannotStart");
    return save_and_send(course, &pillar);
}
