/* ServiceInstance: decides which action is due, and leaves carrying it out to run.h. */
#pragma once

#include "controller/runtime/reconcile.h"

Outcome instance_reconcile(Reconcile *r);
