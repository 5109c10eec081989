/* Gives the operations of instances and bindings to the engine, with their records as its store. A
 * record is written before status, so either a crash or a restore can leave it ahead. */
#pragma once

#include "reconcilers/services/record_store.h"

/* Takes a running operation as far as that can go, and refuses a status that a later release has
 * written. Otherwise `converge`, or in a deletion `finalize`, decides what is due. */
Outcome run_reconcile(Reconcile *r, const RunKind *kind, Outcome (*converge)(Reconcile *r),
                      Outcome (*finalize)(Reconcile *r));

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

/* Loads the record. Returns false, with an outcome, if the reconciler is not to decide anything
 * now: it resumes an operation that only the record has, and waits for a record that is missing. */
bool run_open_record(Reconcile *r, const RunKind *kind, Record *record, Outcome *ret);

/* A failed operation starts again only for a new generation, or on request. */
bool run_stays_failed(const Reconcile *r);

/* Whether r is being deleted with deletionPolicy: Orphan. */
bool run_is_abandoned(const Reconcile *r);

/* run_open_record for a deletion. `exists` is whether status shows something to remove. */
bool deletion_open(Reconcile *r, const RunKind *kind, bool exists, Record *record, Outcome *ret);
/* Whether the removal has failed, and is not to be tried again yet. */
bool deletion_is_stuck(const Reconcile *r);
/* Says so, and names the ways out. */
Outcome deletion_stall(Reconcile *r);
/* Drops the record and a platform's parameters, and removes the finalizer. */
Outcome deletion_close(Reconcile *r, const Record *record);
