/* `status.summary`: the columns STATE and PROGRESS of `kubectl get`. They show the last operation
 * only while the conditions beside them are about it, so that a row never contradicts itself. */
#pragma once

#include "base/json.h"

/* From the rest of a resource's status. NULL if there is nothing to show. */
json_t *summary_of(const json_t *status);
