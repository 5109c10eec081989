/* Where the event streams leave news of the jobs in flight, one job to a resource. Anything that is
 * missed here is found by polling. Thread-safe. */
#pragma once

#include "base/json.h"
#include "base/scan.h"
#include "controller/runtime/controller.h"
#include "reconcilers/salt/client/jid.h"

typedef struct JobBoard JobBoard;

JobBoard *board_new(void);
void board_free(JobBoard *board);

/* What a reconciler remembers of its job from run to run. Nobody else touches it. */
typedef struct {
    Usec poll_at;   /* by clock_now; 0 is at once */
    Usec last_sign; /* of life, or else when the tracking began */
    int misses;     /* searches in a row that should have found it */
    bool stop_sent;
    json_t *result;          /* the data of its return event, or else */
    const struct Fate *fate; /* why there will be none */
    json_t *ruled_out;       /* jids that are not this job's */
    json_t *stragglers;      /* minion jobs that may have outlived it; NULL until asked for */
} Memo;

/* Borrowed strings that name a job and its owner. */
typedef struct {
    Controller *controller;
    const char *owner;  /* the resource's key */
    const char *master; /* the SaltMaster's key */
    const char *key, *jid;
    bool unsent; /* so that none of its events can have been missed */
} Tracking;

/* Starts or goes on listening for a job, in place of any other of that owner. The result lasts
 * until then, or until board_forget. */
Memo *board_track(JobBoard *board, const Tracking *tracking);
void board_forget(JobBoard *board, const Resource *resource, const char *owner);

/* What has been heard since it was last taken. */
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

News board_take(JobBoard *board, const Memo *memo);

/* For a master's stream. */
bool board_wants(JobBoard *board, const char *master, const char *tag);
void board_hear(JobBoard *board, const char *master, const char *tag, Span event);
void board_gap(JobBoard *board, const char *master);
