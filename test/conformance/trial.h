/* A trial takes one subject through one scenario, whose fault meets one write. It runs on one
 * thread and a fake clock, so it always goes the same way. */
#pragma once

#include "test/conformance/subject.h"

/* What becomes of the chosen write. */
typedef enum {
    NO_FAULT,
    CRASH_BEFORE,
    CRASH_AFTER,
    UNREACHABLE, /* its connection is refused */
    REPLY_LOST,
    /* With these it gets no reply, and arrives: */
    LATE_BEFORE_RETRY, /* just before the next write to its host */
    LATE_AFTER_RETRY,  /* just after the next write like it */
    LATE_AFTER_END,    /* once all else is over, as the other two do if no such write comes */
} Fault;

static inline bool fault_is_late(Fault fault)
{
    return fault == LATE_BEFORE_RETRY || fault == LATE_AFTER_RETRY || fault == LATE_AFTER_END;
}

/* What else happens, just after that write. */
typedef enum {
    NO_INCIDENT,
    CANCEL,
    TIMEOUT,
    BACKUP, /* it is restored after the crash, or else once all is over */
    DELETE,
    ORPHAN, /* a deletion with deletionPolicy: Orphan */
} Incident;

/* Which writes of the clean trial are chosen, each for a trial of its own. */
typedef enum {
    AT_THE_START, /* none: there is one trial, and its incident comes first */
    AT_EACH_WRITE,
    AT_EACH_STAGE,  /* each up to the operation's end, but those that only make way for the job */
    AROUND_THE_JOB, /* the intent, the job's request, and the next */
} Sweep;

typedef struct {
    const char *name;
    Sweep sweep;
    Fault fault;
    Incident incident;
    bool job_fails;
    Usec downtime;  /* after a crash */
    Usec watch_lag; /* of every event */
    Usec timeout;   /* from the incident to the deadline */
} Scenario;

/* Writes are numbered from 1. Each of these is the first that does so, or 0. */
typedef struct {
    int claim;  /* gives the resource its id annotation */
    int intent; /* stores the intent; in memory, the write that follows */
    int job;    /* makes the peer begin the job */
    int end;    /* stores the operation's end; a command has none */
    int last;
} Milestones;

typedef struct {
    const Subject *subject;
    const Scenario *scenario;
    int chosen_write;

    char *path;         /* of the resource; NULL for a command */
    json_t *peer_state; /* an object, for the peer to keep what it likes in */
    int writes;         /* so far */
    Milestones milestones;
    bool crashed;   /* nothing leaves the process any more */
    json_t *backup; /* until it is restored */
    bool restored;

    const char *stop_reason; /* these two are for the engine, unless the kind stops by its spec */
    Usec deadline;

    Buf log, violations;
} Trial;

/* The one that is running, or has just run. */
extern Trial trial;

void trial_run(const Subject *subject, const Scenario *scenario, int chosen_write);
/* Frees what the trial has left to be judged. */
void trial_done(void);

/* Lets a second pass. */
void trial_tick(void);
/* False once the process has crashed, or nothing has been written for a while. */
bool trial_goes_on(void);
/* For the network, after each write. */
void trial_note_write(void);

void trial_log(const char *pattern, ...) PRINTF(1, 2);
void violation(const char *pattern, ...) PRINTF(1, 2);
