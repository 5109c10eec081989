/* What a server's user asks it to serve. */
#pragma once

#include "server/http/limits.h"
#include "server/http/message.h"
#include "server/http/websocket.h"

/* `data` is the Site's. */
typedef void (*Handler)(void *data, const Request *request, Response *response);

/* The first route that fits a request takes it. */
typedef struct {
    const char *method; /* GET also answers HEAD */
    /* "{name}" stands for one segment and "{name...}" for one or more; see request_parameter.
     * A path is decoded first, so "%2F" parts segments too, and "+" is a space. */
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
    size_t body_max; /* a longer body gets 413 */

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
