/* What holds a job back before its intent is stored. These read the fields that every kind spells
 * alike. The engine asks them before each start, and a reconciler may ask earlier to save work. */
#pragma once

#include "controller/status/status.h"

/* Whether spec.suspend holds `what` back, such as "the update". If so, the conditions say it. */
bool gate_is_suspended(Status *status, const char *what);

/* How long spec.notBefore holds the operation back yet, or 0. Meanwhile it is shown as queued. */
Usec gate_delay(Status *status);

/* When spec.timeout ends the operation, or 0. The first call that finds it unsuspended starts the
 * clock, and keeps the result in status.deadline. */
Usec gate_deadline(Status *status);
