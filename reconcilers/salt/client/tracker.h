/* Where the event streams leave news of the jobs in flight, one job to a resource. Anything that is
 * missed here is found by polling. Thread-safe. */
#pragma once

#include "base/json.h"
#include "base/scan.h"
#include "controller/runtime/controller.h"
#include "reconcilers/salt/client/jid.h"

typedef struct EventTracker EventTracker;

EventTracker *tracker_new(void);
void tracker_free(EventTracker *tracker);

/* Borrowed strings that name a job and its owner. */
typedef struct {
    Controller *controller;
    const char *owner;  /* the resource's key */
    const char *master; /* the SaltMaster's key */
    const char *key, *jid;
    bool unsent; /* so that none of its events can have been missed */
} Tracking;

/* Starts or goes on listening for a job, in place of any other of that owner. */
void tracker_track(EventTracker *tracker, const Tracking *tracking);
void tracker_forget(EventTracker *tracker, const Resource *resource, const char *owner);

/* What has been heard of a job since it was last taken. */
typedef struct {
    Jid jid;
    /* [{name, number, count, end}], each of a state. 0 is an unknown number. `end` is "ended" or
     * "failed", and absent while the state runs. */
    json_t *notes;
    json_t *result; /* the data of the return event */
    bool gap;       /* something may have been missed */
} News;

void news_done(News *news);
DEFINE_AUTO_VALUE(News, news_done)

News tracker_take(EventTracker *tracker, const Resource *resource, const char *owner);

/* For a master's stream. */
bool tracker_wants(EventTracker *tracker, const char *master, const char *tag);
void tracker_feed(EventTracker *tracker, const char *master, const char *tag, Span event);
void tracker_gap(EventTracker *tracker, const char *master);
