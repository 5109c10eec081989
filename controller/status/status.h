/* The one writer of status. Edit the draft, then save it; a draft that says nothing new is not
 * written. One thread at a time. */
#pragma once

#include "controller/status/events.h"
#include "controller/status/last_operation.h"

#define RECONCILE_AT_ANNOTATION "lastop.dev/reconcile-at"

typedef struct {
    Kube *kube;
    Events *events;
    Cache *cache; /* of the resource's kind; NULL if that is not watched */
} StatusWriter;

typedef struct {
    json_t *draft; /* starts as a copy of the stored status */

    StatusWriter writer;
    const Resource *resource;
    json_t *object; /* as it was read, but for the metadata that our own writes change */
    json_t *stored; /* never changed in place, since `object` may share it */
    bool gone;      /* the object no longer exists */
    bool written;   /* a save has succeeded */
    Error failure;  /* of the last save that failed, if any */
} Status;

Status status_open(StatusWriter writer, const Resource *resource, json_t *object);
/* An empty one, of no resource. Saving it does nothing. */
Status status_in_memory(void);
void status_done(Status *status);
DEFINE_AUTO_VALUE(Status, status_done)

/* The conditions as kstatus reads them: Ready is always there, and False unless all is well;
 * Reconciling and Stalled are there only while True. */
typedef enum {
    HEALTH_READY,
    HEALTH_RECONCILING,
    HEALTH_STALLED,
} Health;

/* Sets the conditions and observedGeneration. `reason` is one CamelCase word. */
void status_mark(Status *status, Health health, const char *reason, const char *message);

/* The reason of the draft's Ready condition. */
const char *status_reason(const Status *status);

/* These read any resource of ours. The first two hold only for its current generation. */
bool is_ready(const json_t *object);
bool is_stalled(const json_t *object);
const char *ready_message(const json_t *object);

/* Whether the reconcile-at annotation has a value that status does not echo yet. */
bool status_has_request(const Status *status);
void status_answer_request(Status *status);

/* Writes the draft, and records an operation's start or end, or a stall, as an Event.
 *
 * It fails with ERROR_CONFLICT if the stored status is not the one that the draft started from, or
 * if the draft begins an operation and the spec has changed meanwhile. So once an operation's
 * beginning is saved, nobody else has begun one. */
MUST_CHECK int status_save(Status *status, Error *error);
/* The same, but cheaper, and `status` may not be saved again. */
MUST_CHECK int status_save_last(Status *status, Error *error);

/* Records what the draft has changed as Events. A save does this by itself, so call it only for a
 * resource that has been let go, whose draft cannot be saved. */
void status_announce(Status *status);

/* Takes the metadata from the reply to a write of the object, and shows that write to the cache. */
void status_absorb(Status *status, const HttpReply *reply);
