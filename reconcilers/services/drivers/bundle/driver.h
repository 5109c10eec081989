/* Bundles as a back end: each job is one pod, in a sandbox that is named after the operation. */
#pragma once

#include "reconcilers/services/drivers/job.h"
#include "reconcilers/services/family.h"

extern const Backend BUNDLE_BACKEND;

/* Watches the pods. */
void pods_install(Manager *manager, Services *services);

/* Amends the report of a bind that succeeded. One that left no credentials of its own shares the
 * instance's, which is no rotation. Early base images exit with 0 for a missing playbook. */
void pod_judge_bind(Job *job, Report *report);
