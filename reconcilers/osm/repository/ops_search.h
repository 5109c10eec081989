/* Finds a repository's ops files, and checks them against each other and its packages. */
#pragma once

#include "reconcilers/osm/repository/repository.h"

/* Fills in `repository->services`. Its packages must have been read. */
void ops_search(Repository *repository, const PackageReader *reader, const ReadOptions *options);
