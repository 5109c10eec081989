/* What surrounds each run of a reconciler, from reading the cache to saving status. */
#pragma once

#include "controller/runtime/controller.h"

Runner reconcile_run;
