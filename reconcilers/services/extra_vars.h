/* The variables that a bundle's playbook gets. */
#pragma once

#include "base/json.h"

/* Linux allows one argument 128 KiB. This leaves room for the runner's own variables. */
#define PARAMETERS_SIZE_MAX (96 * KIB)

/* The variables for an action on an instance, as a new object. `instance` is a record's. */
json_t *extra_vars_for(const char *action, const char *instance_id, const json_t *instance);

/* JSON that survives the unquoted `echo` in older images' entrypoints: spaces and glob characters
 * within strings are written as \u00XX. */
char *extra_vars_encode(const json_t *variables);
