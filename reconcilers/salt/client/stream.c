#include "reconcilers/salt/client/stream.h"

#include <stdatomic.h>

#include "base/log.h"
#include "base/random.h"
#include "base/thread.h"
#include "reconcilers/salt/client/sse.h"

#define PAUSE_MIN (500 * MILLISECONDS)
#define PAUSE_MAX (15 * SECONDS)
#define PAUSE_WHEN_DENIED (10 * MINUTES)
/* Proxies close idle streams. One that lasted this long is opened again at once. */
#define LASTED (30 * SECONDS)

struct SaltStream {
    SaltApi *api;
    char *master;
    EventTracker *tracker;
    Controller *masters;
    _Atomic StreamState state;
    atomic_bool open;

    Stop *stop;
    Http *http; /* its own, so that it can be stopped alone */
    Thread *thread;
    Sse sse;
    Usec pause;
};

static bool change_state(SaltStream *stream, StreamState state)
{
    if (atomic_exchange(&stream->state, state) == state)
        return false;
    controller_wake(stream->masters, stream->master);
    return true;
}

static bool wants(void *data, const char *tag)
{
    SaltStream *stream = data;
    stream->pause = PAUSE_MIN;
    change_state(stream, STREAM_RECEIVING);
    return tracker_wants(stream->tracker, stream->master, tag);
}

static void on_event(void *data, const char *tag, Span json)
{
    const SaltStream *stream = data;
    tracker_feed(stream->tracker, stream->master, tag, json);
}

/* Events are never replayed, so every job is polled once there is a stream again. */
static void on_bytes(void *data, const char *bytes, size_t size)
{
    SaltStream *stream = data;
    if (!stream->open) {
        stream->open = true;
        tracker_gap(stream->tracker, stream->master);
        controller_wake(stream->masters, stream->master);
    }
    sse_feed(&stream->sse, bytes, size);
}

/* Returns how long to wait before the next one. */
static Usec listen_once(SaltStream *stream)
{
    Error error;
    Usec began = clock_now();
    bool renewing = salt_listen(stream->api, stream->http, on_bytes, stream, &error) == 0;
    bool was_open = atomic_exchange(&stream->open, false);
    sse_done(&stream->sse);
    if (stop_requested(stream->stop) || (was_open && (renewing || clock_now() - began > LASTED)))
        return 0;

    bool denied = !renewing && error.code == ERROR_DENIED && error.status;
    if (change_state(stream, denied ? STREAM_DENIED : STREAM_BROKEN)) {
        log_warn("no events from Salt", "master", stream->master, "error", error.message);
        tracker_gap(stream->tracker, stream->master);
    }
    Usec pause = denied ? PAUSE_WHEN_DENIED : stream->pause;
    stream->pause = MIN(stream->pause * 2, PAUSE_MAX);
    return random_jitter(pause, 20);
}

static void keep_listening(void *data)
{
    SaltStream *stream = data;
    while (!stop_requested(stream->stop))
        stop_sleep(stream->stop, listen_once(stream));
}

SaltStream *stream_start(SaltApi *api, const char *master, EventTracker *tracker,
                         Controller *masters, StreamState initial)
{
    SaltStream *stream = NEW(SaltStream, salt_api_ref(api), xstrdup(master), tracker, masters,
                             .state = initial, .stop = stop_new(), .pause = PAUSE_MIN);
    stream->http = http_new(stream->stop);
    stream->sse = (Sse){wants, on_event, stream};
    stream->thread = thread_start("salt-events", keep_listening, stream);
    return stream;
}

void stream_free(SaltStream *stream)
{
    if (!stream)
        return;
    stop_request(stream->stop);
    thread_join(stream->thread);
    http_free(stream->http);
    stop_free(stream->stop);
    salt_api_unref(stream->api);
    free(stream->master);
    free(stream);
}

StreamState stream_state(const SaltStream *stream)
{
    return stream->state;
}

bool stream_is_open(const SaltStream *stream)
{
    return stream->open;
}
