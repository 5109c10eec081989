#include "base/thread.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

struct Thread {
    pthread_t id;
    char name[16];
    void (*run)(void *data);
    void *data;
};

void cond_wait_until(Cond *cond, Mutex *mutex, Usec deadline)
{
    /* The realtime clock is the only one that every sanitizer and C library can wait on. A step
     * of that clock delays a waiter by at most this slice. */
    Usec slice = MIN(deadline - clock_now(), 5 * SECONDS);
    Usec wall = clock_wall() + MAX(slice, 0);
    struct timespec until = {.tv_sec = wall / SECONDS, .tv_nsec = wall % SECONDS * 1000};

    if (deadline == NEVER)
        pthread_cond_wait(cond, mutex);
    else
        pthread_cond_timedwait(cond, mutex, &until);
}

static void *thread_main(void *data)
{
    Thread *thread = data;
    pthread_setname_np(pthread_self(), thread->name);
    thread->run(thread->data);
    return NULL;
}

Thread *thread_start(const char *name, void (*run)(void *data), void *data)
{
    Thread *thread = NEW(Thread, .run = run, .data = data);
    snprintf(thread->name, sizeof thread->name, "%s", name);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(&thread->id, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (result != 0) {
        fprintf(stderr, "lastop: cannot start a thread: %s\n", strerror(result));
        abort();
    }
    return thread;
}

void thread_join(Thread *thread)
{
    if (thread)
        pthread_join(thread->id, NULL);
    free(thread);
}
