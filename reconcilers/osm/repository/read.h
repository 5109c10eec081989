/* Reads a source into a Repository: its config, then its packages, then its ops files. */
#pragma once

#include "reconcilers/osm/repository/repository.h"

/* Whatever goes wrong is in `problems`. The result is of one revision only if tree_changed is false
 * afterwards. */
NEVER_NULL Repository *repository_read(Tree *tree, const ReadOptions *options);
