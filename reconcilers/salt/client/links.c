#include "reconcilers/salt/client/links.h"

#include "base/text.h"
#include "base/thread.h"

typedef struct Slot {
    Link link; /* first, so that it leads back here */
    char *master;
    SaltApi *published;
    bool events_arrive, survey_requested;
    struct Slot *next;
} Slot;

struct SaltLinks {
    Mutex mutex;
    Slot *slots;
};

static void slot_free(Slot *slot)
{
    stream_free(slot->link.stream);
    salt_api_unref(slot->link.api);
    salt_api_unref(slot->published);
    free(slot->master);
    free(slot);
}

SaltLinks *links_new(void)
{
    return NEW(SaltLinks, MUTEX_INIT);
}

void links_free(SaltLinks *links)
{
    for (Slot *slot = links->slots, *next; slot; slot = next) {
        next = slot->next;
        slot_free(slot);
    }
    free(links);
}

/* Points at NULL if there is none. */
static Slot **place_of(SaltLinks *links, const char *master)
{
    Slot **place = &links->slots;
    while (*place && !streq((*place)->master, master))
        place = &(*place)->next;
    return place;
}

Link *links_open(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Slot **place = place_of(links, master);
    if (!*place)
        *place = NEW(Slot, .master = xstrdup(master));
    return &(*place)->link;
}

static Slot *take_slot(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Slot **place = place_of(links, master), *slot = *place;
    if (slot)
        *place = slot->next;
    return slot;
}

void links_close(SaltLinks *links, const char *master)
{
    Slot *slot = take_slot(links, master);
    if (slot)
        slot_free(slot);
}

void links_publish(SaltLinks *links, Link *link)
{
    LOCKED(&links->mutex);
    Slot *slot = (Slot *)link;
    salt_api_unref(slot->published);
    slot->published = link->api ? salt_api_ref(link->api) : NULL;
    slot->events_arrive = link->stream && stream_state(link->stream) == STREAM_RECEIVING;
}

SaltApi *links_borrow(SaltLinks *links, const char *master, bool *ret_events_arrive)
{
    LOCKED(&links->mutex);
    const Slot *slot = *place_of(links, master);
    *ret_events_arrive = slot && slot->events_arrive;
    return slot && slot->published ? salt_api_ref(slot->published) : NULL;
}

void links_request_survey(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Slot *slot = *place_of(links, master);
    if (slot)
        slot->survey_requested = true;
}

bool links_take_survey_request(SaltLinks *links, Link *link)
{
    LOCKED(&links->mutex);
    Slot *slot = (Slot *)link;
    bool survey_requested = slot->survey_requested;
    slot->survey_requested = false;
    return survey_requested;
}
