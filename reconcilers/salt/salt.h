/* The Salt family: masters, and what runs on them. */
#pragma once

#include "controller/runtime/manager.h"

void salt_install(Manager *manager);
