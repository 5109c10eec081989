/* The live connection to each SaltMaster. Its reconciler keeps it up, and others borrow the client.
 * Thread-safe. */
#pragma once

#include "base/hash.h"
#include "reconcilers/salt/client/stream.h"

typedef struct SaltLinks SaltLinks;

SaltLinks *links_new(void);
void links_free(SaltLinks *links);

typedef struct {
    /* Only the master's reconciler touches these. */
    SaltApi *api;
    SaltStream *stream;
    Usec survey_at; /* by clock_now; 0 is at once */

    _Atomic bool survey_requested;

    /* Only links.c touches these, under its lock. */
    char *master;
    SaltApi *published;
    bool events_arrive;
    UT_hash_handle hh;
} Link;

/* Makes an empty one if there is none. It lasts until links_close. */
Link *links_open(SaltLinks *links, const char *master);
void links_close(SaltLinks *links, const char *master);
/* Shows the link, as it is now, to the borrowers. */
void links_publish(SaltLinks *links, Link *link);

/* A new reference, or NULL until one is published. */
SaltApi *links_borrow(SaltLinks *links, const char *master, bool *ret_events_arrive);

/* Asks for a new survey, since the master may have changed. */
void links_request_survey(SaltLinks *links, const char *master);
