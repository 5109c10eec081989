/* An HTTP server on libwebsockets. One thread serves all of its listeners. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct Server Server;

typedef struct {
    int status; /* starts as 200 */
    const char *content_type;
    Buf body;
} Response;

/* Answers GET and HEAD for one path. It runs on the server's thread, so it must not block. */
typedef struct {
    const char *path;
    void (*handle)(void *data, Response *response);
} Route;

Server *server_new(void);
void server_free(Server *server);
DEFINE_AUTO(Server, server_free)

/* `address` is ":PORT" or "HOST:PORT"; listeners with the same one share a socket. `routes` ends
 * with {0}. What is given must outlive the server. */
MUST_CHECK int server_listen(Server *server, const char *address, const Route *routes, void *data,
                             Error *error);
void server_start(Server *server);
