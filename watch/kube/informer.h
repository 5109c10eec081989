/* Keeps a cache up to date, on a thread of its own, until the client is stopped. */
#pragma once

#include "watch/kube/cache.h"
#include "watch/kube/client.h"

typedef struct Informer Informer;

/* A collection without a namespace is watched in all. Everything given must outlive the result. */
Informer *informer_start(Kube *kube, Ref collection, Cache *cache);
/* Waits for the thread, so the client's stop must have been requested. Accepts NULL. */
void informer_free(Informer *informer);
