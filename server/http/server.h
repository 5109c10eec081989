/* The HTTP/1.1 server. Each address has a thread, workers and limits of its own, so that a crowd at
 * one does not keep the kubelet's probes from another.
 *
 * http-parser reads the requests, libwebsockets runs the WebSockets, and the sockets are ours. No
 * whole server in Debian 12 keeps docs/limits.md: libmicrohttpd cannot answer in the middle of a
 * body, libevent and h2o read all of a body before they ask, and civetweb needs a thread for each
 * connection. */
#pragma once

#include "server/http/site.h"

typedef struct Server Server;

Server *server_new(void);
/* Closes every connection, and waits for the handlers that are running: stop what they may be
 * blocked on first. Requests that still wait for a worker are dropped. */
void server_free(Server *server);
DEFINE_AUTO(Server, server_free)

/* `address` is ":PORT" or "HOST:PORT"; sites with the same one share a socket. Returns the port,
 * which for port 0 the kernel chooses. `site` is copied; what it points to must outlive the server.
 */
MUST_CHECK int server_serve(Server *server, const char *address, const Site *site, Error *error);
void server_start(Server *server);
