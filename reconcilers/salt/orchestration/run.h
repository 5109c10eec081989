/* One run of a sequence's reconciler, as sequence.c, launch.c and follow.c share it. */
#pragma once

#include "reconcilers/salt/client/links.h"
#include "reconcilers/salt/job/pillar.h"
#include "reconcilers/salt/orchestration/next_action.h"
#include "reconcilers/salt/orchestration/sequence.h"

/* Stands for "every state has ended", until the verdict makes it 100. */
#define PROGRESS_MAX 99

typedef struct {
    Reconcile *r;
    Salt *salt;
    const Sequence *sequence;
    json_t *steps, *finally;
    char *given_up;
    const char *stop_reason;
    Move move;

    char *master_key;
    json_t *master; /* may be NULL */
    SaltApi *api;   /* may be NULL */
    bool hearing;   /* its events arrive */
} Course;

/* These carry out MOVE_LAUNCH and MOVE_FOLLOW. */
Outcome course_launch(Course *course);
Outcome course_follow(Course *course);

/* Asks the sequence's hook about the step at hand. */
MUST_CHECK int course_may_start(Course *course, const char **ret_reason);
/* Sends a job whose intent is saved. `ret_in_doubt` is as in salt_start. */
MUST_CHECK int course_send(Course *course, json_t *job, const Pillar *pillar, bool *ret_in_doubt);

/* Listens for the job's events. */
Memo *course_track(Course *course, const json_t *job, bool unsent);

/* Describes the operation as being at the step at hand. `detail` may be NULL. */
void course_describe(Course *course, const char *reason, const char *detail);
/* The same for one of the step's states, by a note of the board with its name made fit to show. */
void course_describe_state(Course *course, const json_t *note, const char *name);

/* Records how the steps ended. */
Outcome course_conclude(Course *course, OperationState state, const char *reason,
                        const char *description);

Outcome course_await_master(Course *course);
/* Shows r->error, and tries again soon. */
Outcome course_retry(Course *course, const char *reason);
/* Saves the draft, and goes on to the next move. */
Outcome course_go_on(Course *course);
