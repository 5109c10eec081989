/* The driver of Salt's runner jobs. It sends one, and follows it to its end: by its events, and by
 * asking when they do not come. */
#pragma once

#include "reconcilers/salt/job/pillar.h"
#include "reconcilers/salt/job/verdict.h"
#include "reconcilers/salt/orchestration/run.h"

/* The job gives no sign of life, and its clean-up waits for a person. */
#define REASON_SILENT "JobUnaccountedFor"

/* What is remembered of a job from run to run, in the operation cache. */
typedef struct {
    EngineMemory engine;
    char *key;
    Usec poll_at;   /* by clock_now; 0 is at once */
    Usec last_sign; /* the job's last sign of life, or else when this was made */
    int misses;     /* searches in a row that should have found it */
    json_t *result; /* the data of its return event, or else */
    const struct TerminalReason *no_result; /* why there will be none */
    json_t *ruled_out;                      /* jids that are not this job's */
    json_t *minion_jobs; /* those that may have outlived it; NULL until asked for */
} JobMemory;

/* The current step's job, for one run. */
typedef struct {
    SequenceRun *run;
    Reconcile *r;
    json_t *entry; /* of status.runnerJobs; before the intent, NULL or not in flight */
    JobMemory *memory;
    const char *stop_reason; /* as the engine has it */
    Pillar pillar;           /* read when it is first needed */
    bool pillar_is_whole;
    Verdict verdict; /* once it has ended */
} StepJob;

/* Its job is a StepJob. */
extern const Driver SALT_DRIVER;
