#include "server/http/workers.h"

#include <utlist.h>

static Job *take(Workers *workers)
{
    LOCKED(&workers->mutex);
    workers->idle_count++;
    while (!workers->waiting && !workers->stopping)
        cond_wait_until(&workers->wake, &workers->mutex, NEVER);
    if (workers->stopping)
        return NULL;

    Job *job = workers->waiting;
    DL_DELETE(workers->waiting, job);
    workers->waiting_count--;
    workers->idle_count--;
    return job;
}

static void work(void *workers)
{
    for (Job *job; (job = take(workers));)
        job->run(job);
}

bool workers_submit(Workers *workers, Job *job)
{
    LOCKED(&workers->mutex);
    if (workers->waiting_count >= SERVER_BACKLOG_MAX)
        return false;
    DL_APPEND(workers->waiting, job);
    workers->waiting_count++;

    if (workers->waiting_count > workers->idle_count && workers->thread_count < SERVER_WORKERS)
        workers->threads[workers->thread_count++] = thread_start("handler", work, workers);
    pthread_cond_signal(&workers->wake);
    return true;
}

void workers_stop(Workers *workers)
{
    {
        LOCKED(&workers->mutex);
        workers->stopping = true;
        pthread_cond_broadcast(&workers->wake);
    }
    while (workers->thread_count > 0)
        thread_join(workers->threads[--workers->thread_count]);
}
