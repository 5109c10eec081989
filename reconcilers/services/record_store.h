/* Keeps a service's intent in its record, for the engine. The record's `operation` holds:
 *
 *     id, type, generation   as in status
 *     uid                    of the resource, which a restore changes
 *     subject                the member of the record that has its resolved spec
 *     first                  nothing was pending before it
 *     givenDigest            record_digest_given of that, unless the operation removes it
 *     since                  when its job, or the latest attempt at mitigation, began
 *     started, handle        once the back end has started that
 *     mitigating             the job has failed, and what it left is being removed
 *     result                 {succeeded, reason, description, failure}; and `state` if it was
 *                            cancelled or its end is not known
 */
#pragma once

#include "reconcilers/services/drivers/job.h"
#include "reconcilers/services/record.h"

#define TO_ABANDON "set spec.deletionPolicy to Orphan to abandon it"

/* What the kind of resource contributes. */
typedef struct {
    /* Notes in the record what else an ended job has brought, while its resolved spec is still in
     * `pending`. It can be called again after a crash. Errors go to r->error. */
    int (*ended)(const Job *job, const Report *report, Record *record);
    /* Brings the kind's own fields of status in line with the record. */
    void (*show)(Reconcile *r, const Record *record);
    /* Whether to let a removal fail for now, although its broker asks for more tries. May be NULL.
     */
    bool (*may_skip_mitigation)(const Reconcile *r, const Record *record);
    /* Whether the reconciler has more to do after a success, and will say when it is ready. */
    bool (*has_more_to_do)(const Record *record);
} RunKind;

/* The data of RECORD_STORE. */
typedef struct {
    Reconcile *r;
    const RunKind *kind;
    Record *record;
    json_t *operation; /* of the record */
    Action action;     /* of the operation; a mitigating job has another */
    const Job *job;
    json_t *secrets;  /* an array, which grows by the credentials that a job gives */
    bool is_stored;   /* the record in memory is the one in the cluster */
    char *mitigation; /* how to describe one that is intended, once that is stored; or NULL */
} RecordStore;

extern const IntentStore RECORD_STORE;

/* The resolved spec that the operation is about. */
json_t *record_store_subject(const RecordStore *store);

/* Brings status in line with the record. */
void record_store_show(const RecordStore *store);
