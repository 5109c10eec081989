/* One request and its response. It takes bytes and gives bytes, and knows no socket. */
#pragma once

#include <stdatomic.h>

#include "server/http/reader.h"
#include "server/http/site.h"
#include "server/http/workers.h"

/* What the connections to one address share. */
typedef struct {
    Site *sites;
    size_t site_count;
    Usec idle_timeout, silence_timeout, transfer_timeout;
    atomic_size_t bodies_size;
    Workers workers;
    WebSockets *websockets;
    int epoll;
    int wake; /* an eventfd in `epoll` */
} Endpoint;

/* In their order. A request that is refused or answered at once skips some. */
typedef enum {
    PHASE_IDLE, /* between requests */
    PHASE_HEAD,
    PHASE_BODY,
    PHASE_WORKING, /* a worker has the request and the response */
    PHASE_SENDING,
    PHASE_CLOSING,  /* after the connection's last response */
    PHASE_UPGRADED, /* to the route's WebSocket, in place of a response */
} Phase;

typedef struct {
    Job job; /* first, so that a Job is its Exchange */
    Endpoint *endpoint;
    Buf *output;
    Phase phase;
    Usec since; /* when the phase began */

    Reader reader;
    const Site *site;
    const Route *route; /* NULL once the request is refused */
    Response response;
    atomic_bool worked;
} Exchange;

/* What is to be sent is appended to `output`. */
void exchange_init(Exchange *x, Endpoint *endpoint, Buf *output, Phase phase);
void exchange_done(Exchange *x);

/* For the phases up to PHASE_BODY. Returns how many of the bytes it took. */
size_t exchange_feed(Exchange *x, const char *bytes, size_t size);
/* For PHASE_WORKING. Returns false until the worker is done, which then writes to `wake`. */
bool exchange_resume(Exchange *x);
