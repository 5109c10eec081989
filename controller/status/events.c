#include "controller/status/events.h"

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/thread.h"

#define QUEUE_MAX 1000
#define MESSAGE_MAX 1024
#define BURST 25
#define REFILL (5 * MINUTES)
#define REPEAT_WINDOW (10 * MINUTES)
#define ATTEMPTS 5
#define SUBJECTS 128

/* What is remembered about an object that had an Event lately. */
typedef struct {
    char *uid;
    Usec budget; /* each Event costs REFILL */
    Usec last_at;
    char *last_name, *last_text;
    int count;
} Subject;

struct Events {
    Kube *kube;
    Thread *thread;
    Subject subjects[SUBJECTS]; /* the thread's alone */

    Mutex mutex;
    Cond changed;
    json_t *queue; /* of Events as text; the first stays until it is sent */
    bool closing;
};

static void subject_done(Subject *subject)
{
    free(subject->uid);
    free(subject->last_name);
    free(subject->last_text);
}

static Subject *subject_of(Events *events, const char *uid, Usec now)
{
    Subject *oldest = events->subjects;
    for (Subject *subject = events->subjects; subject < events->subjects + SUBJECTS; subject++) {
        if (subject->uid && streq(subject->uid, uid))
            return subject;
        if (subject->last_at < oldest->last_at)
            oldest = subject;
    }
    subject_done(oldest);
    *oldest = (Subject){xstrdup(uid), BURST * REFILL, now, xstrdup(""), xstrdup("")};
    return oldest;
}

static int repeat(Events *events, Subject *subject, const json_t *event, Error *error)
{
    AUTO(json_t) *patch = json_pack("{si ss}", "count", ++subject->count, "lastTimestamp",
                                    json_text_at(event, "lastTimestamp"));
    Ref ref = {&EVENT, namespace_of(event), subject->last_name};
    return kube_patch(events->kube, ref, patch, NULL, error);
}

static int create(Events *events, const json_t *event, Error *error)
{
    for (int attempt = 1; kube_ensure(events->kube, &EVENT, event, error) < 0; attempt++) {
        bool refused = error->status >= 400 && error->status < 500;
        if (refused || attempt == ATTEMPTS ||
            !stop_sleep(kube_stop(events->kube), attempt * SECONDS))
            return -1;
    }
    return 0;
}

static void send_event(Events *events, const json_t *event)
{
    Usec now = clock_now();
    Subject *subject = subject_of(events, json_text_at(event, "involvedObject.uid"), now);
    Usec quiet = now - subject->last_at;
    subject->last_at = now;
    subject->budget = MIN(subject->budget + quiet, BURST * REFILL);
    if (subject->budget < REFILL)
        return;
    subject->budget -= REFILL;

    Error error;
    AUTO(char) *text =
        format("%s %s", json_text_at(event, "reason"), json_text_at(event, "message"));
    if (quiet < REPEAT_WINDOW && streq(text, subject->last_text) &&
        repeat(events, subject, event, &error) == 0)
        return;

    replace_string(&subject->last_name, xstrdup(name_of(event)));
    replace_string(&subject->last_text, TAKE(text));
    subject->count = 1;
    if (create(events, event, &error) < 0)
        log_debug("dropped an Event", "name", name_of(event), "error", error.message);
}

static json_t *next_event(Events *events)
{
    LOCKED(&events->mutex);
    while (!events->closing && json_array_size(events->queue) == 0)
        cond_wait_until(&events->changed, &events->mutex, NEVER);
    return json_loads(json_text(json_array_get(events->queue, 0)), 0, NULL);
}

static void events_run(void *data)
{
    Events *events = data;
    for (json_t *event; (event = next_event(events)); json_decref(event)) {
        if (!stop_requested(kube_stop(events->kube)))
            send_event(events, event);

        LOCKED(&events->mutex);
        json_array_remove(events->queue, 0);
        pthread_cond_broadcast(&events->changed);
    }
}

Events *events_new(Kube *kube)
{
    Events *events =
        NEW(Events, .kube = kube, .mutex = MUTEX_INIT, .changed = COND_INIT, .queue = json_array());
    events->thread = thread_start("events", events_run, events);
    return events;
}

void events_flush(Events *events, Usec deadline)
{
    LOCKED(&events->mutex);
    while (json_array_size(events->queue) > 0 && clock_now() < deadline)
        cond_wait_until(&events->changed, &events->mutex, deadline);
}

void events_free(Events *events)
{
    if (!events)
        return;
    {
        LOCKED(&events->mutex);
        events->closing = true;
        pthread_cond_broadcast(&events->changed);
    }
    thread_join(events->thread);
    for (size_t i = 0; i < SUBJECTS; i++)
        subject_done(&events->subjects[i]);
    json_decref(events->queue);
    free(events);
}

void events_record(Events *events, const Resource *resource, const json_t *object, EventType type,
                   const char *reason, const char *message)
{
    AUTO(char) *name = format("%.200s-%.8s", name_of(object), random_uuid().text);
    AUTO(json_t) *event =
        object_make((Ref){&EVENT, text_or(namespace_of(object), "default"), name});
    TimeText now = time_text(clock_wall());

    json_put_text(event, "involvedObject.apiVersion", resource->api_version);
    json_put_text(event, "involvedObject.kind", resource->kind);
    json_put_text(event, "involvedObject.namespace", namespace_of(object));
    json_put_text(event, "involvedObject.name", name_of(object));
    json_put_text(event, "involvedObject.uid", uid_of(object));
    json_put_text(event, "type", type == EVENT_WARNING ? "Warning" : "Normal");
    json_put_text(event, "reason", reason);
    json_put(event, "message", json_clean_string(message, MESSAGE_MAX));
    json_put_text(event, "source.component", "lastop");
    json_put_text(event, "reportingComponent", "lastop");
    json_put_text(event, "firstTimestamp", now.text);
    json_put_text(event, "lastTimestamp", now.text);
    json_put(event, "count", json_integer(1));
    AUTO(char) *text = json_print(event);

    LOCKED(&events->mutex);
    if (json_array_size(events->queue) < QUEUE_MAX)
        json_array_append_new(events->queue, json_string(text));
    pthread_cond_broadcast(&events->changed);
}
