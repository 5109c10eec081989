/* SaltCluster and SaltClusterAction: cluster maintenance, as sequences of orchestrations. */
#pragma once

#include "reconcilers/salt/family.h"

/* Of actions, by their cluster's key. */
extern const Index ACTIONS_BY_CLUSTER;

void salt_clusters_install(Manager *manager, Salt *salt);
void salt_actions_install(Manager *manager, Salt *salt);
