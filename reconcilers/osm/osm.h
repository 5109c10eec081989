/* The OSM family, as the operator installs it. */
#pragma once

#include "controller/runtime/manager.h"
#include "watch/source/directory.h"

/* Starts a reconcile-at value that a push set. Such a request syncs, but repeats nothing that OSM
 * has refused: five pushes would otherwise lock an account whose password is wrong. */
#define OSM_PUSH_REQUEST "push "

/* The value of the reconcile-at annotation, or "" if a push set it. */
const char *osm_manual_request(const json_t *object);

/* `roots` must outlive the manager. */
void osm_install(Manager *manager, const SourceRoots *roots);
