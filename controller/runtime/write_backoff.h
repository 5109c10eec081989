/* Holds back the runs of a resource whose status could not be written. The queue's backoff is not
 * enough: a reconciler that polls cuts it short, and so does anything that wakes the key. Only a
 * change of the resource itself ends this one early. Thread-safe. */
#pragma once

#include "base/clock.h"

typedef struct WriteBackoff WriteBackoff;

WriteBackoff *write_backoff_new(void);
void write_backoff_free(WriteBackoff *backoff);
DEFINE_AUTO(WriteBackoff, write_backoff_free)

/* The delay doubles with each failure, up to `longest`. `version` is the resourceVersion. */
void write_backoff_failed(WriteBackoff *backoff, const char *key, const char *version, Usec longest,
                          Usec now);
void write_backoff_reset(WriteBackoff *backoff, const char *key);

/* How long the key has yet to wait, or 0. */
Usec write_backoff_left(WriteBackoff *backoff, const char *key, const char *version, Usec now);
