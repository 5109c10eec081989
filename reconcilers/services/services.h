/* The services family: bundles and brokers, their offerings, instances and bindings. */
#pragma once

#include "reconcilers/services/family.h"

void services_install(Manager *manager, const ServicesOptions *options);
