/* Keeps room for a newcomer, by hanging up on somebody else when the address is full.
 *
 * A cap for each client would throttle everyone behind one proxy. So the client that has the most
 * connections gives up its quietest, which behind a proxy is the quietest of all. */

#include <uthash.h>
#include <utlist.h>

#include "base/log.h"
#include "server/http/listener.h"

typedef struct Client {
    char address[INET6_ADDRSTRLEN];
    size_t connections;
    UT_hash_handle hh;
} Client;

typedef struct Seat {
    struct lws *connection;
    Client *client;
    bool working;
    struct Seat *prev, *next;
    UT_hash_handle hh;
} Seat;

static Client *client_of(Connections *all, struct lws *connection)
{
    Client wanted = {0}, *client = NULL;
    lws_get_peer_simple(connection, wanted.address, sizeof wanted.address);
    HASH_FIND_STR(all->clients, wanted.address, client);
    if (!client) {
        client = xmemdup(&wanted, sizeof wanted);
        HASH_ADD_STR(all->clients, address, client);
    }
    return client;
}

static Seat *seat_of(const Connections *all, const struct lws *connection)
{
    Seat *seat = NULL;
    HASH_FIND_PTR(all->seats, &connection, seat);
    return seat;
}

static void vacate(Connections *all, Seat *seat)
{
    if (--seat->client->connections == 0) {
        HASH_DEL(all->clients, seat->client);
        free(seat->client);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list
    DL_DELETE(all->quietest_first, seat);
    HASH_DEL(all->seats, seat);
    free(seat);
}

/* libwebsockets cannot safely close one connection in another's callback, so it is left to find
 * the socket dead. */
static void evict(Connections *all)
{
    Seat *chosen = NULL;
    for (Seat *seat = all->quietest_first; seat; seat = seat->next)
        if (!seat->working && (!chosen || seat->client->connections > chosen->client->connections))
            chosen = seat;
    if (!chosen)
        return;
    log_debug("too many connections; closing one", "client", chosen->client->address);
    shutdown(lws_get_socket_fd(chosen->connection), SHUT_RDWR);
    vacate(all, chosen);
}

void connection_opened(struct lws *connection)
{
    Connections *all = &listener_of(connection)->connections;
    if (HASH_COUNT(all->seats) == SERVER_CONNECTIONS_MAX)
        evict(all);

    Seat *seat = NEW(Seat, connection, client_of(all, connection));
    seat->client->connections++;
    HASH_ADD_PTR(all->seats, connection, seat);
    DL_APPEND(all->quietest_first, seat);
}

void connection_used(struct lws *connection, bool working)
{
    Connections *all = &listener_of(connection)->connections;
    Seat *seat = seat_of(all, connection);
    if (!seat)
        return;
    seat->working = working;
    DL_DELETE(all->quietest_first, seat);
    DL_APPEND(all->quietest_first, seat);
}

void connection_closed(struct lws *connection)
{
    Connections *all = &listener_of(connection)->connections;
    Seat *seat = seat_of(all, connection);
    if (seat)
        vacate(all, seat);
}
