/* Threads for handlers that block, started as they are needed. Thread-safe. */
#pragma once

#include "base/memory.h"

typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *prev, *next;
} Job;

typedef struct Workers Workers;

Workers *workers_new(size_t threads_max, size_t backlog_max);
void workers_free(Workers *workers);

/* Returns false if the backlog is full. */
MUST_CHECK bool workers_submit(Workers *workers, Job *job);
/* Waits for the running jobs. Those that had not started never run. */
void workers_stop(Workers *workers);
