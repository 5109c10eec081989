/* WebSockets that carry text, on libwebsockets. Subprotocols are not served. */
#pragma once

#include <stdatomic.h>

#include "server/http/message.h"

#define WEBSOCKET_MESSAGE_MAX (1 * MIB) /* a client that sends a longer one is cut off */
#define WEBSOCKET_BACKLOG_MAX (1 * MIB)
#define WEBSOCKET_BACKLOGS_MAX (16 * MIB) /* of an address; past it, each takes one message */
#define WEBSOCKET_PING_SECONDS 30 /* a client that then takes as long to answer is cut off */

typedef struct WebSocket WebSocket;

/* They must not block. `opened` runs on the address's thread, and the others on one that all of its
 * WebSockets share. `message` and `drained` may be NULL. */
typedef struct {
    /* `data` is the Site's. Returns the `session` of the others. `socket` lasts until `closed` has
     * returned, or longer with a reference. */
    void *(*opened)(void *data, const Request *request, WebSocket *socket);
    /* `text` is valid UTF-8 and NUL-terminated. */
    void (*message)(void *session, const char *text, size_t size);
    /* All that was sent has left the backlog. */
    void (*drained)(void *session);
    /* Comes last, exactly once for each `opened`, also when the server is freed. */
    void (*closed)(void *session);
} WebSocketHandlers;

/* The rest is safe from any thread, also once the socket has closed or the server is gone. */

WebSocket *websocket_ref(WebSocket *socket);
void websocket_unref(WebSocket *socket);

typedef enum {
    WEBSOCKET_SENT,
    WEBSOCKET_FULL, /* not taken, as too much is waiting; `drained` will follow */
    WEBSOCKET_CLOSED,
} WebSocketResult;

/* Copies one message, of any size, to the backlog. It never blocks. */
WebSocketResult websocket_send(WebSocket *socket, const char *text);
/* Closes it once the backlog has left. `code` is 1000, or one's own from 4000 to 4999. */
void websocket_close(WebSocket *socket, int code);

/* For the server itself: the WebSockets of one address. Their thread starts with the first. */

typedef struct WebSockets WebSockets;

/* Unfinished messages count towards `bodies_size`. */
WebSockets *websockets_new(atomic_size_t *bodies_size);
/* Waits for each `closed`, so close every descriptor from websockets_open first. */
void websockets_free(WebSockets *all);

/* Accepts an upgrade. Returns a socket that takes the client's frames and gives what is to be sent
 * to it, beginning with the response, or -1. */
int websockets_open(WebSockets *all, const WebSocketHandlers *handlers, void *data,
                    const Request *request);
