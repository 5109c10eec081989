/* ServiceBinding. */
#pragma once

#include "controller/runtime/reconcile.h"

/* Watches what bindings look after. `instances` is woken when a binding of theirs changes. */
void bindings_install(Manager *manager, Controller *instances, Controller *bindings);

Outcome binding_reconcile(Reconcile *r);
