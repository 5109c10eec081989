/* What an instance knows of its bindings. */
#pragma once

#include "controller/runtime/reconcile.h"

extern const Index BY_INSTANCE; /* of bindings, by their instance's key */

/* Indexes the bindings, and wakes an instance whenever one of its own changes. */
void summary_install(Manager *manager, Controller *instances);

/* The names of r's bindings, or only of those with an operation running, as a new string. */
char *binding_names(const Reconcile *r, bool only_running);

/* Brings status.lastBinding of r, an instance, up to date. */
void last_binding_show(Reconcile *r);
/* Puts r, a binding that is about to go, there: its instance might not look in time. */
MUST_CHECK int last_binding_leave(Reconcile *r);

/* The choice itself, as a new object or NULL. `shown` is the present one, and may be NULL. */
json_t *last_binding_of(const json_t *bindings, const json_t *shown);
