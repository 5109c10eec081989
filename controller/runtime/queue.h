/* The work queue, as a state machine with no lock and no clock.
 *
 * A key waits at most once and is never held by two workers. One that is added while it is held
 * comes back when that run ends. */
#pragma once

#include "base/clock.h"

typedef enum {
    LEVEL_BULK, /* the first list and resyncs */
    LEVEL_LIVE, /* real changes, which go first */
} Level;

#define BACKOFF_FIRST (100 * MILLISECONDS)
#define BACKOFF_LONGEST (2 * MINUTES)

typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);
DEFINE_AUTO(Queue, queue_free)

/* Returns whether the key was not yet due to run. */
bool queue_add(Queue *queue, const char *key, Level level, Usec now);

/* The next key, or NULL. It is valid until its run is ended by one of the next three. */
const char *queue_take(Queue *queue, Usec now, Usec *ret_waited);
/* Forgets its failures, and brings it back after `delay`, which may be NEVER. */
void queue_done(Queue *queue, const char *key, Usec delay, Usec now);
/* The same, but it keeps its failures: for a run that could not try. */
void queue_postponed(Queue *queue, const char *key, Usec delay, Usec now);
/* Brings it back after a delay that doubles with each failure in a row, up to `longest`. */
void queue_failed(Queue *queue, const char *key, Usec longest, Usec now);

/* When the earliest delayed key is due, or NEVER. */
Usec queue_next_due(const Queue *queue);
size_t queue_depth(const Queue *queue, Level level);
