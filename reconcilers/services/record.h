/* A resource's record: a Secret in the operator's namespace with all that later actions need,
 * whatever has become of the catalog, the user's Secrets or the resource's status. Where the record
 * and status differ, the record is right.
 *
 *     version    1; or 2 if credentials hold an exact number (see base/json.h)
 *     owner      "ServiceInstance/<namespace>/<name>"
 *     applied    the resolved spec (see drivers/job.h) that is in force
 *     pending    one that may have had an effect, but has not been seen to succeed
 *     operation  the latest one; see record_store.h
 *
 *     of an instance   state, dashboardURL, unusable
 *                      unrepeatable   one that its broker has said not to send again
 *     of a binding     instance       its instance's, as of the latest operation
 *                      retired        one that a rotation has replaced, until it is revoked
 *                      overdue        earlier such ones whose revoke failed, oldest first
 *                      rotateRequest  the last value of the annotation that was acted on
 */
#pragma once

#include "base/digest.h"
#include "controller/runtime/reconcile.h"

typedef struct {
    json_t *data;
    json_t *secret; /* as stored, less its data; NULL if there is no record yet */
} Record;

void record_done(Record *record);
DEFINE_AUTO_VALUE(Record, record_done)

/* Reads it live. It is ERROR_INVALID if r's id is another resource's, or if the record is damaged
 * or from a later release, as one with an unknown operation or back end is. Errors go to r->error.
 */
MUST_CHECK int record_load(Reconcile *r, Record *record);
/* The same for any resource, by the id in its status. */
MUST_CHECK int record_read(Manager *manager, const Resource *resource, const json_t *object,
                           Record *record, Error *error);
/* Fails with ERROR_CONFLICT if it was written since it was read. */
MUST_CHECK int record_save(Reconcile *r, Record *record);
MUST_CHECK int record_delete(Reconcile *r, const Record *record);

/* Moves a resolved spec from one member to another, replacing what is there. */
void record_move(Record *record, const char *from, const char *to);
/* Retires a binding's applied spec. One that is still retired becomes overdue. */
void record_retire(Record *record);
/* Forgets the resolved spec in a member. The newest overdue one replaces a retired one. */
void record_drop(Record *record, const char *member);
/* Merges what a bundle has saved, which may be NULL, into an instance's state. */
void record_add_state(Record *record, json_t *state);
/* An instance's resolved spec together with its state, as a new object. */
json_t *record_resolved_instance(const Record *record, const char *member);
/* Every string in it that must not be shown, as a new array. */
json_t *record_secrets(const Record *record);

/* Of the parameters that the user gave. A record keeps it when it drops the resolved spec. */
Digest record_digest_given(const json_t *resolved);
