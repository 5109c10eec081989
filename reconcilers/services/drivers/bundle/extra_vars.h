/* The variables that a bundle's playbook gets. */
#pragma once

#include "reconcilers/services/drivers/job.h"

/* Linux allows one argument 128 KiB, counting its NUL, and so one variable with its name. */
#define EXTRA_VARS_SIZE_MAX (127 * KIB)

/* A new object. */
json_t *extra_vars_for(const Job *job);
