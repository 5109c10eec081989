/* Who may talk to the console. Host defeats DNS rebinding, and Origin other sites' scripts. */
#pragma once

#include "base/memory.h"

typedef struct {
    /* If set, a browser that knows this acts as the kubeconfig's user. Otherwise each browser
     * acts with the Kubernetes token that it gives. */
    const char *run_token;

    /* The names that it is served under, besides localhost and IP addresses. */
    const char *const *hosts;
    size_t host_count;
} ConsoleAccess;

/* A port is never compared, since a tunnel or a Service changes it. */
bool console_accepts_host(const ConsoleAccess *access, const char *host);

/* Whether `origin` is the page that was served under `host`, with or without TLS before us. */
bool console_is_own_origin(const char *origin, const char *host);

/* Whether a browser's token is the run's own or, where users sign in, could be a bearer token. */
bool console_accepts_token(const ConsoleAccess *access, const char *token);
