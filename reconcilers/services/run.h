/* Gives the operations of instances and bindings to the engine, with their records as its store. A
 * record is written before status, so either a crash or a restore can leave it ahead. */
#pragma once

#include "reconcilers/services/record_store.h"

#define TO_RETRY "annotate with " RECONCILE_AT_ANNOTATION " to try again"

/* gate_is_suspended, for an operation of this type. */
bool run_is_suspended(Reconcile *r, const char *type);

/* Begins an operation whose job is to make `terms`, which it takes, the applied ones. */
Outcome run_apply(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                  json_t *terms);
/* Begins one whose job is to undo the terms in a member of the record. */
Outcome run_remove(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                   const char *member);

/* Fails if status has an operation that this release does not know, as after a rollback. */
MUST_CHECK int run_check_status(Reconcile *r);
/* Whether the latest operation is a deprovision, a revoke or an unbind. */
bool run_last_removes(const Reconcile *r);

/* Whether an operation is running, and is not to be cut short by deletionPolicy: Orphan. */
bool run_is_on(Reconcile *r);
/* Takes it as far as it can go now. If that ends it, the draft says so. */
Outcome run_advance(Reconcile *r, const RunKind *kind);

/* Whether the record has an operation that status lacks. Ask this of a record before acting on it,
 * and if so, resume. */
bool run_is_ahead(const Reconcile *r, const Record *record);
Outcome run_resume(Reconcile *r, const RunKind *kind, Record *record);

/* A failed operation starts again only for a new generation, or on request. */
bool run_stays_failed(const Reconcile *r);

/* Whether r is being deleted with deletionPolicy: Orphan. */
bool run_is_abandoned(const Reconcile *r);
/* Whether r has had a record, here or before a backup, and that is not there. */
bool run_lacks_record(const Reconcile *r, const Record *record);
/* Says so, names the ways out, and looks again later. */
Outcome run_record_lost(Reconcile *r);
