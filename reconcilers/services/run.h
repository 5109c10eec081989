/* Gives the operations of instances and bindings to the engine, with their records as its store. A
 * record is written before status, so either a crash or a restore can leave it ahead. */
#pragma once

#include "reconcilers/services/record_store.h"

#define TO_RETRY "annotate with " RECONCILE_AT_ANNOTATION " to try again"

/* gate_is_suspended, for an operation of this type. */
bool run_is_suspended(Reconcile *r, const char *type);

/* Begins an operation whose job is to make `resolved`, which it takes, the applied spec. */
Outcome run_apply(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                  json_t *resolved);
/* Begins one whose job is to undo the resolved spec in a member of the record. */
Outcome run_remove(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                   const char *member);

/* Whether the latest operation is a deprovision, a revoke or an unbind. */
bool run_last_removes(const Reconcile *r);

/* These return false, with an outcome, if the reconciler is not to decide anything now. */

/* Call first. It takes a running operation as far as that can go, and refuses a status that a later
 * release has written. */
bool run_is_idle(Reconcile *r, const RunKind *kind, Outcome *ret);
/* Loads the record. It resumes an operation that only the record has, and waits for a record that
 * is missing. */
bool run_open_record(Reconcile *r, const RunKind *kind, Record *record, Outcome *ret);
/* The same for a record that is loaded. `expected` is whether r's status says that it has one. */
bool run_check_record(Reconcile *r, const RunKind *kind, Record *record, bool expected,
                      Outcome *ret);

/* A failed operation starts again only for a new generation, or on request. */
bool run_stays_failed(const Reconcile *r);

/* Whether r is being deleted with deletionPolicy: Orphan. */
bool run_is_abandoned(const Reconcile *r);
