/* The web console: static files, and a WebSocket over which they call the Kubernetes API.
 *
 * The server keeps nothing but open sockets, so any replica can serve any browser. The first
 * message on a socket is {"token": …}; query.h describes the others, and calls.h the replies. */
#pragma once

#include "server/console/guard.h"
#include "server/http/server.h"
#include "watch/kube/kubeconfig.h"

typedef struct {
    const KubeConfig *config;
    ConsoleAccess access;
    const char *certificate_file, *key_file; /* optional */
} ConsoleOptions;

/* Returns the port. What `options` points to must outlive the server. */
MUST_CHECK int console_serve(Server *server, const char *address, const ConsoleOptions *options,
                             Error *error);
