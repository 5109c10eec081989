/* A client's connection, plain or TLS. It carries one exchange after another, or a WebSocket. */
#pragma once

#include <netdb.h>
#include <openssl/ssl.h>

#include "server/http/exchange.h"

/* Bytes that are on their way. */
typedef struct {
    Buf bytes;
    size_t taken;
} Transit;

typedef struct Connection {
    BIO *client;
    BIO *websocket; /* a socket to libwebsockets, once it is upgraded */
    Transit input, output;
    Exchange exchange;
    Usec active_at;
    bool ready; /* set by epoll, and cleared when nothing more can be done */

    /* For the listener. */
    char peer[INET6_ADDRSTRLEN];
    size_t siblings; /* other connections from that peer */
    struct Connection *prev, *next;
} Connection;

/* Makes `epoll` report whenever `fd` becomes ready for `events`, with `flag` as its data. */
MUST_CHECK int watch_descriptor(int epoll, int fd, uint32_t events, bool *flag);

/* Takes `fd` over. `tls` may be NULL. */
Connection *connection_new(Endpoint *endpoint, int fd, SSL_CTX *tls);
/* Not while a worker may have its request. */
void connection_free(Connection *connection);

/* Does some of what can be done without blocking. Returns false if the connection has ended. */
MUST_CHECK bool connection_serve(Connection *connection);
/* When it is to be closed, unless it gets on. */
Usec connection_deadline(const Connection *connection);
