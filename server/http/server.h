/* The HTTP/1.1 server, on libwebsockets. Each address has a thread, workers and limits of its own,
 * so that a crowd at one does not keep the kubelet's probes from another. */
#pragma once

#include "base/clock.h"
#include "server/http/message.h"
#include "server/http/websocket.h"

/* For each address. One more connection takes another's place; past the other two the answer is
 * 503. */
#define SERVER_CONNECTIONS_MAX 512
#define SERVER_BACKLOG_MAX 256       /* requests that wait for a worker */
#define SERVER_BODIES_MAX (32 * MIB) /* of all requests and unfinished messages together */
#define SERVER_WORKERS 8

#define SERVER_HEAD_MAX (16 * KIB)
#define SERVER_IDLE_TIMEOUT (60 * SECONDS)     /* between requests */
#define SERVER_SILENCE_TIMEOUT (10 * SECONDS)  /* for a whole head, and each piece of a body */
#define SERVER_TRANSFER_TIMEOUT (60 * SECONDS) /* for a whole body, in either direction */

typedef struct Server Server;

/* `data` is the Site's. */
typedef void (*Handler)(void *data, const Request *request, Response *response);

/* The first route that fits a request takes it. */
typedef struct {
    const char *method; /* GET also answers HEAD */
    /* "{name}" stands for one segment and "{name...}" for one or more; see request_parameter.
     * libwebsockets decodes a path first, so "%2F" parts segments too, and "+" is a space. */
    const char *path;

    /* Runs on the address's thread, so it must not block. */
    Handler handle;
    /* Runs on a worker, if there is no `handle` or that deferred, and may block. It runs to its end
     * even if the client leaves. */
    Handler work;

    /* Makes it a WebSocket route. `handle`, if set, refuses by setting a status other than 200. */
    const WebSocketHandlers *websocket;
} Route;

/* Routes, and what they have in common. All but `routes` is optional. */
typedef struct {
    const Route *routes; /* ends with {0} */
    void *data;
    const char *const *headers; /* to keep besides COMMON_HEADERS; ends with NULL */
    size_t body_max;            /* a longer body gets 413 */

    /* Sees each request before its body is read, on the address's thread. It may add headers to
     * the response, or fill that in and return false to refuse. */
    bool (*admit)(void *data, const Request *request, Response *response);
    /* Words the server's own refusals, such as 404 and 413, in place of plain text. */
    void (*refuse)(Response *response, int status, const char *message);
    /* Called with `data` by server_free, after every other callback, even if serving failed. */
    void (*release)(void *data);

    /* These belong to the address, so its first Site decides. The files are PEM, and a new pair is
     * used from the next handshake on. */
    const char *certificate_file, *key_file;
    Usec idle_timeout; /* default SERVER_IDLE_TIMEOUT; a short one shortens the other timeouts */
} Site;

Server *server_new(void);
/* Closes every connection, and waits for the handlers that are running: stop what they may be
 * blocked on first. Requests that still wait for a worker are dropped. */
void server_free(Server *server);
DEFINE_AUTO(Server, server_free)

/* `address` is ":PORT" or "HOST:PORT"; sites with the same one share a socket. Returns the port,
 * which for port 0 the kernel chooses. `site` is copied; what it points to must outlive the server.
 */
MUST_CHECK int server_serve(Server *server, const char *address, const Site *site, Error *error);
/* The same for routes that need nothing more. */
MUST_CHECK int server_listen(Server *server, const char *address, const Route *routes, void *data,
                             Error *error);
void server_start(Server *server);
