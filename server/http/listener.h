/* One address that is served: its socket, its connections, and the thread that runs them. */
#pragma once

#include "base/thread.h"
#include "server/http/certificate.h"
#include "server/http/connection.h"

typedef struct Listener {
    char *address;
    int socket, port;
    Certificate *certificate; /* NULL without TLS */
    Endpoint endpoint;

    Thread *thread;
    atomic_bool closing;
    bool ready; /* set by epoll, also for `wake`, and cleared when nobody waits to be accepted */
    Usec accept_at; /* after a failure */
    Connection *connections;
    size_t connection_count;

    struct Listener *next;
} Listener;

/* The thread's function, for a Listener. Once `closing` is set, it waits for the workers and closes
 * every connection. */
void listener_run(void *data);
