/* A resource's record: a Secret in the operator's namespace with all that later actions need,
 * whatever has become of the bundle, the user's Secrets or the resource's status.
 *
 *     version    1
 *     owner      "ServiceInstance/<namespace>/<name>"
 *     instance   {namespace, offering: {name, id}, plan: {name, id}, parameters, credentials}
 *     bundle     {name, image, imagePullPolicy, clusterRole, startTimeout, timeout}
 *     secrets    the strings to mask
 *     operation  {id, type}, and once it has ended {succeeded, reason, description, failure}
 *     provisioned, ran   whether a provision has succeeded, and whether any pod may have started
 */
#pragma once

#include "controller/reconcile.h"

typedef struct {
    json_t *data;   /* empty if there is no record yet */
    json_t *secret; /* as stored, or NULL */
} Record;

void record_done(Record *record);
DEFINE_AUTO_VALUE(Record, record_done)

/* Reads it live. It is ERROR_INVALID if r's id is another resource's, or if the record is damaged
 * or from a later release. Errors go to r->error. */
MUST_CHECK int record_load(Reconcile *r, Record *record);
/* The same for any resource, by the id in its status. */
MUST_CHECK int record_read(Manager *manager, const Resource *resource, const json_t *object,
                           Record *record, Error *error);
/* Fails with ERROR_CONFLICT if it was written since it was read. */
MUST_CHECK int record_save(Reconcile *r, Record *record);
MUST_CHECK int record_delete(Reconcile *r, const Record *record);

/* "<kind>/<namespace>/<name>" */
char *record_owner(const Resource *resource, const json_t *object);
