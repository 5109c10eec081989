/* Turns an action into the steps of an orchestration. Pure. */
#pragma once

#include "base/json.h"

/* The steps whose result is a report; see inventory.h. */
#define STEP_INSPECT "inspect"
#define STEP_REFRESH "refresh"

/* Gives {steps, finally} for an action's spec and status, which has the cluster's spec. Until it
 * has a plan too, there is only STEP_INSPECT. `manifest` is the network plugin's, if it is inline.
 */
json_t *action_expand(const json_t *spec, const json_t *status, const char *manifest);
