/* The workload that a binding's Secret is mounted into. Errors go to r->error. */
#pragma once

#include "controller/runtime/reconcile.h"

void workloads_watch(Manager *manager);

/* Whether the cache has it as status last saw it, or there is none to look after. */
bool workload_is_intact(Reconcile *r);

/* Projects the Secret into spec.workload, if there is one, and out of any earlier one. `ret_rolled`
 * is what workload_has_rolled says. A missing workload is ERROR_NOT_FOUND. */
MUST_CHECK int workload_bind(Reconcile *r, const char *serial, bool *ret_rolled);
MUST_CHECK int workload_unbind(Reconcile *r);
