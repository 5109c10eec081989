/* NS instances for `lastop osm`. With nowhere to remember anything, it goes by OSM's records alone.
 */

#include "base/redact.h"
#include "base/text.h"
#include "cli/osm.h"
#include "reconcilers/osm/instance/driver.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/ns_create.h"
#include "reconcilers/osm/instance/ns_pending.h"
#include "reconcilers/osm/instance/ns_status.h"

#define SECRET_SIZE_MAX MIB
#define BACKOFF_FIRST (100 * MILLISECONDS)
/* Of requests that fail without a refusal, and of looks in a row that fail. */
#define ATTEMPTS_MAX 5

void survey_done(Survey *survey)
{
    ns_step_done(&survey->step);
    ns_facts_done(&survey->facts);
    ns_order_done(&survey->order);
    free(survey->known_id);
    free(survey->forgiven_id);
}

static bool is_file_name(const char *name)
{
    return !strchr(name, '/') && !starts_with(name, "..") && !streq(name, ".");
}

static int read_secret(void *data, const char *name, const char *key, json_t **ret, Error *error)
{
    const Workspace *w = data;
    if (!w->secrets_dir)
        return fail(error, ERROR_NOT_FOUND, "give --secrets for the key %s of Secret %s", key,
                    name);
    if (!is_file_name(name) || !is_file_name(key))
        return fail(error, ERROR_INVALID, "%s and %s are no Secret's name and key", name, key);

    AUTO(char) *path = format("%s/%s/%s", w->secrets_dir, name, key);
    AUTO(Buf) file = buf_make(SECRET_SIZE_MAX);
    if (file_read(path, &file, error) < 0)
        return -1;
    *ret = json_stringn_nocheck(buf_text(&file), file.size);
    return 0;
}

int survey_start(Survey *survey, const Workspace *w, const OpsService *service, Error *error)
{
    survey->name = service->name;
    return ns_order_make(&survey->order, service->spec, read_secret, (void *)w, error);
}

int survey_look(Survey *survey, const Workspace *w, const Values *recreate, Error *error)
{
    const char *known = survey->leftover_id ?: text_or(survey->known_id, "");
    ns_facts_done(&survey->facts);
    if (ns_gather(&survey->facts, w->nbi, survey->name, known, survey->order.nsd, error) < 0)
        return -1;
    if (!survey->forgiven_id)
        survey->forgiven_id = xstrdup(ns_id(ns_newest(&survey->facts)));

    NsIntent intent = {survey->leftover_id ? NULL : &survey->order, w->sync->options.owner, known,
                       .forgiven_id = survey->forgiven_id, .wall = clock_wall()};
    for (size_t i = 0; recreate && i < recreate->count; i++)
        if (streq(recreate->items[i], ns_id(survey->facts.instance)))
            intent.recreate_id = recreate->items[i];

    ns_step_done(&survey->step);
    survey->step = ns_step_next(&intent, &survey->facts);
    replace_string(&survey->step.message, redact(survey->step.message, survey->order.secrets));
    return 0;
}

static const SyncItem *unless_in_sync(const Workspace *w, const Package *package)
{
    const SyncItem *item = package ? &w->sync->items[package->position] : NULL;
    return item && !sync_item_succeeded(item) ? item : NULL;
}

const SyncItem *survey_awaited(const Survey *survey, const Workspace *w)
{
    if (survey->leftover_id || json_array_size(survey->facts.namesakes))
        return NULL;
    const Package *nsd = repository_find(w->repository, PACKAGE_NSD, survey->order.nsd);
    const SyncItem *awaited = unless_in_sync(w, nsd);
    for (size_t i = 0; nsd && i < nsd->dependency_count; i++)
        awaited = awaited ?: unless_in_sync(w, nsd->dependencies[i].package);
    return awaited;
}

typedef struct {
    Survey survey;
    char *shown;
    bool ended, failed;
    int failed_looks, failed_requests;
    Usec resume_at;     /* after a failure */
    Status status;      /* in memory, for the engine */
    char *draft_id;     /* a draft that another writer may be about to instantiate, */
    Usec draft_seen_at; /* and when it was first seen */
} Job;

typedef struct {
    const Workspace *w;
    const Patience *patience;
    Job *jobs;
    size_t count;
} Jobs;

static void jobs_done(Jobs *all)
{
    for (size_t i = 0; i < all->count; i++) {
        survey_done(&all->jobs[i].survey);
        free(all->jobs[i].shown);
        status_done(&all->jobs[i].status);
        free(all->jobs[i].draft_id);
    }
    free(all->jobs);
}
DEFINE_AUTO_VALUE(Jobs, jobs_done)

static void show(Job *job, int progress, const char *text)
{
    AUTO(char) *line = format("instance %s: %s", job->survey.name, text);
    if (!live_show(progress, line) && !streq(line, text_or(job->shown, "")))
        live_print(false, "%s", line);
    replace_string(&job->shown, TAKE(line));
}

static void end(Job *job, bool failed, const char *text)
{
    AUTO(char) *masked = redact(text, job->survey.order.secrets);
    JSON_EACH(warning, job->survey.step.warnings)
        live_print(true, "warning: instance %s: %s", job->survey.name, json_text(warning));
    live_print(failed, "%sinstance %s: %s", failed ? "error: " : "", job->survey.name, masked);
    job->ended = true;
    job->failed = failed;
}

/* Ends the job, or has it pause for longer each time. */
static void note_failure(Job *job, int *count, const Error *error)
{
    bool is_refusal = error->code == ERROR_INVALID || error->code == ERROR_DENIED;
    if (error->code == ERROR_CONFLICT)
        return;
    if (is_refusal || ++*count == ATTEMPTS_MAX)
        end(job, true, error->message);
    job->resume_at = clock_now() + (BACKOFF_FIRST << *count);
}

static NsJob ns_job_for(const Jobs *all, Job *job, Error *error)
{
    const Survey *survey = &job->survey;
    return (NsJob){&job->status,          error,          all->w->nbi,
                   survey->order.secrets, &survey->facts, &survey->step};
}

static void send_request(const Jobs *all, Job *job)
{
    Error error;
    NsJob request = ns_job_for(all, job, &error);
    show(job, 0, job->survey.step.message);
    ns_job_start(&request);
    if (request.request_failed)
        note_failure(job, &job->failed_requests, &error);
}

/* Returns whether the job's own request is still to be waited for. */
static bool follow(const Jobs *all, Job *job)
{
    Error error;
    NsJob request = ns_job_for(all, job, &error);
    bool was_in_doubt = ns_job_stage(&job->status) == STAGE_IN_DOUBT;
    EngineResult result = ns_job_follow(&request);
    const json_t *status = job->status.draft;

    if (result.state == ENGINE_DRIVER_FAILED) {
        note_failure(job, &job->failed_looks, &error);
        return true;
    }
    job->failed_looks = 0;
    if (result.state == ENGINE_ABSENT)
        ns_status_resolve(&job->status);
    else if (result.state == ENGINE_ENDED && was_in_doubt)
        end(job, true,
            "the request to upgrade got no answer and has left no trace in OSM; it may still "
            "arrive, so only another run repeats it");
    else if (ns_job_stage(&job->status) == STAGE_IN_DOUBT)
        show(job, 0, "no answer from OSM; looking for the request's effect");
    else if (result.state == ENGINE_PENDING && !was_in_doubt)
        show(job, (int)json_int_at(status, "lastOperation.progress"),
             operation_in(status).description);
    return job->ended || result.state == ENGINE_PENDING;
}

/* Returns whether the draft's maker should be given more time. */
static bool yields_to_draft(Job *job)
{
    const char *id = ns_id(job->survey.step.draft);
    /* An instance that is being removed loses its operations first, and then looks like a draft. */
    if (!*id || job->survey.facts.instance || streq(id, text_or(job->survey.known_id, "")))
        return false;
    if (!streq(id, text_or(job->draft_id, ""))) {
        replace_string(&job->draft_id, xstrdup(id));
        job->draft_seen_at = clock_now();
    }
    return clock_now() < job->draft_seen_at + NS_PATIENCE;
}

static void discard_draft(const Jobs *all, Job *job)
{
    Error error;
    show(job, 0, "removing a record of it that was never deployed");
    if (ns_discard(all->w->nbi, ns_id(job->survey.step.draft), &error) < 0)
        note_failure(job, &job->failed_requests, &error);
}

static void give_up(Job *job)
{
    const NsStep *step = &job->survey.step;
    bool replaceable = streq(step->reason, NS_BROKEN) || streq(step->reason, NS_CANNOT_CHANGE);
    AUTO(char) *text =
        format("%s%s%s", step->message,
               replaceable ? "; to destroy it and create it anew, give --recreate " : "",
               replaceable ? ns_id(job->survey.facts.instance) : "");
    end(job, true, text);
}

static void take_step(const Jobs *all, Job *job)
{
    const NsStep *step = &job->survey.step;
    switch (step->action) {
    case NS_NONE:
        end(job, false, step->message);
        break;
    case NS_FOLLOW:
    case NS_PAUSE:
        show(job, history_progress(step->running), step->message);
        break;
    case NS_WAIT:
    case NS_STALL:
        give_up(job);
        break;
    case NS_CREATE:
    case NS_UPGRADE:
    case NS_REMOVE:
        send_request(all, job);
        break;
    }
}

static void advance(const Jobs *all, Job *job)
{
    Error error;
    Survey *survey = &job->survey;
    if (ns_job_stage(&job->status) == STAGE_STARTED && follow(all, job))
        return;
    replace_string(&survey->known_id, xstrdup(json_text_at(job->status.draft, "instanceId")));
    if (survey_look(survey, all->w, all->patience->recreate, &error) < 0 ||
        (survey->step.takes_over && ns_set_heir(all->w->nbi, survey->facts.instance,
                                                all->w->sync->options.owner.name, &error) < 0)) {
        note_failure(job, &job->failed_looks, &error);
        return;
    }
    job->failed_looks = 0;

    const SyncItem *awaited = survey_awaited(survey, all->w);
    AUTO(char) *wait = awaited
                           ? format("waiting for the %s %s",
                                    package_kind_name(awaited->package->kind), awaited->package->id)
                           : NULL;
    bool yields = yields_to_draft(job);
    if (ns_job_stage(&job->status) == STAGE_IN_DOUBT && follow(all, job))
        return;

    if (wait)
        end(job, true, wait);
    else if (yields)
        show(job, 0, "waiting for another writer, which has begun to create it");
    else if (survey->step.draft)
        discard_draft(all, job);
    else
        take_step(all, job);
}

static size_t run_all(const Jobs *all)
{
    const Stop *stop = http_stop(all->w->http);
    for (Usec started = clock_now();;) {
        size_t open = 0, failed = 0;
        bool over = stop_requested(stop) || clock_now() > all->patience->deadline;
        for (Job *job = all->jobs; job && job < all->jobs + all->count; job++) {
            if (!job->ended && over)
                end(job, true, "stopped waiting; what OSM has begun goes on");
            if (!job->ended && clock_now() >= job->resume_at)
                advance(all, job);
            open += !job->ended;
            failed += job->failed;
        }
        if (open == 0)
            return failed;
        stop_sleep(stop, ns_poll_delay(clock_now() - started));
    }
}

size_t apply_services(const Workspace *w, const Patience *patience)
{
    AUTO(Jobs) all = {w, patience};
    for (size_t i = 0; i < w->repository->services.count; i++) {
        Error error;
        const OpsService *service = &w->repository->services.items[i];
        if (service->invalid)
            continue;
        APPEND(all.jobs, all.count, (Job){.status = status_in_memory()});
        if (survey_start(&all.jobs[all.count - 1].survey, w, service, &error) < 0)
            end(&all.jobs[all.count - 1], true, error.message);
    }
    return run_all(&all);
}

size_t apply_removals(const Workspace *w, const json_t *leftovers, const Patience *patience)
{
    AUTO(Jobs) all = {w, patience};
    JSON_EACH(leftover, leftovers)
        APPEND(
            all.jobs, all.count,
            (Job){{json_text_at(leftover, "name"), ns_id(leftover)}, .status = status_in_memory()});
    return run_all(&all);
}
