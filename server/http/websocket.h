/* WebSockets that carry text. Subprotocols are not served. */
#pragma once

#include "server/http/message.h"

#define WEBSOCKET_MESSAGE_MAX (1 * MIB) /* a client that sends a longer one is cut off */
#define WEBSOCKET_BACKLOG_MAX (1 * MIB)
#define WEBSOCKET_BACKLOGS_MAX (16 * MIB) /* of an address; past it, each takes one message */
#define WEBSOCKET_PING_SECONDS 30 /* a client that then takes as long to answer is cut off */

typedef struct WebSocket WebSocket;

/* They run on the address's thread, so they must not block. `message` and `drained` may be NULL. */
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
DEFINE_AUTO(WebSocket, websocket_unref)

typedef enum {
    WEBSOCKET_SENT,
    WEBSOCKET_FULL, /* not taken, as too much is waiting; `drained` will follow */
    WEBSOCKET_CLOSED,
} WebSocketResult;

/* Copies one message, of any size, to the backlog. It never blocks. */
WebSocketResult websocket_send(WebSocket *socket, const char *text);
/* Closes it once the backlog has left. `code` is 1000, or one's own from 4000 to 4999. */
void websocket_close(WebSocket *socket, int code);
