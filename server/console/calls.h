/* The browsers' calls to the Kubernetes API, each on a thread of its own.
 *
 * Replies are relayed as they arrive and never kept, so memory does not depend on what a user
 * looks at. The browser runs the list-and-watch protocol. A call is answered by any number of
 *
 *     {"id": 7, "items": […]}        a list's objects, or a watch's events
 *
 * and then, unless it was cancelled, by one of
 *
 *     {"id": 7, "result": {…}}       the written object, or a list's metadata
 *     {"id": 7, "error": {"status": 403, "message": "…"}}
 *
 * These functions are for the WebSockets' thread. Only calls_free blocks. */
#pragma once

#include "server/http/websocket.h"
#include "watch/kube/kubeconfig.h"

/* Past these, a call gets the status 429. */
#define CALLS_MAX 256
#define CALLS_PER_TOKEN_MAX 96 /* where users sign in */
#define CALLS_PER_SOCKET_MAX 64
/* Room beyond the first two for calls other than watches, which would otherwise keep it all. */
#define CALLS_RESERVE 32
/* A call counts once more for each so much memory that its message takes. */
#define CALL_WEIGHT (256 * KIB)

typedef struct Calls Calls;

/* Unless `as_configured_user`, the user of `config` is never read. `config` must outlive this. */
Calls *calls_new(const KubeConfig *config, bool as_configured_user);
void calls_free(Calls *calls);

/* Takes over `message`, which query.h describes. `weight` is its text's json_weight. */
void calls_start(Calls *calls, WebSocket *socket, const char *token, json_t *message,
                 size_t weight);

#define ALL_CALLS (-1)
/* Ends lists and watches. A write runs to its end. */
void calls_cancel(Calls *calls, const WebSocket *socket, int64_t id);

/* Says that a socket has room again. */
void calls_wake(Calls *calls);
