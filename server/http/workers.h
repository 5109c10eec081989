/* Threads for handlers that block, started as they are needed. Thread-safe. */
#pragma once

#include "base/memory.h"

typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *prev, *next;
} Job;

typedef struct Workers Workers;

/* A worker calls `on_finished` after each job. */
Workers *workers_new(size_t threads_max, size_t backlog_max, void (*on_finished)(void *data),
                     void *data);
void workers_free(Workers *workers);

/* Returns false if the backlog is full. */
MUST_CHECK bool workers_submit(Workers *workers, Job *job);
/* Hands back a job that is finished, or NULL. */
Job *workers_collect(Workers *workers);
/* Waits for the running jobs. Those that had not started count as finished. */
void workers_stop(Workers *workers);
