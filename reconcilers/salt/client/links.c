#include "reconcilers/salt/client/links.h"

#include "base/thread.h"

struct SaltLinks {
    Mutex mutex;
    Link *by_master;
};

static void link_free(Link *link)
{
    stream_free(link->stream);
    salt_api_unref(link->api);
    salt_api_unref(link->published);
    free(link->master);
    free(link);
}

SaltLinks *links_new(void)
{
    return NEW(SaltLinks, MUTEX_INIT);
}

void links_free(SaltLinks *links)
{
    HASH_FREE_ALL(links->by_master, link_free);
    free(links);
}

static Link *find_link(const SaltLinks *links, const char *master)
{
    Link *link = NULL;
    HASH_FIND_STR(links->by_master, master, link);
    return link;
}

Link *links_open(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Link *link = find_link(links, master);
    if (!link) {
        link = NEW(Link, .master = xstrdup(master));
        HASH_ADD_STR(links->by_master, master, link);
    }
    return link;
}

static Link *take_link(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Link *link = find_link(links, master);
    if (link)
        HASH_DEL(links->by_master, link);
    return link;
}

void links_close(SaltLinks *links, const char *master)
{
    Link *link = take_link(links, master);
    if (link)
        link_free(link);
}

void links_publish(SaltLinks *links, Link *link)
{
    LOCKED(&links->mutex);
    salt_api_unref(link->published);
    link->published = link->api ? salt_api_ref(link->api) : NULL;
    link->events_arrive = link->stream && stream_state(link->stream) == STREAM_RECEIVING;
}

SaltApi *links_borrow(SaltLinks *links, const char *master, bool *ret_events_arrive)
{
    LOCKED(&links->mutex);
    const Link *link = find_link(links, master);
    *ret_events_arrive = link && link->events_arrive;
    return link && link->published ? salt_api_ref(link->published) : NULL;
}

void links_request_survey(SaltLinks *links, const char *master)
{
    LOCKED(&links->mutex);
    Link *link = find_link(links, master);
    if (link)
        link->survey_requested = true;
}
