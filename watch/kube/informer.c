#include "watch/kube/informer.h"

#include "base/log.h"
#include "base/random.h"
#include "base/thread.h"
#include "watch/kube/reflector.h"

/* HTTP/1.1 has no ping, so watches are short. One that outlasts its timeout is on a dead
 * connection, which is thus noticed within a minute. The server ends each with a bookmark. */
#define WATCH_TIME (40 * SECONDS)
#define WATCH_JITTER 20
#define WATCH_GRACE (5 * SECONDS)
#define LIST_TIMEOUT (1 * MINUTES)

#define BACKOFF_MIN (200 * MILLISECONDS)
#define BACKOFF_MAX (8 * SECONDS)

struct Informer {
    Kube *kube;
    Ref collection;
    Cache *cache;
    Thread *thread;
};

static int request(Informer *informer, Reflector *reflector, HttpReply *reply, Error *error)
{
    Usec watch_time = random_jitter(WATCH_TIME, WATCH_JITTER);
    AUTO(char) *query = reflector_begin(reflector, (int)(watch_time / SECONDS));
    const char *as_metadata = reflector->watching ? AS_METADATA : AS_METADATA "List";
    KubeCall call = {
        .ref = informer->collection,
        .suffix = query,
        .accept = informer->collection.resource->metadata_only ? as_metadata : NULL,
        .timeout = reflector->watching ? watch_time + WATCH_GRACE : LIST_TIMEOUT,
        .sink = reflector_feed,
        .sink_data = reflector,
    };
    return reflector_end(reflector, kube_call(informer->kube, &call, reply, error), error);
}

static void report(const Informer *informer, const Error *error)
{
    const char *kind = informer->collection.resource->kind;
    if (error->code == ERROR_NOT_FOUND)
        log_write(informer->collection.resource->optional ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR,
                  "cannot watch: the kind is not installed; apply the CRDs", "kind", kind, NULL);
    else if (error->status == 410)
        log_info("the watch has expired; listing again", "kind", kind);
    else if (error->code != ERROR_CANCELLED)
        log_warn("cannot watch", "kind", kind, "error", error->message);
}

static void informer_run(void *data)
{
    Informer *informer = data;
    const Stop *stop = kube_stop(informer->kube);
    AUTO(Reflector) reflector;
    reflector_init(&reflector, informer->cache, informer->collection.resource->selector);
    Usec backoff = BACKOFF_MIN;

    while (!stop_requested(stop)) {
        bool was_watching = reflector.watching;
        Usec start = clock_now();
        Error error = {0};
        AUTO(HttpReply) reply = {0};
        int result = request(informer, &reflector, &reply, &error);
        if (result < 0)
            report(informer, &error);
        if (reflector.oversized > 0)
            log_error("skipped an object that is larger than 8 MiB", "kind",
                      informer->collection.resource->kind);

        /* Only a watch that worked resets the backoff: lists may succeed while watches fail. */
        bool lasted =
            error.status == 0 && error.code != ERROR_UNREACHABLE && clock_now() - start > SECONDS;
        if (was_watching && (lasted || reflector.frames > 0)) {
            backoff = BACKOFF_MIN;
        } else if (was_watching || result < 0) {
            (void)stop_sleep(stop, MAX(random_jitter(backoff, 50), reply.retry_after));
            backoff = MIN(2 * backoff, BACKOFF_MAX);
        }
    }
}

Informer *informer_start(Kube *kube, Ref collection, Cache *cache)
{
    Informer *informer = NEW(Informer, kube, collection, cache);
    informer->thread = thread_start(collection.resource->plural, informer_run, informer);
    return informer;
}

void informer_free(Informer *informer)
{
    if (informer)
        thread_join(informer->thread);
    free(informer);
}
