/* One session with OSM for each connection Secret, kept between reconciles. Its users share a
 * token, and also a rejected login, so that together they cannot lock the account. Thread-safe. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/osm/client/nbi.h"

typedef struct Sessions Sessions;

Sessions *sessions_new(void);
void sessions_free(Sessions *sessions);

/* Reads the Secret that `spec.connectionRef` names, and gives its session. A rejected login is
 * tried again once the Secret has changed, or on a request by annotation. The error is in r->error.
 */
MUST_CHECK int sessions_open(Sessions *sessions, Reconcile *r, Nbi **ret);
