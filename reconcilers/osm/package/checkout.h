/* What git, editors and file managers leave in a directory, and what they leave out. */
#pragma once

#include "base/error.h"

/* Whether a file or directory of this name is nobody's content. */
bool checkout_is_litter(const char *name);

/* Fails if a file that starts with these bytes is a Git LFS pointer. */
MUST_CHECK int checkout_check_file(const char *path, const char *start, size_t size, Error *error);
