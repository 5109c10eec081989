/* What git, editors and file managers leave in a directory, and what they leave out. */
#pragma once

#include "base/json.h"
#include "watch/tree.h"

/* Whether a file or directory of this name is nobody's content. */
bool checkout_is_litter(const char *name);

/* The paths that the source's .gitmodules names, as an array of strings. */
json_t *checkout_submodules(Tree *tree);

/* Fails if the directory is a submodule that was not fetched. */
MUST_CHECK int checkout_check_directory(const json_t *submodules, const char *path,
                                        const TreeListing *listing, Error *error);
/* Fails if a file that starts with these bytes is a Git LFS pointer. */
MUST_CHECK int checkout_check_file(const char *path, const char *start, size_t size, Error *error);
