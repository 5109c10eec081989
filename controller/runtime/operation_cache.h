/* What a reconciler keeps in memory of each running operation, so that following it costs fewer
 * requests. Losing any of it does no harm. Thread-safe.
 *
 * A run takes its entry out and may put it back, so no pointer is shared between threads. */
#pragma once

typedef struct OperationCache OperationCache;

OperationCache *operation_cache_new(void);
void operation_cache_free(OperationCache *cache);

/* The key must have no entry. `release` frees one that is never taken. */
void operation_cache_put(OperationCache *cache, const char *key, void *owned,
                         void (*release)(void *owned));
/* The result is the caller's, or NULL. */
void *operation_cache_take(OperationCache *cache, const char *key);
void operation_cache_drop(OperationCache *cache, const char *key);
