/* One session with OSM for each connection Secret, kept between reconciles. Its users share a
 * token, and also a rejected login, so that together they cannot lock the account. Thread-safe. */
#pragma once

#include "base/thread.h"
#include "reconcilers/osm/client/nbi.h"

typedef struct {
    Mutex mutex;
    struct Session *list; /* the least recently used first */
} Sessions;

void sessions_done(Sessions *sessions);

/* Gives a new reference to the session of `secret`, which is "namespace/name". It starts another if
 * the connection has changed, or with `retry_login` if the login was rejected. */
Nbi *sessions_get(Sessions *sessions, const char *secret, Http *http,
                  const OsmConnection *connection, bool retry_login);
