/* The web console: static files, and a WebSocket over which they call the Kubernetes API.
 *
 * The server keeps nothing but open sockets, so any replica can serve any browser. The first
 * message on a socket is {"token": …}; query.h describes the others, and calls.h the replies. */
#pragma once

#include "server/http/server.h"
#include "watch/kube/kubeconfig.h"

typedef struct {
    const KubeConfig *config;

    /* If set, a browser that knows this acts as the user of `config`. Otherwise only the cluster of
     * `config` is used, and each browser acts with the Kubernetes token that it gives. */
    const char *run_token;

    /* The names that it is served under, besides localhost and IP addresses. */
    const char *const *hosts;
    size_t host_count;

    const char *certificate_file, *key_file; /* optional */
} ConsoleOptions;

/* Returns the port. What `options` points to must outlive the server. */
MUST_CHECK int console_serve(Server *server, const char *address, const ConsoleOptions *options,
                             Error *error);
