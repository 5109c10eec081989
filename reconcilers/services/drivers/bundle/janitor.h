/* Removes each sandbox whose operation is over, however that came about: it ended, or its resource
 * was abandoned, forced away or replaced while the operator was down. */
#pragma once

#include "controller/runtime/manager.h"

void janitor_install(Manager *manager);
