/* Brings the git and Flux sources of OsmRepositories to the disk. Thread-safe. */
#pragma once

#include "controller/runtime/reconcile.h"

#define FETCHER_CACHE_MAX (2048 * MIB)
/* Secrets are not watched, so one that is wrong is read again this often. */
#define SECRET_INTERVAL (1 * MINUTES)

typedef struct Fetcher Fetcher;

Fetcher *fetcher_new(void);
/* The manager's requests must have been stopped. */
void fetcher_free(Fetcher *fetcher);
void fetcher_forget(Fetcher *fetcher, const char *key);

typedef enum {
    FETCH_READY,   /* the source can be read */
    FETCH_QUEUED,  /* as when reconcile_claim_peer says no */
    FETCH_WAITING, /* for what r->error names, which will wake the reconciler */
    FETCH_FAILED,  /* with r->error, which is ERROR_INVALID if trying again at once cannot help */
} FetchState;

typedef struct {
    FetchState state;
    const char *reason; /* unless it is ready or in line */
    Usec next;          /* when to call again, at the latest */
} Fetched;

/* Asks git once an interval, and at a new spec or request. It uses the source's server as the run's
 * peer, so call it before claiming another. A directory source is always ready. */
Fetched fetcher_refresh(Fetcher *fetcher, Reconcile *r, Usec interval);

/* Where the files of a source that was ready are. Both last until the next refresh. */
typedef struct {
    const char *directory, *revision;
} FetchedFiles;

FetchedFiles fetcher_files(Fetcher *fetcher, const char *key);
/* Whether all of them are still there. */
bool fetcher_is_intact(Fetcher *fetcher, const char *key);
