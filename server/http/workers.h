/* Threads for handlers that block, started as they are needed. Thread-safe. */
#pragma once

#include "base/thread.h"
#include "server/http/limits.h"

typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *prev, *next;
} Job;

typedef struct {
    Mutex mutex;
    Cond wake;
    Job *waiting;
    Thread *threads[SERVER_WORKERS];
    size_t thread_count, waiting_count, idle_count;
    bool stopping;
} Workers;

/* Returns false if the backlog is full. */
MUST_CHECK bool workers_submit(Workers *workers, Job *job);
/* Waits for the running jobs. Those that had not started never run. */
void workers_stop(Workers *workers);
