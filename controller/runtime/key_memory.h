/* What a controller remembers of a resource from one run to the next. Losing any of it does no
 * harm.
 *
 * A run takes it from the controller and then gives it back, so only one thread has it. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"

typedef struct {
    char *key;

    /* The operation cache: what a reconciler keeps of a running operation, so that following it
     * costs fewer requests. It may be NULL, and the reconciler may TAKE it. */
    void *operation;
    void (*release)(void *operation);

    char *failed_version; /* the resourceVersion whose status could not be written, or NULL */
    Usec write_delay, write_retry_at;

    UT_hash_handle hh;
} KeyMemory;

void key_memory_free(KeyMemory *memory);
DEFINE_AUTO(KeyMemory, key_memory_free)

/* Frees the cached operation, and keeps `owned` in its place. That may be NULL. */
void key_memory_set_operation(KeyMemory *memory, void *owned, void (*release)(void *owned));

/* The write backoff holds back the runs of a resource whose status could not be written. The
 * queue's backoff is not enough: a reconciler that polls cuts it short, and so does anything that
 * wakes the key. Only a change of the resource itself ends this one early. */

/* The delay doubles with each failure, up to `longest`. `version` is the resourceVersion. */
void write_backoff_failed(KeyMemory *memory, const char *version, Usec longest, Usec now);
void write_backoff_reset(KeyMemory *memory);
/* How long the key has yet to wait, or 0. */
Usec write_backoff_left(const KeyMemory *memory, const char *version, Usec now);
