/* Recognises an object that a tool keeps applied, and would create again if it were deleted. Pure.
 */
#pragma once

#include "base/json.h"

/* The tool's name, or NULL. Some tools show only in managedFields, which the cache drops. */
const char *gitops_tool_of(const json_t *object);
