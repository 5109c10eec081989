/* A source's `.sourceignore` files, in gitignore syntax. As in git, each speaks for its directory
 * and those below, and the last rule that matches decides. For one thread. */
#pragma once

#include "watch/source/tree.h"

#define IGNORE_NAME ".sourceignore"
#define IGNORE_SIZE_MAX (64 * KIB)

typedef struct Ignore Ignore;

Ignore *ignore_new(Tree *tree);
void ignore_free(Ignore *ignore);
DEFINE_AUTO(Ignore, ignore_free)

/* tree_list, less what is ignored. */
MUST_CHECK int ignore_list(Ignore *ignore, const char *directory, TreeListing *ret, Error *error);

/* Whether the node is ignored, or a directory on its path is. */
bool ignore_covers(Ignore *ignore, const TreeNode *node);

/* Whether the name is one that git, editors or file managers leave behind. It needs no rule. */
bool ignore_always(const char *name);
