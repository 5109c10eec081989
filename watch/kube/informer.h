/* Keeps a cache in step with the API server, on a thread of its own, until the client is stopped.
 */
#pragma once

#include "watch/kube/cache.h"
#include "watch/kube/client.h"

typedef struct {
    const Resource *resource;
    const char *namespace; /* NULL for all */
    const char *selector;  /* on labels; may be NULL */
    bool metadata_only;
    bool optional; /* the kind need not be installed */
} Watch;

typedef struct Informer Informer;

/* Everything given must outlive the result. */
Informer *informer_start(Kube *kube, const Watch *watch, Cache *cache);
/* Waits for the thread, so the client's stop must have been requested. Accepts NULL. */
void informer_free(Informer *informer);
