/* What is on offer: the cluster-scoped kinds of the services family. */
#pragma once

#include "reconcilers/services/family.h"

/* Watches these kinds, and reconciles them if the options ask for that. */
void catalog_install(Manager *manager, Services *services);
