/* The keys that last left a cache, so that a poll which names no operation can be told 410 rather
 * than 404. Thread-safe. */
#pragma once

#include "base/thread.h"
#include "watch/kube/cache.h"

#define DEPARTED_MAX 1024

typedef struct {
    Cache *cache;
    const char *namespace;
    Mutex mutex;
    char **keys; /* a ring */
    size_t total;
} Departed;

/* Call before the cache is fed. `departed` must not move afterwards. */
void departed_watch(Departed *departed, Cache *cache, const char *namespace);
void departed_done(Departed *departed);

/* For a key that is known not to exist: whether it did until lately. */
bool departed_has(Departed *departed, const char *key);
