#include "reconcilers/osm/workspace/instances.h"

#include "base/redact.h"
#include "base/text.h"
#include "reconcilers/osm/instance/driver.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/ns_create.h"
#include "reconcilers/osm/instance/ns_pending.h"
#include "reconcilers/osm/instance/ns_status.h"

#define SECRET_SIZE_MAX MIB
#define BACKOFF_FIRST (100 * MILLISECONDS)
/* OSM may never end an operation that it has lost. Only a later one in its history shows that. */
#define STUCK_CHECK_AFTER (1 * MINUTES)
/* Of requests that fail without a refusal, and of reads in a row that fail. */
#define ATTEMPTS_MAX 5

void instance_done(Instance *instance)
{
    ns_step_done(&instance->step);
    ns_facts_done(&instance->facts);
    ns_desired_done(&instance->desired);
    free(instance->retry_marker);
}

static bool is_file_name(const char *name)
{
    return !strchr(name, '/') && !starts_with(name, "..") && !streq(name, ".");
}

static int read_secret(void *data, const char *name, const char *key, json_t **ret, Error *error)
{
    const char *directory = ((const Instance *)data)->w->secrets_dir;
    if (!directory)
        return fail(error, ERROR_NOT_FOUND, "give --secrets for the key %s of Secret %s", key,
                    name);
    if (!is_file_name(name) || !is_file_name(key))
        return fail(error, ERROR_INVALID, "%s and %s are no Secret's name and key", name, key);

    AUTO(char) *path = format("%s/%s/%s", directory, name, key);
    AUTO(Buf) file = buf_make(SECRET_SIZE_MAX);
    if (file_read(path, &file, error) < 0)
        return -1;
    *ret = json_stringn_nocheck(buf_text(&file), file.size);
    return 0;
}

int instance_read_spec(Instance *instance, const json_t *spec, Error *error)
{
    return ns_desired_make(&instance->desired, spec, read_secret, instance, error);
}

static const SyncItem *unless_in_sync(const Workspace *w, const Package *package)
{
    const SyncItem *item = package ? &w->sync->items[package->position] : NULL;
    return item && !sync_item_succeeded(item) ? item : NULL;
}

static const SyncItem *first_not_in_sync(const Workspace *w, const char *nsd_id)
{
    const Package *nsd = repository_find(w->repository, PACKAGE_NSD, nsd_id);
    const SyncItem *item = unless_in_sync(w, nsd);
    for (size_t i = 0; nsd && i < nsd->dependency_count; i++)
        item = item ?: unless_in_sync(w, nsd->dependencies[i].package);
    return item;
}

int instance_look(Instance *instance, const char *known_id, Error *error)
{
    const Workspace *w = instance->w;
    const NsDesired *desired = instance->leftover_id ? NULL : &instance->desired;
    NsFacts *facts = &instance->facts;
    known_id = instance->leftover_id ?: known_id;
    ns_facts_done(facts);
    if (ns_gather(facts, w->nbi, instance->name, known_id, instance->desired.nsd, error) < 0)
        return -1;
    if (!instance->retry_marker)
        instance->retry_marker = xstrdup(ns_id(ns_newest(facts)));

    NsIntent intent = {desired, w->sync->options.owner, known_id,
                       .retry_marker = instance->retry_marker, .wall = clock_wall()};
    if (json_contains(w->recreate, ns_id(facts->instance)))
        intent.recreate_id = ns_id(facts->instance);

    NsStep *step = &instance->step;
    ns_step_done(step);
    *step = ns_step_next(&intent, facts);
    replace_string(&step->message, redact(step->message, instance->desired.secrets));
    bool would_create = desired && json_array_size(facts->same_name) == 0;
    instance->awaited = would_create ? first_not_in_sync(w, desired->nsd) : NULL;
    return 0;
}

/* The work on one instance. */
typedef struct {
    Instance instance;
    Status status;
    char *shown; /* the last line of progress */
    bool ended, failed;
    int failed_reads, failed_requests;
    Usec resume_at;          /* after a failure */
    char *undeployed_id;     /* a record that another writer may be about to instantiate, */
    Usec undeployed_seen_at; /* and when it was first seen */
} Task;

static void task_done(Task *task)
{
    instance_done(&task->instance);
    status_done(&task->status);
    free(task->shown);
    free(task->undeployed_id);
}

static const char *known_id(const Task *task)
{
    return json_text_at(task->status.draft, "instanceId");
}

static void show(Task *task, int progress, const char *text)
{
    const Workspace *w = task->instance.w;
    AUTO(char) *line = format("instance %s: %s", task->instance.name, text);
    if (!w->show_progress(progress, line) && !streq(line, text_or(task->shown, "")))
        w->tell(LOG_LEVEL_INFO, "%s", line);
    replace_string(&task->shown, TAKE(line));
}

static void end(Task *task, bool failed, const char *text)
{
    const Instance *instance = &task->instance;
    AUTO(char) *masked = redact(text, instance->desired.secrets);
    JSON_EACH(warning, instance->step.warnings)
        instance->w->tell(LOG_LEVEL_WARN, "instance %s: %s", instance->name, json_text(warning));
    instance->w->tell(failed ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "instance %s: %s", instance->name,
                      masked);
    task->ended = true;
    task->failed = failed;
}

/* Ends the task, or has it pause for longer each time. */
static void note_failure(Task *task, int *count, const Error *error)
{
    bool is_refusal = error->code == ERROR_INVALID || error->code == ERROR_DENIED;
    if (error->code == ERROR_CONFLICT)
        return;
    if (is_refusal || ++*count == ATTEMPTS_MAX)
        end(task, true, error->message);
    task->resume_at = clock_now() + (BACKOFF_FIRST << *count);
}

static NsJob job_for(Task *task, Error *error)
{
    const Instance *i = &task->instance;
    return (NsJob){&task->status, error, i->w->nbi, i->desired.secrets, &i->facts, &i->step};
}

static void send_request(Task *task)
{
    Error error;
    NsJob job = job_for(task, &error);
    show(task, 0, task->instance.step.message);
    ns_job_start(&job);
    if (job.request_failed)
        note_failure(task, &task->failed_requests, &error);
}

/* Returns whether the task's own request is still to be waited for. */
static bool follow(Task *task)
{
    Error error;
    NsJob job = job_for(task, &error);
    bool was_in_doubt = ns_job_stage(&task->status) == STAGE_IN_DOUBT;
    EngineResult result = ns_job_follow(&job);
    const json_t *progress = json_at(task->status.draft, "lastOperation.progress");

    if (result.state == ENGINE_DRIVER_FAILED) {
        note_failure(task, &task->failed_reads, &error);
        return true;
    }
    task->failed_reads = 0;
    if (result.state == ENGINE_ABSENT)
        ns_status_resolve(&task->status);
    else if (result.state == ENGINE_ENDED && was_in_doubt)
        end(task, true,
            "the request to upgrade got no answer and has left no trace in OSM; it may still "
            "arrive, so only another run repeats it");
    else if (ns_job_stage(&task->status) == STAGE_IN_DOUBT)
        show(task, 0, "no answer from OSM; looking for the request's effect");
    else if (result.state == ENGINE_PENDING && !was_in_doubt)
        show(task, progress ? (int)json_integer_value(progress) : NO_PROGRESS,
             operation_in(task->status.draft).description);
    return task->ended || result.state == ENGINE_PENDING;
}

/* Whether the writer that made an undeployed record should get more time to instantiate it. */
static bool waits_for_other_writer(Task *task)
{
    const char *id = ns_id(task->instance.step.undeployed);
    /* An instance that is being removed loses its operations first, and then looks undeployed. */
    if (!*id || task->instance.facts.instance || streq(id, known_id(task)))
        return false;
    if (!streq(id, text_or(task->undeployed_id, ""))) {
        replace_string(&task->undeployed_id, xstrdup(id));
        task->undeployed_seen_at = clock_now();
    }
    return clock_now() < task->undeployed_seen_at + NS_GRACE_PERIOD;
}

static void discard_undeployed(Task *task)
{
    Error error;
    show(task, 0, "removing a record of it that was never deployed");
    if (ns_discard(task->instance.w->nbi, ns_id(task->instance.step.undeployed), &error) < 0)
        note_failure(task, &task->failed_requests, &error);
}

static void give_up(Task *task)
{
    const NsStep *step = &task->instance.step;
    bool replaceable = streq(step->reason, NS_BROKEN) || streq(step->reason, NS_CANNOT_CHANGE);
    AUTO(char) *advice = format("%s; to destroy it and create it anew, give --recreate %s",
                                step->message, ns_id(task->instance.facts.instance));
    end(task, true, replaceable ? advice : step->message);
}

static void take_step(Task *task)
{
    const NsStep *step = &task->instance.step;
    switch (step->action) {
    case NS_NONE:
        end(task, false, step->message);
        break;
    case NS_FOLLOW:
    case NS_PAUSE:
        show(task, history_progress(step->running), step->message);
        break;
    case NS_WAIT:
    case NS_STALL:
        give_up(task);
        break;
    case NS_CREATE:
    case NS_UPGRADE:
    case NS_REMOVE:
        send_request(task);
        break;
    }
}

static void advance(Task *task)
{
    Error error;
    Instance *instance = &task->instance;
    const Workspace *w = instance->w;
    bool is_followed = ns_job_stage(&task->status) == STAGE_STARTED && follow(task);
    Usec age = clock_wall() - operation_in(task->status.draft).started_at;
    if (is_followed && (task->ended || task->failed_reads || age < STUCK_CHECK_AFTER))
        return;
    if (instance_look(instance, known_id(task), &error) < 0 ||
        (instance->step.takes_over && ns_set_new_owner(w->nbi, instance->facts.instance,
                                                       w->sync->options.owner.name, &error) < 0)) {
        note_failure(task, &task->failed_reads, &error);
        return;
    }
    task->failed_reads = 0;
    if (is_followed && instance->step.running)
        return;
    if (is_followed)
        engine_end(&task->status, OPERATION_UNKNOWN, REASON_SUPERSEDED, "OSM has moved on");

    bool waits = waits_for_other_writer(task);
    if (ns_job_stage(&task->status) == STAGE_IN_DOUBT && follow(task))
        return;
    if (instance->awaited) {
        const Package *package = instance->awaited->package;
        AUTO(char) *text =
            format("waiting for the %s %s", package_kind_name(package->kind), package->id);
        end(task, true, text);
    } else if (waits) {
        show(task, 0, "waiting for another writer, which has begun to create it");
    } else if (instance->step.undeployed) {
        discard_undeployed(task);
    } else {
        take_step(task);
    }
}

/* Returns whether any task has not ended. */
static bool advance_all(const Workspace *w, Task *tasks, size_t count)
{
    bool over = stop_requested(http_stop(w->http)) || clock_now() > w->deadline, is_open = false;
    ARRAY_EACH(task, tasks, count) {
        if (!task->ended && over)
            end(task, true, "stopped waiting; what OSM has begun goes on");
        if (!task->ended && clock_now() >= task->resume_at)
            advance(task);
        is_open |= !task->ended;
    }
    return is_open;
}

/* Frees the tasks, and returns how many failed. */
static size_t run_to_end(const Workspace *w, Task *tasks, size_t count)
{
    for (Usec started = clock_now(); advance_all(w, tasks, count);)
        stop_sleep(http_stop(w->http), ns_poll_delay(clock_now() - started));

    size_t failed = 0;
    ARRAY_EACH(task, tasks, count) {
        failed += task->failed;
        task_done(task);
    }
    free(tasks);
    return failed;
}

size_t instances_apply(const Workspace *w)
{
    Task *tasks = NULL;
    size_t count = 0;
    ARRAY_EACH(service, w->repository->services.items, w->repository->services.count) {
        Error error;
        if (service->invalid)
            continue;
        APPEND(tasks, count, (Task){{w, service->name}, status_in_memory()});
        if (instance_read_spec(&tasks[count - 1].instance, service->spec, &error) < 0)
            end(&tasks[count - 1], true, error.message);
    }
    return run_to_end(w, tasks, count);
}

size_t instances_remove(const Workspace *w, const json_t *leftovers)
{
    Task *tasks = NULL;
    size_t count = 0;
    JSON_EACH(leftover, leftovers)
        APPEND(tasks, count,
               (Task){{w, json_text_at(leftover, "name"), ns_id(leftover)}, status_in_memory()});
    return run_to_end(w, tasks, count);
}
