/* Directories on the operator's own disk as sources: which of them a namespace may read. */
#pragma once

#include "watch/source/tree.h"

typedef struct {
    char *namespace, *directory;
} SourceRoot;

typedef struct {
    SourceRoot *items;
    size_t count;
} SourceRoots;

/* Takes "NAMESPACE=DIR". The directory need not exist yet. */
MUST_CHECK int source_roots_add(SourceRoots *roots, const char *text, Error *error);

/* Opens the namespace's root that `path` starts with. `ret_rest` is the part of `path` below it,
 * for tree_enter, which keeps it from leading out. */
MUST_CHECK int source_roots_open(const SourceRoots *roots, const char *namespace, const char *path,
                                 const Stop *stop, Tree **ret, const char **ret_rest, Error *error);

/* The commit after which git-sync named the worktree that holds the tree, or NULL. */
char *directory_commit(const Tree *tree);
