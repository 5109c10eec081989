#include "watch/kube/reflector.h"

#include "base/http/url.h"
#include "base/text.h"

#define PAGE_SIZE 500

static void start_over(Reflector *r)
{
    r->watching = false;
    replace_string(&r->next_page, xstrdup(""));
    objects_done(&r->staged);
}

void reflector_init(Reflector *reflector, Cache *cache, const char *selector)
{
    *reflector = (Reflector){.cache = cache, .selector = url_escape(text_or(selector, ""))};
    start_over(reflector);
}

void reflector_done(Reflector *reflector)
{
    framer_done(&reflector->framer);
    objects_done(&reflector->staged);
    free(reflector->selector);
    free(reflector->next_page);
    free(reflector->version);
}

static void set_version(Reflector *r, const char *version)
{
    cache_set_version(r->cache, version);
    replace_string(&r->version, xstrdup(version));
}

static void on_item(void *data, Span item)
{
    Reflector *r = data;
    r->frames++;
    r->oversized += item.size == 0;
    cache_stage(r->cache, &r->staged, item);
}

static void on_event(void *data, Span event)
{
    Reflector *r = data;
    Span type = scan_member(event, "type"), object = scan_member(event, "object");
    if (r->refusal.code)
        return;

    if (span_is(type, "\"ERROR\"")) {
        AUTO(char) *message = scan_string(scan_member(object, "message"));
        error_set(&r->refusal, ERROR_FAILED, "the watch was ended: %s", message);
        r->refusal.status = (int)scan_int(scan_member(object, "code"));
        return;
    }

    r->frames++;
    r->oversized += event.size == 0;

    /* A stream that repeats the past would bring back what has been deleted since. */
    AUTO(char) *version = scan_string(scan_path(object, "metadata.resourceVersion"));
    if (cache_has_passed(r->cache, version))
        return;

    /* This is all that a BOOKMARK does. */
    if (*version)
        set_version(r, version);

    if (span_is(type, "\"ADDED\"") || span_is(type, "\"MODIFIED\""))
        cache_put(r->cache, object);
    else if (span_is(type, "\"DELETED\""))
        cache_remove(r->cache, object);
}

char *reflector_begin(Reflector *reflector, int watch_seconds)
{
    Reflector *r = reflector;
    framer_done(&r->framer); /* with any event that the last stream left unfinished */
    r->framer = r->watching ? framer_make(0, on_event, r) : framer_make(2, on_item, r);
    r->frames = r->oversized = 0;
    r->refusal.code = ERROR_NONE;

    /* A list names no version, which makes it a consistent read: the cache never goes back. */
    AUTO(char) *position = url_escape(r->watching ? r->version : r->next_page);
    if (!r->watching)
        return format("?labelSelector=%s&limit=%d&continue=%s", r->selector, PAGE_SIZE, position);
    return format("?labelSelector=%s&watch=1&allowWatchBookmarks=true&timeoutSeconds=%d"
                  "&resourceVersion=%s",
                  r->selector, watch_seconds, position);
}

bool reflector_feed(void *data, const char *bytes, size_t size)
{
    Reflector *r = data;
    while (size > 0 && !r->refusal.code) {
        const char *newline = r->watching ? memchr(bytes, '\n', size) : NULL;
        size_t taken = newline ? (size_t)(newline - bytes) + 1 : size;
        framer_feed(&r->framer, bytes, taken);
        bytes += taken;
        size -= taken;

        /* An event is one line. One that does not end would swallow the rest, at every attempt. */
        if (newline && (r->framer.depth > 0 || r->framer.in_string))
            error_set(&r->refusal, ERROR_FAILED, "an event is not whole JSON");
    }
    return !r->refusal.code;
}

static int end_page(Reflector *r, Error *error)
{
    Span list = {r->framer.rest.data, r->framer.rest.size};
    Span metadata = scan_member(list, "metadata");
    AUTO(char) *version = scan_string(scan_member(metadata, "resourceVersion"));

    /* Committing part of a list would read as the deletion of the rest. */
    if (r->framer.depth > 0 || r->framer.rest.overflowed || !*version ||
        scan_member(list, "items").size == 0) {
        start_over(r);
        return fail(error, ERROR_FAILED, "the reply is not a whole list");
    }

    replace_string(&r->next_page, scan_string(scan_member(metadata, "continue")));
    if (!*r->next_page) {
        set_version(r, version);
        cache_commit(r->cache, &r->staged);
        r->watching = true;
    }
    return 0;
}

int reflector_end(Reflector *reflector, int result, Error *error)
{
    Reflector *r = reflector;
    if (result >= 0 && !r->refusal.code)
        return r->watching ? 0 : end_page(r, error);

    if (r->refusal.code)
        *error = r->refusal;

    /* A cut stream or a busy server loses nothing. 410 says that our version is too old, and 504
     * that it is too new, as after a restore of etcd. */
    bool lost =
        error->status == 410 || error->status == 504 || (r->refusal.code && error->status != 429);
    if (lost || !r->watching)
        start_over(r);
    return -1;
}
