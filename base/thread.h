/* Threads and locks. */
#pragma once

#include <pthread.h>

#include "base/clock.h"

typedef pthread_mutex_t Mutex;
#define MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

static inline Mutex *mutex_acquire(Mutex *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}
DEFINE_AUTO(Mutex, pthread_mutex_unlock)

/* Holds a mutex until the end of the scope. */
#define LOCKED(mutex) AUTO(Mutex) *held_ UNUSED = mutex_acquire(mutex)

typedef pthread_cond_t Cond;
#define COND_INIT PTHREAD_COND_INITIALIZER

/* Waits for a signal or until `deadline`, which may be NEVER. It may also wake for no reason. */
void cond_wait_until(Cond *cond, Mutex *mutex, Usec deadline);

typedef struct Thread Thread;

/* The thread receives no signals. `name` shows in `top` and debuggers. */
Thread *thread_start(const char *name, void (*run)(void *data), void *data);
/* Waits for its end and frees it. Accepts NULL. */
void thread_join(Thread *thread);
