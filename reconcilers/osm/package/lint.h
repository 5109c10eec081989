/* What a package's files alone show to be wrong.
 *
 * What OSM would refuse is a warning: releases differ, and OSM has the last word. What OSM would
 * accept, and then fail to deploy, is an error. */
#pragma once

#include "reconcilers/osm/package/package.h"

void lint_package(Package *package, const Descriptor *descriptor, Tree *tree, Problems *problems,
                  bool is_flux_artifact);
