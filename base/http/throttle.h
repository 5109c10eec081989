/* The peers that have refused a request with Retry-After, and get no other until then. One table
 * serves the process. Thread-safe. */
#pragma once

#include "base/clock.h"

typedef struct {
    Usec until;        /* by clock_now; 0 if the peer may be called */
    char message[384]; /* it quotes nothing of the reply, so any tenant may read it */
} Throttle;

/* Sets the tenant of this thread's requests: a namespace, which is borrowed, or NULL. */
void throttle_set_tenant(const char *tenant);

/* Records a reply; `server` is the name for messages. It counts if it has a `retry_after`, and the
 * status of a rate limit or an outage: 403, 408, 429 or 5xx. A 503 holds everybody back. Any other
 * may be about one login or request, and holds only this tenant. A wait is never shortened. */
void throttle_note(const char *peer, const char *server, int status, Usec retry_after);

Throttle throttle_of(const char *peer);
