/* An update of an instance may change the credentials of its bindings, so after each they are read
 * again: shared ones from the instance's record, and others from the provider, if that can be
 * asked. A binding's resolved spec has, as `updateID`, the last update that it takes into account.
 */
#pragma once

#include "reconcilers/services/record.h"

/* Wakes an instance's bindings when an update of it ends. */
void refresh_install(Manager *manager, Controller *bindings);

/* The id of the update that an instance's status shows as ended, or "". */
const char *refresh_update_id(const json_t *instance);

/* This asks only the caches. */
bool refresh_is_due(const Reconcile *r);

/* Why the credentials may still be stale. */
typedef struct {
    Error error;   /* ERROR_NONE if they are not */
    Usec again_in; /* 0 leaves it to the backoff */
} RefreshFailure;

/* Brings the applied credentials up to date, and saves the record. Fails only if that cannot be
 * read or written, with r->error. */
MUST_CHECK int refresh_credentials(Reconcile *r, Record *record, RefreshFailure *failure);
Outcome refresh_report(Reconcile *r, const RefreshFailure *failure);
