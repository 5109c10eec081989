/* Who still uses credentials that are to be revoked. Each function gives the name of one such user,
 * such as "pod web-1", in `ret`, which starts as NULL. Errors go to r->error. */
#pragma once

#include "controller/runtime/reconcile.h"

void users_install(Manager *manager);

/* A pod that has not ended, and was made with other credentials than those of this serial. A
 * workload's status cannot tell: it does not count the pods that are shutting down. Pods are not
 * watched. */
MUST_CHECK int users_find_pod(Reconcile *r, const char *serial, char **ret);

/* An instance or a binding that has taken parameters from r's Secret, and still has a value of the
 * `revoked` resolved spec which the `kept` one, or NULL, does not have. It wakes r when that may
 * change. */
MUST_CHECK int users_find_resource(Reconcile *r, const json_t *revoked, const json_t *kept,
                                   char **ret);
