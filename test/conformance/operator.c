/* The operator as a Program: the real manager, controllers and reconcilers, without their threads.
 * When manager_run goes to sleep, the queues are worked off here, in place of the workers. */

#include "base/log.h"
#include "base/thread.h"
#include "controller/runtime/runner.h"
#include "test/conformance/api_server.h"
#include "test/conformance/trial.h"
#include "test/conformance/watches.h"
#include "test/conformance/wrap.h"

#define RUNS_PER_TICK_MAX 50

typedef struct {
    Controller *controller;
    Queue *queue;
} Worker;

static Worker *workers;
static size_t worker_count;
static Queue *newest_queue;

WRAP(queue_new);
Queue *__wrap_queue_new(void)
{
    return newest_queue = __real_queue_new();
}

WRAP(manager_control);
Controller *__wrap_manager_control(Manager *manager, const ControllerSpec *spec)
{
    Controller *controller = __real_manager_control(manager, spec);
    APPEND(workers, worker_count, (Worker){controller, newest_queue});
    return controller;
}

/* So Salt has no event stream, and its jobs are polled. */
WRAP(thread_start);
Thread *__wrap_thread_start(UNUSED const char *name, UNUSED void (*run)(void *data),
                            UNUSED void *data)
{
    return NULL;
}

WRAP(events_record);
void __wrap_events_record(UNUSED Events *events, UNUSED const Resource *resource,
                          UNUSED const json_t *object, UNUSED EventType type,
                          UNUSED const char *reason, UNUSED const char *message)
{
}

WRAP(log_write);
void __wrap_log_write(UNUSED LogLevel level, UNUSED const char *message, ...)
{
}

static bool run_next_key(const Worker *worker)
{
    Usec now = clock_now(), waited = 0;
    const char *key = queue_take(worker->queue, now, &waited);
    if (!key)
        return false;

    bool had_peer = false;
    Outcome outcome = reconcile_run(worker->controller, key, &had_peer);
    if (outcome.kind == OUTCOME_RETRY)
        queue_failed(worker->queue, key, outcome.after, now);
    else if (outcome.kind == OUTCOME_POSTPONED)
        queue_postponed(worker->queue, key, outcome.after, now);
    else
        queue_done(worker->queue, key, outcome.after, now);
    return true;
}

static bool run_any_key(void)
{
    watches_deliver();
    for (size_t i = 0; i < worker_count; i++)
        if (run_next_key(&workers[i]))
            return true;
    return false;
}

static void run_what_is_due(void)
{
    for (int runs = 0; !trial.crashed && run_any_key(); runs++)
        if (runs == RUNS_PER_TICK_MAX) {
            violation("a reconciler runs again and again without a pause");
            return;
        }
}

static bool work_until_trial_ends(void)
{
    for (run_what_is_due(); trial_goes_on(); run_what_is_due())
        trial_tick();
    return false;
}

static void run(void)
{
    AUTO(KubeConfig) config = {json_pack("{ss}", "server", "https://" API_SERVER), json_object()};
    AUTO(Stop) *stop = stop_new();
    AUTO(Manager) *manager = manager_new(
        &(ManagerOptions){&config, OPERATOR_NAMESPACE, .concurrency = 1, .runner = reconcile_run});
    trial.subject->install(manager);

    Error error;
    if (manager_run(manager, stop, &error) < 0)
        violation("the manager failed: %s", error.message);
    watches_close();
    free(TAKE(workers));
    worker_count = 0;
}

static bool reports_success(void)
{
    const json_t *resource = api_get(trial.path);
    return trial.subject->deletes ? !resource : is_ready(resource);
}

const Program OPERATOR = {run, work_until_trial_ends, reports_success};
