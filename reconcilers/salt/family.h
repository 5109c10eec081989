/* What the reconcilers of the Salt family share. */
#pragma once

#include "controller/runtime/reconcile.h"

#define SALT_MASTER_CONTROLLER "saltmaster"
/* The reason of a SaltMaster that works, but whose runner is absent or too old. */
#define RUNNER_NEEDED "RunnerNeeded"

/* What the family keeps in memory. None of it must survive a restart. */
typedef struct {
    struct SaltLinks *links;
    struct EventTracker *tracker;
} Salt;

void salt_masters_install(Manager *manager, Salt *salt);
void salt_orchestrations_install(Manager *manager, Salt *salt);
void salt_clusters_install(Manager *manager);
void salt_actions_install(Manager *manager, Salt *salt);
