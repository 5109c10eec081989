/* The list-and-watch protocol, as a state machine with no sockets and no clock. Its user repeats:
 * send the query that reflector_begin gives, feed it the reply's body, and tell it how that ended.
 *
 *     LISTING --last page--> WATCHING --410 or another error event--> LISTING
 */
#pragma once

#include "watch/kube/cache.h"
#include "watch/kube/framer.h"

typedef struct {
    Cache *cache;
    char *selector; /* escaped */
    bool watching;

    char *next_page; /* while listing */
    Objects staged;
    char *version; /* while watching: where to resume */

    Framer framer;
    size_t frames, oversized; /* in the current reply */
    Error refusal;            /* from an error event */
} Reflector;

/* It must not move afterwards. `selector` is on labels, and may be NULL. */
void reflector_init(Reflector *reflector, Cache *cache, const char *selector);
void reflector_done(Reflector *reflector);
DEFINE_AUTO_VALUE(Reflector, reflector_done)

/* Returns the next request's query string. A watch asks to last `watch_seconds`. */
char *reflector_begin(Reflector *reflector, int watch_seconds);

/* An HttpRequest's sink; `data` is the Reflector. */
bool reflector_feed(void *data, const char *bytes, size_t size);

/* `result` and `error` are the request's. Fails if that did, or if the reply was no good. */
MUST_CHECK int reflector_end(Reflector *reflector, int result, Error *error);
