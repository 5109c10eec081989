#pragma once

#include "controller/runtime/reconcile.h"

Outcome osmrepository_reconcile(Reconcile *r);
