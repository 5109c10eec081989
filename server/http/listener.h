/* One address that is served, as the parts of the server share it. Only its thread calls
 * libwebsockets, except to wake that thread. */
#pragma once

#include <libwebsockets.h>
#include <stdatomic.h>

#include "base/thread.h"
#include "server/http/certificate.h"
#include "server/http/server.h"
#include "server/http/workers.h"

/* How much is given to a socket at once. */
#define WRITE_SLICE (64 * KIB)

typedef struct {
    struct Seat *seats, *quietest_first; /* the same ones, by connection and in a list */
    struct Client *clients;
} Connections;

typedef struct Listener {
    char *address, *host;
    int port;
    Site *sites;
    size_t site_count;
    Usec silence_timeout, transfer_timeout;

    Certificate *certificate; /* NULL without TLS */
    struct lws_context *context;
    Thread *thread;
    atomic_bool closing;

    Workers *workers;
    Connections connections;
    size_t bodies_size;
    atomic_size_t backlogs_size;
    WebSocket *websockets;

    struct Listener *next;
} Listener;

static inline Listener *listener_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

/* connections.c */

void connection_opened(struct lws *connection);
/* Call at each request and message. One that is `working` keeps its place until the next call. */
void connection_used(struct lws *connection, bool working);
void connection_closed(struct lws *connection);

/* head.c */

/* Copies the method, path and query of the request at hand. */
void head_read_target(struct lws *connection, Request *request);
void head_read_headers(struct lws *connection, const Site *site, Request *request);

typedef struct {
    bool chunked, expects_continue;
    int64_t length;
    bool last; /* the connection cannot serve another request */
} Framing;

MUST_CHECK int head_read_framing(struct lws *connection, const char *method, Framing *ret,
                                 Error *error);

/* exchange.c */

/* libwebsockets' callback for a connection that speaks HTTP. */
int exchange_on_event(struct lws *connection, enum lws_callback_reasons reason, void *in,
                      size_t size);
/* Sends the answers that workers have finished. */
void exchanges_resume(Listener *listener);

/* websocket.c */

/* Takes the connection over, and with it its opaque user data. */
void websocket_begin(struct lws *connection, const WebSocketHandlers *handlers, void *data,
                     const Request *request);
int websocket_on_event(struct lws *connection, enum lws_callback_reasons reason, void *in,
                       size_t size);
/* Gets the sockets going that other threads have sent to. */
void websockets_resume(Listener *listener);
void websockets_end(Listener *listener);
