/* The OSM family, as the operator installs it. */
#pragma once

#include "controller/runtime/manager.h"
#include "watch/source/directory.h"

/* `roots` must outlive the manager. */
void osm_install(Manager *manager, const SourceRoots *roots);
