/* Asks a master what has become of a job. */
#pragma once

#include "reconcilers/salt/client/api.h"

typedef enum {
    FOUND_NOTHING,   /* running, dead and never sent all look like this */
    FOUND_MISSING,   /* neither among the running jobs nor among the ended ones, just now */
    FOUND_UNCLAIMED, /* it has not run, and can be sent again */
    FOUND_RUNNING,
    FOUND_RESULT,
    FOUND_LOST,      /* its runner died */
    FOUND_WITHDRAWN, /* it has not run, and now never will */
} FindingKind;

typedef struct {
    FindingKind kind;
    Jid jid;
    json_t *result;
    bool claims_are_gone; /* the master is not as it was when the job was sent */
} Finding;

void finding_done(Finding *finding);
DEFINE_AUTO_VALUE(Finding, finding_done)

typedef enum {
    STOP_NOT,
    STOP_UNLESS_BEGUN,
    STOP_BETWEEN_STATES,
} StopKind;

typedef struct {
    SaltApi *api;
    Http *http;
    const json_t *job; /* of status.runnerJobs */
    StopKind stop;     /* is asked for first */
    json_t *ruled_out; /* an array of the jids that earlier searches found to be other jobs' */
} JobLookup;

MUST_CHECK int lookup_job(const JobLookup *lookup, Finding *finding, Error *error);

/* Stops the job before its next state, or its first. A login that may not is no failure. */
MUST_CHECK int lookup_soft_kill(const JobLookup *lookup, Error *error);

/* The jids of the jobs that minions are running and that began after this one, as a new array. */
MUST_CHECK int lookup_minion_jobs(const JobLookup *lookup, json_t **ret, Error *error);
