#include "controller/runtime/operation_cache.h"

#include "base/hash.h"
#include "base/thread.h"

typedef struct {
    char *key;
    void *data;
    void (*release)(void *data);
    UT_hash_handle hh;
} Entry;

struct OperationCache {
    Mutex mutex;
    Entry *entries;
};

static void entry_free(Entry *entry)
{
    if (entry->data)
        entry->release(entry->data);
    free(entry->key);
    free(entry);
}
DEFINE_AUTO(Entry, entry_free)

OperationCache *operation_cache_new(void)
{
    return NEW(OperationCache, MUTEX_INIT);
}

void operation_cache_free(OperationCache *cache)
{
    HASH_FREE_ALL(cache->entries, entry_free);
    free(cache);
}

void operation_cache_put(OperationCache *cache, const char *key, void *owned,
                         void (*release)(void *owned))
{
    Entry *entry = NEW(Entry, xstrdup(key), owned, release);
    LOCKED(&cache->mutex);
    HASH_ADD_KEYPTR(hh, cache->entries, entry->key, strlen(entry->key), entry);
}

static Entry *unlink_entry(OperationCache *cache, const char *key)
{
    LOCKED(&cache->mutex);
    Entry *entry = NULL;
    HASH_FIND_STR(cache->entries, key, entry);
    if (entry)
        HASH_DEL(cache->entries, entry);
    return entry;
}

void *operation_cache_take(OperationCache *cache, const char *key)
{
    AUTO(Entry) *entry = unlink_entry(cache, key);
    return entry ? TAKE(entry->data) : NULL;
}

void operation_cache_drop(OperationCache *cache, const char *key)
{
    Entry *entry = unlink_entry(cache, key);
    if (entry)
        entry_free(entry);
}
