/* Kubernetes Events, best effort: they are sent from a thread of their own, a repeat raises a
 * count, and an object gets a burst of 25 and then one each five minutes. Thread-safe. */
#pragma once

#include "watch/kube/client.h"

typedef struct Events Events;

typedef enum {
    EVENT_NORMAL,
    EVENT_WARNING,
} EventType;

Events *events_new(Kube *kube);
/* Sends what is queued, unless the client has been stopped. */
void events_free(Events *events);

/* Returns once the queue is empty, or at `deadline`. */
void events_flush(Events *events, Usec deadline);

void events_record(Events *events, const Resource *resource, const json_t *object, EventType type,
                   const char *reason, const char *message);
