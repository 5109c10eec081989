/* SaltClusterAction: cluster maintenance, as a sequence of orchestrations. */
#pragma once

#include "reconcilers/salt/family.h"

/* Of actions, by their cluster's key. */
extern const Index ACTIONS_BY_CLUSTER;

void salt_actions_install(Manager *manager, Salt *salt);
