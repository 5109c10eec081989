#include "test/conformance/watches.h"

#include "test/conformance/api_server.h"
#include "test/conformance/trial.h"
#include "test/conformance/wrap.h"

typedef struct {
    const Resource *resource;
    Cache *cache;
} Watcher;

typedef struct {
    json_t *object;
    bool is_gone;
    Usec due;
} WatchEvent;

static Watcher *watchers;
static size_t watcher_count;
static WatchEvent *events;
static size_t event_count, delivered;

static bool is_of_kind(const Resource *resource, const json_t *object)
{
    return streq(json_text_at(object, "kind"), resource->kind);
}

/* The selectors that the families use ask only that a label exists. */
static bool is_selected(const Resource *resource, const json_t *object)
{
    return is_of_kind(resource, object) &&
           (!resource->selector || *label_of(object, resource->selector));
}

WRAP(informer_start);
Informer *__wrap_informer_start(UNUSED Kube *kube, Ref collection, Cache *cache)
{
    Objects staged = {0};
    const char *path;
    json_t *object;
    json_object_foreach(api_objects(), path, object)
        if (is_selected(collection.resource, object)) {
            AUTO(char) *text = json_dumps(object, JSON_COMPACT);
            cache_stage(cache, &staged, span_of(text));
        }
    cache_commit(cache, &staged);
    APPEND(watchers, watcher_count, (Watcher){collection.resource, cache});
    return NULL;
}

void watches_publish(json_t *object, bool is_gone)
{
    Usec due = clock_now() + trial.scenario->watch_lag;
    if (watchers)
        APPEND(events, event_count, (WatchEvent){json_incref(object), is_gone, due});
}

static void feed(const Watcher *watcher, const WatchEvent *event)
{
    const char *version = json_text_at(event->object, "metadata.resourceVersion");
    bool is_in = !event->is_gone && is_selected(watcher->resource, event->object);
    AUTO(char) *key = ref_key(ref_to(watcher->resource, event->object));
    AUTO(Object) *cached = cache_get(watcher->cache, key);
    cache_set_version(watcher->cache, version);
    /* Most events change nothing, and printing them would be slow. */
    if (is_in ? cached && streq(object_version(cached), version) : !cached)
        return;

    AUTO(char) *text = json_dumps(event->object, JSON_COMPACT);
    if (is_in)
        cache_put(watcher->cache, span_of(text));
    else
        cache_remove(watcher->cache, span_of(text));
}

void watches_deliver(void)
{
    for (; delivered < event_count && events[delivered].due <= clock_now(); delivered++)
        for (size_t i = 0; i < watcher_count; i++)
            if (is_of_kind(watchers[i].resource, events[delivered].object))
                feed(&watchers[i], &events[delivered]);
}

void watches_close(void)
{
    for (size_t i = 0; i < event_count; i++)
        json_decref(events[i].object);
    free(TAKE(events));
    free(TAKE(watchers));
    watcher_count = event_count = delivered = 0;
}
