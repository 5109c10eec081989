/* Finds a directory's descriptor, and makes a Package of the directory. */
#pragma once

#include "reconcilers/osm/package/package.h"

typedef struct {
    Tree *tree;
    Submodules *submodules;
    Ignore *ignore;
    Problems *problems;
    bool is_flux_artifact;
} PackageReader;

PackageReader package_reader_make(Tree *tree, Problems *problems, bool is_flux_artifact);
void package_reader_done(PackageReader *reader);
DEFINE_AUTO_VALUE(PackageReader, package_reader_done)

/* Returns NULL if the directory is no package. One with a file that is probably a broken descriptor
 * is a package without an id. */
Package *package_read(const PackageReader *reader, const char *dir, const TreeListing *listing);
/* A directory that might have been a package, had it been readable. */
Package *package_unreadable(const char *dir, Problems *problems, const Error *error);
