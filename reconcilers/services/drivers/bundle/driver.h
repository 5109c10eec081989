/* Bundles as a back end: each job is one pod. BUNDLE_BACKEND is declared with its interface. */
#pragma once

#include "reconcilers/services/backend.h"
#include "reconcilers/services/services.h"

/* Watches the pods and their sandboxes, and removes those that are done with. */
void pods_install(Manager *manager, Services *services);

/* Whether the pod of r's last operation is running or may yet start. */
bool pod_is_at_work(Reconcile *r);
/* For how long yet to hold a new operation back, because the last one's pod is being stopped. */
Usec pod_lingers(Reconcile *r);

/* Amends the report of a bind that succeeded. One that left no credentials of its own shares the
 * instance's, which is no rotation. Early base images exit with 0 for a missing playbook. */
void pod_judge_bind(const Job *job, Report *report);

/* Installs the controller that removes sandboxes. */
void janitor_install(Manager *manager);
