#include "server/http/workers.h"

#include <utlist.h>

#include "base/thread.h"

struct Workers {
    size_t threads_max, backlog_max;
    void (*on_finished)(void *data);
    void *data;

    Mutex mutex;
    Cond wake;
    Job *waiting, *finished;
    Thread **threads;
    size_t thread_count, waiting_count, running_count;
    bool stopping;
};

Workers *workers_new(size_t threads_max, size_t backlog_max, void (*on_finished)(void *data),
                     void *data)
{
    return NEW(Workers, threads_max, backlog_max, on_finished, data, MUTEX_INIT, COND_INIT);
}

void workers_free(Workers *workers)
{
    if (workers)
        free(workers->threads);
    free(workers);
}

static Job *take(Workers *workers)
{
    LOCKED(&workers->mutex);
    while (!workers->waiting && !workers->stopping)
        cond_wait_until(&workers->wake, &workers->mutex, NEVER);
    Job *job = workers->waiting;
    if (job) {
        DL_DELETE(workers->waiting, job);
        workers->waiting_count--;
        workers->running_count++;
    }
    return job;
}

static void finish(Workers *workers, Job *job)
{
    LOCKED(&workers->mutex);
    DL_APPEND(workers->finished, job);
    workers->running_count--;
}

static void work(void *data)
{
    Workers *workers = data;
    for (Job *job; (job = take(workers));) {
        job->run(job);
        finish(workers, job);
        workers->on_finished(workers->data);
    }
}

bool workers_submit(Workers *workers, Job *job)
{
    LOCKED(&workers->mutex);
    if (workers->stopping || workers->waiting_count >= workers->backlog_max)
        return false;
    DL_APPEND(workers->waiting, job);
    workers->waiting_count++;

    size_t wanted = MIN(workers->waiting_count + workers->running_count, workers->threads_max);
    if (workers->thread_count < wanted)
        APPEND(workers->threads, workers->thread_count, thread_start("handler", work, workers));
    pthread_cond_signal(&workers->wake);
    return true;
}

Job *workers_collect(Workers *workers)
{
    LOCKED(&workers->mutex);
    Job *job = workers->finished;
    if (job)
        DL_DELETE(workers->finished, job);
    return job;
}

static void drop_waiting(Workers *workers)
{
    LOCKED(&workers->mutex);
    workers->stopping = true;
    DL_CONCAT(workers->finished, workers->waiting);
    workers->waiting = NULL;
    pthread_cond_broadcast(&workers->wake);
}

void workers_stop(Workers *workers)
{
    drop_waiting(workers);
    while (workers->thread_count > 0)
        thread_join(workers->threads[--workers->thread_count]);
}
