/* Finds the git submodules of a source that were not fetched. It reads each .gitmodules on the way
 * to a directory, from the top of the checkout, which may be above the source. For one thread. */
#pragma once

#include "base/json.h"
#include "reconcilers/osm/package/ignore.h"

#define SUBMODULE_ABSENT                                                                           \
    "%s is a git submodule that was not fetched; fetch it, take it out of .gitmodules, or list "   \
    "it in " IGNORE_NAME

typedef struct Submodules Submodules;

Submodules *submodules_new(Tree *tree);
void submodules_free(Submodules *submodules);
DEFINE_AUTO(Submodules, submodules_free)

/* Fails if a real directory is a submodule with nothing in it, as git leaves one. */
MUST_CHECK int submodules_check_empty(Submodules *submodules, const char *dir, Error *error);

/* A new array of the submodules below a real directory whose path is missing from it, as when an
 * archive or a copy has dropped empty directories. Ignored ones are left out. */
json_t *submodules_absent(Submodules *submodules, Ignore *ignore, const char *dir);
