#include "controller/runtime/controller.h"

#include <utlist.h>

#include "base/metrics.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/status/last_operation.h"

/* Including those that have left the pool to talk to peers. */
#define THREADS_MAX 256
/* malloc keeps up to 240 kB of freed memory for each thread, until that thread ends. */
#define WORKER_LIFE (15 * SECONDS)

/* The names are controller-runtime's, so that its dashboards and alerts work. */
static Metric runs_total = {METRIC_COUNTER, "controller_runtime_reconcile_total",
                            "Reconciles, by result."};
static Metric errors_total = {METRIC_COUNTER, "controller_runtime_reconcile_errors_total",
                              "Reconciles that ended in an error."};
static Metric stalls_total = {METRIC_COUNTER, "controller_runtime_terminal_reconcile_errors_total",
                              "Reconciles that ended stalled."};
static Metric run_time = {METRIC_HISTOGRAM, "controller_runtime_reconcile_time_seconds",
                          "Time taken by a reconcile."};
static Metric active_workers = {METRIC_GAUGE, "controller_runtime_active_workers",
                                "Reconciles under way."};
static Metric max_workers = {METRIC_GAUGE, "controller_runtime_max_concurrent_reconciles",
                             "Most reconciles at once, not counting those that talk to a peer."};
static Metric depth = {METRIC_GAUGE, "workqueue_depth", "Keys that are ready to run."};
static Metric adds_total = {METRIC_COUNTER, "workqueue_adds_total", "Keys added."};
static Metric retries_total = {METRIC_COUNTER, "workqueue_retries_total", "Retries with backoff."};
static Metric queue_time = {METRIC_HISTOGRAM, "workqueue_queue_duration_seconds",
                            "Time that a key waited for a worker."};
static Metric work_time = {METRIC_HISTOGRAM, "workqueue_work_duration_seconds",
                           "Time that a worker held a key."};
static Metric unfinished = {METRIC_GAUGE, "workqueue_unfinished_work_seconds",
                            "Time spent so far by the reconciles under way."};
static Metric longest = {METRIC_GAUGE, "workqueue_longest_running_processor_seconds",
                         "Time spent so far by the oldest reconcile under way."};

typedef struct Worker {
    Controller *controller;
    Thread *thread;
    Usec busy_since; /* 0 while idle */
    Usec retire_at;
    struct Worker *next;
} Worker;

struct Controller {
    Manager *manager;
    Cache *cache;
    ControllerSpec spec;
    Runner *runner;
    size_t concurrency;
    char *labels, *queue_labels;

    Mutex mutex;
    Cond has_work, run_ended;
    Queue *queue;
    KeyMemory *memories; /* of the keys that are not running */
    /* Maps of sets: which keys run again when something that they have read changes. A key's topics
     * last until its next run, which names them anew. */
    json_t *keys_by_topic, *topics_by_key;
    bool started, closed;
    Worker *workers;
    Worker *retired; /* the last one, which is yet to be joined */
    size_t threads, running, with_peer;
};

static void count_result(const Controller *c, const char *result, double amount)
{
    AUTO(char) *labels = format("%s,result=\"%s\"", c->labels, result);
    metric_add(&runs_total, labels, amount);
}

Controller *controller_new(Manager *manager, Cache *cache, const ControllerSpec *spec,
                           Runner *runner, int concurrency)
{
    Controller *c = NEW(Controller, manager, cache, *spec, runner, concurrency, .mutex = MUTEX_INIT,
                        .has_work = COND_INIT, .run_ended = COND_INIT, .queue = queue_new(),
                        .keys_by_topic = json_object(), .topics_by_key = json_object());
    c->labels = format("controller=\"%s\"", spec->name);
    c->queue_labels = format("%s,name=\"%s\"", c->labels, spec->name);

    count_result(c, "success", 0);
    count_result(c, "error", 0);
    count_result(c, "requeue_after", 0);
    metric_add(&errors_total, c->labels, 0);
    metric_add(&stalls_total, c->labels, 0);
    metric_add(&adds_total, c->queue_labels, 0);
    metric_add(&retries_total, c->queue_labels, 0);
    metric_set(&max_workers, c->labels, concurrency);
    return c;
}

static void worker_join(Worker *worker)
{
    if (worker)
        thread_join(worker->thread);
    free(worker);
}

void controller_free(Controller *controller)
{
    worker_join(controller->retired);
    queue_free(controller->queue);
    HASH_FREE_ALL(controller->memories, key_memory_free);
    json_decref(controller->keys_by_topic);
    json_decref(controller->topics_by_key);
    free(controller->labels);
    free(controller->queue_labels);
    free(controller);
}

const ControllerSpec *controller_spec(const Controller *controller)
{
    return &controller->spec;
}

Manager *controller_manager(const Controller *controller)
{
    return controller->manager;
}

KeyMemory *controller_take_memory(Controller *controller, const char *key)
{
    LOCKED(&controller->mutex);
    KeyMemory *memory = NULL;
    HASH_FIND_STR(controller->memories, key, memory);
    if (!memory)
        return NEW(KeyMemory, xstrdup(key));
    HASH_DEL(controller->memories, memory);
    return memory;
}

void controller_return_memory(Controller *controller, KeyMemory *owned)
{
    LOCKED(&controller->mutex);
    if (owned->operation || owned->failed_version)
        HASH_ADD_STR(controller->memories, key, owned);
    else
        key_memory_free(owned);
}

static void worker_run(void *data);

static bool has_room(const Controller *c)
{
    return c->running - c->with_peer < c->concurrency;
}

/* While there is room, one worker must be idle, to take the next key or wait for a delayed
 * one. Threads are started only for that, so a quiet controller has one or none. */
static void wake_or_start_worker(Controller *c)
{
    if (c->closed || !has_room(c))
        return;
    if (c->running < c->threads) {
        pthread_cond_signal(&c->has_work);
    } else if (c->threads < THREADS_MAX) {
        c->workers = NEW(Worker, c, .retire_at = clock_now() + WORKER_LIFE, .next = c->workers);
        c->workers->thread = thread_start(c->spec.name, worker_run, c->workers);
        c->threads++;
    }
}

static bool has_more(const Controller *c)
{
    return queue_depth(c->queue, LEVEL_LIVE) + queue_depth(c->queue, LEVEL_BULK) > 0 ||
           queue_next_due(c->queue) != NEVER;
}

static void retire(Controller *c, Worker *worker)
{
    LL_DELETE(c->workers, worker);
    c->threads--;
    worker_join(c->retired);
    c->retired = worker;
    if (has_more(c))
        wake_or_start_worker(c);
}

static void forget_topics(Controller *c, const char *key)
{
    JSON_EACH_MEMBER(topic, member, json_object_get(c->topics_by_key, key)) {
        json_t *keys = json_object_get(c->keys_by_topic, topic);
        json_object_del(keys, key);
        if (json_object_size(keys) == 0)
            json_object_del(c->keys_by_topic, topic);
    }
    json_object_del(c->topics_by_key, key);
}

/* Blocks until there is a key to run. Returns NULL when the worker is to end. */
static const char *begin_run(Controller *c, Worker *worker)
{
    LOCKED(&c->mutex);
    while (!c->closed) {
        Usec now = clock_now(), waited = 0;
        const char *key = has_room(c) ? queue_take(c->queue, now, &waited) : NULL;
        if (key) {
            c->running++;
            worker->busy_since = now;
            forget_topics(c, key);
            metric_observe(&queue_time, c->queue_labels, waited);
            if (has_more(c))
                wake_or_start_worker(c);
            return key;
        }
        if (now >= worker->retire_at) {
            retire(c, worker);
            break;
        }
        Usec due = has_room(c) ? queue_next_due(c->queue) : NEVER;
        cond_wait_until(&c->has_work, &c->mutex, MIN(due, worker->retire_at));
    }
    return NULL;
}

static void measure_run(const Controller *c, Outcome outcome, Usec took)
{
    bool failed = outcome.kind == OUTCOME_RETRY || outcome.kind == OUTCOME_STALLED;
    count_result(c, failed ? "error" : outcome.after == NEVER ? "success" : "requeue_after", 1);
    metric_add(&errors_total, c->labels, failed);
    metric_add(&stalls_total, c->labels, outcome.kind == OUTCOME_STALLED);
    metric_add(&retries_total, c->queue_labels, outcome.kind == OUTCOME_RETRY);
    metric_observe(&run_time, c->labels, took);
    metric_observe(&work_time, c->queue_labels, took);
}

static void end_run(Controller *c, Worker *worker, const char *key, Outcome outcome, bool had_peer)
{
    LOCKED(&c->mutex);
    Usec now = clock_now();
    measure_run(c, outcome, now - worker->busy_since);
    if (outcome.kind == OUTCOME_RETRY)
        queue_failed(c->queue, key, outcome.after, now);
    else if (outcome.kind == OUTCOME_POSTPONED)
        queue_postponed(c->queue, key, outcome.after, now);
    else
        queue_done(c->queue, key, outcome.after, now);

    worker->busy_since = 0;
    c->running--;
    c->with_peer -= had_peer;
    pthread_cond_broadcast(&c->run_ended);
}

static void worker_run(void *data)
{
    Worker *worker = data;
    Controller *c = worker->controller;
    for (const char *key; (key = begin_run(c, worker));) {
        bool had_peer = false;
        Outcome outcome = c->runner(c, key, &had_peer);
        end_run(c, worker, key, outcome, had_peer);
    }
}

void controller_leave_pool(Controller *controller)
{
    LOCKED(&controller->mutex);
    controller->with_peer++;
    if (has_more(controller))
        wake_or_start_worker(controller);
}

static void enqueue(Controller *c, const char *key, Level level)
{
    if (c->started && queue_add(c->queue, key, level, clock_now())) {
        metric_add(&adds_total, c->queue_labels, 1);
        wake_or_start_worker(c);
    }
}

void controller_wake(Controller *controller, const char *key)
{
    LOCKED(&controller->mutex);
    enqueue(controller, key, LEVEL_LIVE);
}

void controller_resync(Controller *controller, const char *namespace)
{
    AUTO(Objects) all = cache_select(controller->cache, NULL, NULL);
    AUTO(char) *prefix = namespace ? format("%s/", namespace) : xstrdup("");

    for (size_t i = 0; i < all.count; i++) {
        LOCKED(&controller->mutex);
        if (starts_with(object_key(all.items[i]), prefix))
            enqueue(controller, object_key(all.items[i]), LEVEL_BULK);
    }
}

void controller_start(Controller *controller)
{
    {
        LOCKED(&controller->mutex);
        controller->started = true;
    }

    /* Until its first run, nothing wakes a resource for its pod or its job. */
    AUTO(Objects) running = cache_select(controller->cache, &BY_RUNNING, "yes");
    for (size_t i = 0; i < running.count; i++)
        controller_wake(controller, object_key(running.items[i]));
    controller_resync(controller, NULL);
}

void controller_close(Controller *controller)
{
    LOCKED(&controller->mutex);
    controller->closed = true;
    pthread_cond_broadcast(&controller->has_work);
}

static Worker *take_workers_if_idle(Controller *c, Usec deadline)
{
    LOCKED(&c->mutex);
    while (c->running > 0 && clock_now() < deadline)
        cond_wait_until(&c->run_ended, &c->mutex, deadline);
    return c->running > 0 ? NULL : TAKE(c->workers);
}

void controller_drain(Controller *controller, Usec deadline)
{
    Worker *workers = take_workers_if_idle(controller, deadline), *worker, *next;
    LL_FOREACH_SAFE(workers, worker, next)
        worker_join(worker);
}

static char *topic_of(const Resource *resource, const Index *index, const char *value)
{
    return format("%s %s %s", resource->kind, index ? index->name : "key", value);
}

static void add_to_set(json_t *map, const char *name, const char *member)
{
    if (!json_object_get(map, name))
        json_object_set_new_nocheck(map, name, json_object());
    json_set_add(json_object_get(map, name), member);
}

void controller_wait_for(Controller *controller, const char *key, const Resource *resource,
                         const Index *index, const char *value)
{
    AUTO(char) *topic = topic_of(resource, index, value ? value : "");
    LOCKED(&controller->mutex);
    add_to_set(controller->keys_by_topic, topic, key);
    add_to_set(controller->topics_by_key, key, topic);
}

static void wake_waiting(Controller *c, const Resource *resource, const Index *index,
                         const char *value)
{
    AUTO(char) *topic = topic_of(resource, index, value);
    JSON_EACH_MEMBER(key, member, json_object_get(c->keys_by_topic, topic))
        enqueue(c, key, LEVEL_LIVE);
}

static void wake_readers(Controller *c, const Resource *resource, const Cache *cache,
                         const Change *change)
{
    if (json_object_size(c->keys_by_topic) == 0)
        return;
    const Object *old = change->before ?: change->after, *new = change->after ?: change->before;
    wake_waiting(c, resource, NULL, object_key(new));
    wake_waiting(c, resource, NULL, ""); /* those that selected everything */
    for (size_t i = 0; cache_index_at(cache, i); i++) {
        const char *left = object_index_value(old, i), *joined = object_index_value(new, i);
        wake_waiting(c, resource, cache_index_at(cache, i), joined);
        if (!streq(left, joined))
            wake_waiting(c, resource, cache_index_at(cache, i), left);
    }
}

void controller_on_change(Controller *controller, const Resource *resource, const Cache *cache,
                          const Change *change)
{
    LOCKED(&controller->mutex);
    wake_readers(controller, resource, cache, change);

    /* Its own status writes must not wake a reconciler, or they would defeat its backoff. */
    if (resource == controller->spec.resource &&
        !object_same_but_status(change->before, change->after))
        enqueue(controller, object_key(change->after ?: change->before), LEVEL_LIVE);
}

void controller_measure(Controller *controller)
{
    Controller *c = controller;
    LOCKED(&c->mutex);
    Usec now = clock_now(), total = 0, most = 0;
    for (const Worker *worker = c->workers; worker; worker = worker->next)
        if (worker->busy_since) {
            total += now - worker->busy_since;
            most = MAX(most, now - worker->busy_since);
        }
    metric_set(&unfinished, c->queue_labels, (double)total / SECONDS);
    metric_set(&longest, c->queue_labels, (double)most / SECONDS);
    metric_set(&active_workers, c->labels, (double)c->running);

    for (Level level = LEVEL_BULK; level <= LEVEL_LIVE; level++) {
        AUTO(char) *labels =
            format("%s,priority=\"%d\"", c->queue_labels, level == LEVEL_LIVE ? 0 : -100);
        metric_set(&depth, labels, (double)queue_depth(c->queue, level));
    }
}
