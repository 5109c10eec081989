/* The instance that a binding is of. Errors go to r->error. */
#pragma once

#include "reconcilers/services/record.h"

const char *parent_name(const Reconcile *r);
/* From the cache, as reconcile_get gives it. */
json_t *parent_get(Reconcile *r);

/* Reads its record. Leaves `into` empty if the instance is gone, or is not the one that was
 * bound. */
MUST_CHECK int parent_read(Reconcile *r, const Record *own, const json_t *instance, Record *into);
/* Copies the instance's present resolved spec to the binding's record, and returns 1. If the
 * instance is gone, the old copy stays and it returns 0. */
MUST_CHECK int parent_copy_resolved(Reconcile *r, Record *record, const json_t *instance);
