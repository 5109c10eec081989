/* The OSM family, as the operator installs it. */
#pragma once

#include "controller/manager.h"
#include "watch/directory.h"

extern const Resource OSM_REPOSITORY, OSM_PACKAGE, OSM_NETWORK_SERVICE;

/* `roots` must outlive the manager. */
void osm_install(Manager *manager, const SourceRoots *roots);
