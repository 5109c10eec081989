#pragma once

#include "controller/runtime/reconcile.h"

Outcome osmnetworkservice_reconcile(Reconcile *r);
