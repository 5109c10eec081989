#include "watch/kube/cache.h"

#include <assert.h>
#include <uthash.h>
#include <utlist.h>

#include "base/text.h"
#include "base/thread.h"

typedef struct Entry Entry;

/* The entries that share a value in one index. */
typedef struct {
    char *value;
    Entry *first;
    UT_hash_handle hh;
} Bucket;

typedef struct {
    Entry *previous, *next;
} Link;

struct Entry {
    Object *object;
    bool listed; /* only during a commit */
    UT_hash_handle hh;
    Link links[]; /* one for each index */
};

typedef struct {
    CacheListener call;
    void *data;
} Listener;

struct Cache {
    Mutex mutex;
    Packer packer;
    size_t index_count;
    Entry *entries;
    Bucket *buckets[INDEXES_MAX];
    bool synced;
    char *watch_version; /* the informer's version, or NULL */

    Listener *listeners;
    size_t listener_count;
};

/* Holds the cache's lock, and collects the changes that are made under it. */
typedef struct {
    Cache *cache;
    Objects pairs; /* each object before its change, then after */
    bool initial;
} Edit;

static Edit edit_begin(Cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    return (Edit){cache};
}

static void edit_record(Edit *edit, Object *before, Object *after)
{
    APPEND(edit->pairs.items, edit->pairs.count, object_ref(before));
    APPEND(edit->pairs.items, edit->pairs.count, object_ref(after));
}

/* Listeners may read the cache or take locks of their own, so this one is released first. */
static void edit_end(Edit *edit)
{
    Cache *cache = edit->cache;
    pthread_mutex_unlock(&cache->mutex);
    for (size_t i = 0; i < edit->pairs.count; i += 2) {
        Change change = {edit->pairs.items[i], edit->pairs.items[i + 1], edit->initial};
        for (size_t j = 0; j < cache->listener_count; j++)
            cache->listeners[j].call(cache->listeners[j].data, &change);
    }
    objects_done(&edit->pairs);
}
DEFINE_AUTO_VALUE(Edit, edit_end)

void objects_done(Objects *objects)
{
    for (size_t i = 0; i < objects->count; i++)
        object_unref(objects->items[i]);
    free(objects->items);
    *objects = (Objects){0};
}

static Bucket *find_bucket(const Cache *cache, size_t index, const char *value)
{
    Bucket *bucket = NULL;
    HASH_FIND_STR(cache->buckets[index], value, bucket);
    return bucket;
}

static void index_entry(Cache *cache, size_t index, Entry *entry)
{
    const char *value = object_index_value(entry->object, index);
    if (!*value)
        return;
    Bucket *bucket = find_bucket(cache, index, value);
    if (!bucket) {
        bucket = NEW(Bucket, .value = xstrdup(value));
        HASH_ADD_STR(cache->buckets[index], value, bucket);
    }
    DL_PREPEND2(bucket->first, entry, links[index].previous, links[index].next);
}

static void unindex_entry(Cache *cache, size_t index, Entry *entry)
{
    Bucket *bucket = find_bucket(cache, index, object_index_value(entry->object, index));
    if (!bucket)
        return;
    DL_DELETE2(bucket->first, entry, links[index].previous, links[index].next);
    if (!bucket->first) {
        HASH_DEL(cache->buckets[index], bucket);
        free(bucket->value);
        free(bucket);
    }
}

static Entry *find_entry(const Cache *cache, const char *key)
{
    Entry *entry = NULL;
    HASH_FIND_STR(cache->entries, key, entry);
    return entry;
}

static Entry *add_entry(Cache *cache, Object *object)
{
    Entry *entry = xcalloc(1, sizeof *entry + cache->index_count * sizeof(Link));
    entry->object = object_ref(object);
    HASH_ADD_KEYPTR(hh, cache->entries, object_key(object), strlen(object_key(object)), entry);
    for (size_t i = 0; i < cache->index_count; i++)
        index_entry(cache, i, entry);
    return entry;
}

static void drop_entry(Cache *cache, Entry *entry)
{
    for (size_t i = 0; i < cache->index_count; i++)
        unindex_entry(cache, i, entry);
    assert(cache->entries);
    HASH_DEL(cache->entries, entry);
    object_unref(entry->object);
    free(entry);
}

static Entry *store(Edit *edit, Object *object)
{
    Cache *cache = edit->cache;
    Entry *old = find_entry(cache, object_key(object));
    if (old && old->object == object)
        return old;

    bool same = old && streq(object_uid(old->object), object_uid(object));
    if (old && !same)
        edit_record(edit, old->object, NULL);
    edit_record(edit, same ? old->object : NULL, object);
    if (old)
        drop_entry(cache, old);
    return add_entry(cache, object);
}

Cache *cache_new(void)
{
    return NEW(Cache, .mutex = MUTEX_INIT);
}

void cache_free(Cache *cache)
{
    if (!cache)
        return;
    for (Entry *entry = cache->entries, *next; entry; entry = next) {
        next = entry->hh.next;
        drop_entry(cache, entry);
    }
    packer_done(&cache->packer);
    free(cache->watch_version);
    free(cache->listeners);
    free(cache);
}

static size_t position_of(const Cache *cache, const Index *index)
{
    size_t position = 0;
    while (position < cache->index_count && cache->packer.indexes[position] != index)
        position++;
    return position;
}

void cache_add_index(Cache *cache, const Index *index)
{
    size_t position = position_of(cache, index);
    assert(position < INDEXES_MAX && !cache->entries);
    cache->packer.indexes[position] = index;
    cache->index_count = MAX(cache->index_count, position + 1);
}

const Index *cache_index_at(const Cache *cache, size_t position)
{
    return position < cache->index_count ? cache->packer.indexes[position] : NULL;
}

void cache_listen(Cache *cache, CacheListener listener, void *data)
{
    APPEND(cache->listeners, cache->listener_count, (Listener){listener, data});
}

void cache_expect_changes(Cache *cache, bool (*is_busy)(Span object))
{
    cache->packer.is_busy = is_busy;
}

bool cache_is_synced(Cache *cache)
{
    LOCKED(&cache->mutex);
    return cache->synced;
}

Object *cache_get(Cache *cache, const char *key)
{
    LOCKED(&cache->mutex);
    const Entry *entry = find_entry(cache, key);
    return entry ? object_ref(entry->object) : NULL;
}

bool cache_has(Cache *cache, const char *key)
{
    LOCKED(&cache->mutex);
    return find_entry(cache, key);
}

Objects cache_select(Cache *cache, const Index *index, const char *value)
{
    LOCKED(&cache->mutex);
    Objects found = {0};
    if (!index) {
        for (const Entry *entry = cache->entries; entry; entry = entry->hh.next)
            APPEND(found.items, found.count, object_ref(entry->object));
        return found;
    }

    size_t position = position_of(cache, index);
    assert(position < cache->index_count);
    const Bucket *bucket = find_bucket(cache, position, value);
    for (Entry *entry = bucket ? bucket->first : NULL; entry; entry = entry->links[position].next)
        APPEND(found.items, found.count, object_ref(entry->object));
    return found;
}

static json_t *tree_of(const Object *object)
{
    json_t *json = NULL;
    Error ignored;
    return object && object_parse(object, &json, &ignored) == 0 ? json : NULL;
}

json_t *cache_get_json(Cache *cache, const char *key)
{
    AUTO(Object) *object = cache_get(cache, key);
    return tree_of(object);
}

json_t *cache_select_json(Cache *cache, const Index *index, const char *value)
{
    AUTO(Objects) found = cache_select(cache, index, value);
    json_t *trees = json_array();
    for (size_t i = 0; i < found.count; i++)
        json_array_append_new(trees, tree_of(found.items[i]));
    return trees;
}

static bool is_decimal(const char *version)
{
    return !version[strspn(version, "0123456789")];
}

/* Versions of one kind are decimals of any length. Where one is not, only equality is known. */
static bool is_newer(const char *version, const char *than)
{
    size_t length = strlen(version), other = strlen(than);
    if (!is_decimal(version) || !is_decimal(than))
        return !streq(version, than);
    return length != other ? length > other : strcmp(version, than) > 0;
}

/* How some text relates to what the cache holds under its key. */
typedef struct {
    Entry *entry; /* NULL unless it is the same object, by UID */
    bool same_version, newer;
} Match;

static Match match(const Cache *cache, Span text)
{
    Span metadata = scan_member(text, "metadata");
    AUTO(char) *key = object_key_in(text);
    AUTO(char) *uid = scan_string(scan_member(metadata, "uid"));
    AUTO(char) *version = scan_string(scan_member(metadata, "resourceVersion"));

    Entry *entry = find_entry(cache, key);
    if (!entry || !streq(object_uid(entry->object), uid))
        return (Match){0};
    const char *cached = object_version(entry->object);
    return (Match){entry, streq(version, cached), is_newer(version, cached)};
}

static void update(Cache *cache, Span text, bool may_add)
{
    AUTO(Edit) edit = edit_begin(cache);
    Match known = match(cache, text);
    if (known.entry ? !known.newer : !may_add)
        return;

    AUTO(Object) *object = object_pack(&cache->packer, text);
    if (object)
        store(&edit, object);
}

void cache_put(Cache *cache, Span text)
{
    update(cache, text, true);
}

void cache_refresh(Cache *cache, Span text)
{
    update(cache, text, false);
}

void cache_set_version(Cache *cache, const char *version)
{
    LOCKED(&cache->mutex);
    replace_string(&cache->watch_version, is_decimal(version) ? xstrdup(version) : NULL);
}

bool cache_has_passed(Cache *cache, const char *version)
{
    LOCKED(&cache->mutex);
    return cache->watch_version && *version && is_decimal(version) &&
           is_newer(cache->watch_version, version);
}

void cache_anticipate(Cache *cache, Span text)
{
    AUTO(char) *version = scan_string(scan_path(text, "metadata.resourceVersion"));
    AUTO(Edit) edit = edit_begin(cache);
    if (!cache->watch_version || !is_decimal(version) || !is_newer(version, cache->watch_version))
        return;

    AUTO(Object) *object = object_pack(&cache->packer, text);
    if (object && !find_entry(cache, object_key(object)))
        store(&edit, object);
}

void cache_remove(Cache *cache, Span text)
{
    AUTO(Edit) edit = edit_begin(cache);
    Entry *entry = match(cache, text).entry;
    if (entry) {
        edit_record(&edit, entry->object, NULL);
        drop_entry(cache, entry);
    }
}

/* An unchanged object is shared with the cache, so a relist does not double its memory. */
void cache_stage(Cache *cache, Objects *staged, Span text)
{
    LOCKED(&cache->mutex);
    Match known = match(cache, text);
    Object *object = known.entry && known.same_version ? object_ref(known.entry->object)
                                                       : object_pack(&cache->packer, text);
    if (object)
        APPEND(staged->items, staged->count, object);
}

void cache_commit(Cache *cache, Objects *staged)
{
    AUTO(Edit) edit = edit_begin(cache);
    edit.initial = !cache->synced;
    cache->synced = true;

    for (size_t i = 0; i < staged->count; i++)
        store(&edit, staged->items[i])->listed = true;
    objects_done(staged);

    for (Entry *entry = cache->entries, *next; entry; entry = next) {
        next = entry->hh.next;
        if (entry->listed) {
            entry->listed = false;
        } else {
            edit_record(&edit, entry->object, NULL);
            drop_entry(cache, entry);
        }
    }
}
