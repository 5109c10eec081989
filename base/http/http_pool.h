/* Connections kept open between requests. For http.c only. Thread-safe. */
#pragma once

#include <curl/curl.h>

#include "base/thread.h"

/* At most one socket to one peer, used by one thread at a time. */
typedef struct Connection {
    char *peer;
    CURLM *multi; /* holds the socket */
    CURL *easy;
    char *resolved; /* the last entry given to CURLOPT_RESOLVE, or NULL */
    Usec resolved_at, idle_since;
    struct Connection *prev, *next;
} Connection;

typedef struct {
    Mutex mutex;
    Connection *idle; /* the most recently used first */
} Pool;

void pool_done(Pool *pool);
void pool_close_old(Pool *pool);

Connection *pool_take(Pool *pool, const char *peer);
void pool_give_back(Pool *pool, Connection *connection);
/* Closes a connection that failed, and the peer's idle ones, which are likely dead as well. */
void pool_discard(Pool *pool, Connection *connection);
