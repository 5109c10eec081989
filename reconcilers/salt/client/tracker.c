#include "reconcilers/salt/client/tracker.h"

#include "base/text.h"
#include "base/thread.h"
#include "controller/status/last_operation.h"
#include "reconcilers/salt/client/python_json.h"

#define UNKNOWN (-1)
#define STATE_NAME_MAX (4 * KIB)
#define STATE_COUNT_MAX 1000000

typedef struct Entry {
    Controller *controller;
    char *owner, *master, *key;
    News news;
    int64_t position; /* the number of the last state that began or ended, or UNKNOWN */
    int64_t count;
    struct Entry *next;
} Entry;

struct EventTracker {
    Mutex mutex;
    Entry *entries;
};

typedef enum {
    TOPIC_OTHER,
    TOPIC_CLAIM,       /* salt/run/JID/claimed, from the lastop runner */
    TOPIC_RETURN,      /* salt/run/JID/ret */
    TOPIC_STATE_BEGIN, /* salt/run/KEY/args */
    TOPIC_STATE_END,   /* salt/job/KEY/prog/MASTER/N, or salt/state_result/KEY/MASTER/NAME */
} TopicKind;

typedef struct {
    TopicKind kind;
    Span id;
} Topic;

static Topic topic_of(const char *tag)
{
    static const struct {
        const char *before, *after;
        TopicKind kind;
    } forms[] = {
        {"salt/run/", "/claimed", TOPIC_CLAIM},       {"salt/run/", "/ret", TOPIC_RETURN},
        {"salt/run/", "/args", TOPIC_STATE_BEGIN},    {"salt/job/", "/prog/", TOPIC_STATE_END},
        {"salt/state_result/", "/", TOPIC_STATE_END},
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        if (!starts_with(tag, forms[i].before))
            continue;
        const char *id = tag + strlen(forms[i].before), *rest = strchrnul(id, '/');
        if (rest > id && (ends_with(forms[i].after, "/") ? starts_with(rest, forms[i].after)
                                                         : streq(rest, forms[i].after)))
            return (Topic){forms[i].kind, {id, rest - id}};
    }
    return (Topic){TOPIC_OTHER};
}

void news_done(News *news)
{
    json_decref(news->notes);
    json_decref(news->result);
}

static Entry *entry_free(Entry *entry)
{
    Entry *next = entry->next;
    news_done(&entry->news);
    free(entry->owner);
    free(entry->master);
    free(entry->key);
    free(entry);
    return next;
}

EventTracker *tracker_new(void)
{
    return NEW(EventTracker, MUTEX_INIT);
}

void tracker_free(EventTracker *tracker)
{
    while (tracker->entries)
        tracker->entries = entry_free(tracker->entries);
    free(tracker);
}

/* Points at NULL if there is none. */
static Entry **slot_of(EventTracker *tracker, const Resource *resource, const char *owner)
{
    Entry **slot = &tracker->entries;
    while (*slot && (controller_spec((*slot)->controller)->resource != resource ||
                     !streq((*slot)->owner, owner)))
        slot = &(*slot)->next;
    return slot;
}

void tracker_track(EventTracker *tracker, const Tracking *tracking)
{
    LOCKED(&tracker->mutex);
    Entry **slot =
        slot_of(tracker, controller_spec(tracking->controller)->resource, tracking->owner);
    if (*slot && !streq((*slot)->key, tracking->key))
        *slot = entry_free(*slot);
    if (!*slot || !streq((*slot)->key, tracking->key))
        *slot =
            NEW(Entry, tracking->controller, xstrdup(tracking->owner), xstrdup(tracking->master),
                xstrdup(tracking->key), .position = UNKNOWN, .next = *slot);

    if (*tracking->jid)
        (*slot)->news.jid = jid_from(tracking->jid);
    if (tracking->unsent)
        (*slot)->position = 0;
}

void tracker_forget(EventTracker *tracker, const Resource *resource, const char *owner)
{
    LOCKED(&tracker->mutex);
    Entry **slot = slot_of(tracker, resource, owner);
    if (*slot)
        *slot = entry_free(*slot);
}

News tracker_take(EventTracker *tracker, const Resource *resource, const char *owner)
{
    LOCKED(&tracker->mutex);
    Entry *entry = *slot_of(tracker, resource, owner);
    if (!entry)
        return (News){0};
    News news = entry->news;
    entry->news = (News){news.jid};
    return news;
}

/* Whether the tag alone leaves it possible. */
static bool may_concern(const Entry *entry, const char *master, Topic topic)
{
    if (topic.kind == TOPIC_OTHER || !streq(entry->master, master))
        return false;
    if (topic.kind == TOPIC_CLAIM)
        return !*entry->news.jid.text;
    return span_is(topic.id, topic.kind == TOPIC_RETURN ? entry->news.jid.text : entry->key);
}

bool tracker_wants(EventTracker *tracker, const char *master, const char *tag)
{
    Topic topic = topic_of(tag);
    if (topic.kind == TOPIC_OTHER)
        return false;

    LOCKED(&tracker->mutex);
    for (const Entry *entry = tracker->entries; entry; entry = entry->next)
        if (may_concern(entry, master, topic))
            return true;
    return false;
}

static void add_note(Entry *entry, const char *name, const char *end)
{
    News *news = &entry->news;
    news->notes = news->notes ?: json_array();
    json_array_append_new(news->notes, json_pack("{ss* sI sI ss*}", "name",
                                                 strlen(name) <= STATE_NAME_MAX ? name : NULL,
                                                 "number", (json_int_t)MAX(entry->position, 0),
                                                 "count", (json_int_t)entry->count, "end", end));
    if (json_array_size(news->notes) > TIMELINE_MAX)
        json_array_remove(news->notes, 0);
}

static void note_begin(Entry *entry, const json_t *data)
{
    if (entry->position != UNKNOWN)
        entry->position++;
    add_note(entry, json_text_at(data, "name"), NULL);
}

/* A state with `parallel` has its event as it begins. */
static const char *end_of(const json_t *state)
{
    if (json_is_false(json_at(state, "result")))
        return "failed";
    return strstr(json_text_at(state, "comment"), "in a separate process") ? NULL : "ended";
}

static void note_end(Entry *entry, const json_t *data)
{
    const json_t *number = json_at(data, "ret.__run_num__");
    if (!json_is_integer(number))
        return;
    entry->position = MIN(MAX(json_integer_value(number), 0), STATE_COUNT_MAX) + 1;
    entry->count = MAX(entry->count, MIN(json_int_at(data, "len"), STATE_COUNT_MAX));
    add_note(entry, text_or(json_text_at(data, "ret.__id__"), json_text_at(data, "ret.name")),
             end_of(json_at(data, "ret")));
}

/* Returns whether the event was about this job after all. */
static bool absorb(Entry *entry, TopicKind kind, const json_t *data)
{
    switch (kind) {
    case TOPIC_CLAIM:
        if (!streq(json_text_at(data, "key"), entry->key))
            return false;
        entry->news.jid = jid_from(json_text_at(data, "jid"));
        entry->news.gap |= json_bool_at(data, "duplicate");
        return true;
    case TOPIC_RETURN:
        json_decref(entry->news.result);
        entry->news.result = json_deep_copy(data);
        json_object_del(entry->news.result, "fun_args");
        entry->news.gap |= !data;
        return true;
    case TOPIC_STATE_BEGIN:
        note_begin(entry, data);
        return true;
    case TOPIC_STATE_END:
        note_end(entry, data);
        return true;
    case TOPIC_OTHER:
        break;
    }
    return false;
}

void tracker_feed(EventTracker *tracker, const char *master, const char *tag, Span event)
{
    Topic topic = topic_of(tag);
    AUTO(json_t) *data = NULL;
    Error ignored;
    if (python_json_parse(scan_member(event, "data"), &data, &ignored) < 0)
        data = NULL;

    LOCKED(&tracker->mutex);
    for (Entry *entry = tracker->entries; entry; entry = entry->next)
        if (may_concern(entry, master, topic) && absorb(entry, topic.kind, data))
            controller_wake(entry->controller, entry->owner);
}

void tracker_gap(EventTracker *tracker, const char *master)
{
    LOCKED(&tracker->mutex);
    for (Entry *entry = tracker->entries; entry; entry = entry->next)
        if (streq(entry->master, master)) {
            entry->news.gap = true;
            entry->position = UNKNOWN;
            controller_wake(entry->controller, entry->owner);
        }
}
