/* One package in a local directory, read without the rest of its repository. */
#pragma once

#include "reconcilers/osm/package/package.h"

typedef struct {
    Tree *tree;
    Package *package;
    Problems problems;
} LocalPackage;

void local_package_done(LocalPackage *local);
DEFINE_AUTO_VALUE(LocalPackage, local_package_done)

/* Its links may lead to anything below `source`. If that is NULL, it is the git checkout that holds
 * the package, or else the nearest directory with a config file. */
MUST_CHECK int local_package_read(LocalPackage *local, const char *directory, const char *source,
                                  const Stop *stop, Error *error);
