/* The objects of one kind, by key and by index. Thread-safe. */
#pragma once

#include "watch/kube/object.h"

typedef struct Cache Cache;

/* `before` is NULL for an addition and `after` for a removal. An object that was replaced by
 * another of the same name is a removal and then an addition. A removal says only that the object
 * left this cache: it may have lost a label, and `before` may be stale. */
typedef struct {
    const Object *before, *after;
    bool initial; /* from the first list */
} Change;

/* Runs after the cache has changed, on the thread that changed it, with no lock held. */
typedef void (*CacheListener)(void *data, const Change *change);

Cache *cache_new(void);
void cache_free(Cache *cache);
DEFINE_AUTO(Cache, cache_free)

/* Call these three before the cache is fed. */
void cache_add_index(Cache *cache, const Index *index);
void cache_listen(Cache *cache, CacheListener listener, void *data);
/* Tells it which objects will soon change, and so are not worth deflating. */
void cache_expect_changes(Cache *cache, bool (*is_busy)(Span object));

/* The index whose values objects have at `position`, or NULL. */
const Index *cache_index_at(const Cache *cache, size_t position);

/* Whether a list has been committed. */
bool cache_is_synced(Cache *cache);
bool cache_has(Cache *cache, const char *key);
/* A new reference, or NULL. */
Object *cache_get(Cache *cache, const char *key);

typedef struct {
    Object **items;
    size_t count;
} Objects;

void objects_done(Objects *objects);
DEFINE_AUTO_VALUE(Objects, objects_done)

/* Those with `value` in an index, or all if `index` is NULL. */
Objects cache_select(Cache *cache, const Index *index, const char *value);

/* The same as trees: a new object or NULL, and a new array. What cannot be parsed is left out. */
json_t *cache_get_json(Cache *cache, const char *key);
json_t *cache_select_json(Cache *cache, const Index *index, const char *value);

/* For a watch's events. A version no newer than the cached one is ignored. */
void cache_put(Cache *cache, Span text);
void cache_remove(Cache *cache, Span text);

/* For the reply to our own write, so that the next reconcile sees it. It never adds an object,
 * since the watch may already have told of its deletion. */
void cache_refresh(Cache *cache, Span text);

/* For the reply to our own create, in a cache with no selector. It adds the object only if the
 * watch is still behind its version, since otherwise it may have been deleted already. */
void cache_anticipate(Cache *cache, Span text);
/* Notes the resourceVersion of an event or a list. Call it before applying that. */
void cache_set_version(Cache *cache, const char *version);
/* Whether that is newer than `version`. False where they cannot be compared. */
bool cache_has_passed(Cache *cache, const char *version);

/* For a list: collect aside, then replace everything at once, or not at all. */
void cache_stage(Cache *cache, Objects *staged, Span text);
void cache_commit(Cache *cache, Objects *staged);
