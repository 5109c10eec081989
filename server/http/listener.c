#include "server/http/listener.h"

#include <errno.h>
#include <sys/epoll.h>
#include <utlist.h>

#include "base/log.h"
#include "base/text.h"

#define ACCEPTS_PER_TURN 16
#define ACCEPT_RETRY (100 * MILLISECONDS)

static void add_connection(Listener *listener, Connection *added)
{
    for (Connection *c = listener->connections; c; c = c->next)
        if (streq(c->peer, added->peer))
            added->siblings = ++c->siblings;
    DL_APPEND(listener->connections, added);
    listener->connection_count++;
}

static void close_connection(Listener *listener, Connection *closed)
{
    DL_DELETE(listener->connections, closed);
    listener->connection_count--;
    for (Connection *c = listener->connections; c; c = c->next)
        c->siblings -= streq(c->peer, closed->peer);
    connection_free(closed);
}

/* A cap for each client would throttle everyone behind one proxy. So the client that has the most
 * connections gives up its quietest, which behind a proxy is the quietest of all. */
static void evict(Listener *listener)
{
    _Static_assert(SERVER_WORKERS + SERVER_BACKLOG_MAX < SERVER_CONNECTIONS_MAX,
                   "one must be left");
    Connection *chosen = NULL;
    for (Connection *c = listener->connections; c; c = c->next)
        if (c->exchange.phase != PHASE_WORKING &&
            (!chosen || c->siblings > chosen->siblings ||
             (c->siblings == chosen->siblings && c->exchange.since < chosen->exchange.since)))
            chosen = c;
    if (!chosen)
        return;
    log_debug("too many connections; closing one", "client", chosen->peer);
    close_connection(listener, chosen);
}

/* Returns whether more may be waiting. */
static bool accept_connection(Listener *listener)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int fd =
        accept4(listener->socket, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    /* Without a descriptor, say. epoll will not tell again of the clients that wait. */
    if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
        listener->accept_at = clock_now() + ACCEPT_RETRY;
    if (fd < 0)
        return errno != EAGAIN;
    if (listener->connection_count >= SERVER_CONNECTIONS_MAX)
        evict(listener);

    SSL_CTX *tls = listener->certificate ? certificate_context(listener->certificate) : NULL;
    Connection *c = connection_new(&listener->endpoint, fd, tls);
    getnameinfo((struct sockaddr *)&peer, size, c->peer, sizeof c->peer, NULL, 0, NI_NUMERICHOST);
    add_connection(listener, c);
    return true;
}

/* Gives each connection a turn, and returns when the next is due. */
static Usec take_turns(Listener *listener)
{
    for (int i = 0; i < ACCEPTS_PER_TURN && listener->ready && clock_now() >= listener->accept_at;
         i++)
        listener->ready = accept_connection(listener);

    Usec now = clock_now(), due = listener->ready ? listener->accept_at : NEVER;
    for (Connection *c = listener->connections, *next; c; c = next) {
        next = c->next;
        if (connection_serve(c) && connection_deadline(c) > now)
            due = MIN(due, c->ready ? now : connection_deadline(c));
        else
            close_connection(listener, c);
    }
    return due;
}

void listener_run(void *data)
{
    Listener *listener = data;
    while (!listener->closing) {
        int timeout = clock_poll_timeout(take_turns(listener));
        struct epoll_event events[SERVER_CONNECTIONS_MAX];
        int count = epoll_wait(listener->endpoint.epoll, events, COUNT(events), timeout);
        for (int i = 0; i < count; i++)
            *(bool *)events[i].data.ptr = true;
    }
    workers_stop(&listener->endpoint.workers);
    while (listener->connections)
        close_connection(listener, listener->connections);
}
