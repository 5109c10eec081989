/* The keys most recently removed from a cache, so that a poll which names no operation can be told
 * 410 rather than 404. Thread-safe. */
#pragma once

#include "base/thread.h"
#include "watch/kube/cache.h"

#define TOMBSTONES_MAX 1024

typedef struct {
    Cache *cache;
    const char *namespace;
    Mutex mutex;
    json_t *keys; /* a set, oldest first */
} Tombstones;

/* Call before the cache is fed. `tombstones` must not move afterwards. */
void tombstones_watch(Tombstones *tombstones, Cache *cache, const char *namespace);
void tombstones_done(Tombstones *tombstones);

/* For a key that is known not to exist: whether it did until lately. */
bool tombstones_has(Tombstones *tombstones, const char *key);
