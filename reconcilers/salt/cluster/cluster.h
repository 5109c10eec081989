/* SaltCluster. Installing it also installs SaltClusterAction. */
#pragma once

#include "reconcilers/salt/family.h"

void salt_clusters_install(Manager *manager, Salt *salt);
