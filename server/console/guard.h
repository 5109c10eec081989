/* Who may talk to the console. Host defeats DNS rebinding, and Origin other sites' scripts. */
#pragma once

#include "server/console/console.h"

/* A port is never compared, since a tunnel or a Service changes it. */
bool console_accepts_host(const ConsoleOptions *options, const char *host);

/* Whether `origin` is the page that was served under `host`, with or without TLS before us. */
bool console_is_own_origin(const char *origin, const char *host);

/* Whether a browser's token is the run's own or, where users sign in, could be a bearer token. */
bool console_accepts_token(const ConsoleOptions *options, const char *token);
