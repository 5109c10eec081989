/* Carries one operation out as a bundle's pod, from its launch to its recorded result.
 *
 *     status: begun -> record: prepared -> sandbox and pod -> record: result -> status: finished
 *
 * A crash between any two steps resumes at the next. The janitor then removes the sandbox. */
#pragma once

#include "reconcilers/services/record.h"

/* What is kept in memory about running pods, to save a request for each of their steps. */
typedef struct Runs Runs;

Runs *runs_new(Manager *manager, Cache *pods);
void runs_free(Runs *runs);
void runs_forget(Runs *runs, const char *operation_id);

/* What the kind of resource contributes. Errors go to r->error. */
typedef struct {
    /* Puts into the record what the operation is to run with. It is called again after a crash,
     * until that is saved. */
    int (*prepare)(Reconcile *r, Record *record);
    /* The playbook's variables, as a new object. */
    json_t *(*variables)(Reconcile *r, const Record *record);
    /* Notes a success in the record. `credentials` may be NULL. */
    void (*succeeded)(Reconcile *r, Record *record, json_t *credentials);
} RunHooks;

/* Begins an operation in the draft, to be followed by reconcile_save and run_advance. */
void run_begin(Reconcile *r, const char *action);

/* Takes r's running operation as far as it can go now. If that ends it, the draft says so. */
Outcome run_advance(Reconcile *r, const RunHooks *hooks);

/* For how long yet to hold a new operation back, because the last one's pod is being stopped. */
Usec run_lingers(Reconcile *r);
