/* A directory that someone else writes, read so that no path or link leads out of it or into
 * `.git`. The kernel never follows a link for us, so a change in mid-read cannot either.
 *
 * Paths are relative to the top, which is "". A *real* path has no link, "." or ".." in it. A tree
 * remembers what it looked at, and so can tell whether all of that is one revision. For one thread.
 */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/stop.h"

/* Both count an entry each time that a link leads to it. */
#define TREE_ENTRIES_MAX 200000
#define TREE_BYTES_MAX (4096 * MIB)
/* What the tree and its readers keep; see tree_count_memory. */
#define TREE_MEMORY_MAX (96 * MIB)

typedef struct Tree Tree;

typedef enum {
    TREE_FILE,
    TREE_DIRECTORY,
    TREE_LINK,
    TREE_SPECIAL, /* a FIFO, socket or device, which is never opened */
} TreeType;

typedef struct {
    char *path; /* real, except that it may name a link */
    TreeType type;
    bool executable;
    off_t size;
} TreeNode;

void tree_node_done(TreeNode *node);
DEFINE_AUTO_VALUE(TreeNode, tree_node_done)

typedef struct {
    TreeNode *nodes; /* sorted by name */
    size_t count;
} TreeListing;

void tree_listing_done(TreeListing *listing);
DEFINE_AUTO_VALUE(TreeListing, tree_listing_done)

/* `directory` itself is trusted. Once `stop` is requested, reads fail with ERROR_CANCELLED. */
MUST_CHECK int tree_open(const char *directory, const Stop *stop, Tree **ret, Error *error);
void tree_free(Tree *tree);
DEFINE_AUTO(Tree, tree_free)

/* Makes a directory of the tree its new top. */
MUST_CHECK int tree_enter(Tree *tree, const char *path, Error *error);
/* The absolute, real path of the top. */
const char *tree_location(const Tree *tree);

/* These take any path and follow its links. ERROR_NOT_FOUND is for a path that is absent; a
 * dangling link, or one that leads out, is ERROR_INVALID. */
MUST_CHECK int tree_resolve(Tree *tree, const char *path, TreeNode *ret, Error *error);
MUST_CHECK int tree_read(Tree *tree, const char *path, Buf *into, Error *error);

/* These take a node's path. */
MUST_CHECK int tree_list(Tree *tree, const char *directory, TreeListing *ret, Error *error);
/* False also if it cannot be listed. */
bool tree_is_empty(Tree *tree, const char *directory);
MUST_CHECK int tree_read_link(Tree *tree, const char *link, char **ret, Error *error);
MUST_CHECK int tree_open_file(Tree *tree, const char *file, int *ret_fd, Error *error);

/* Counts memory that a reader keeps for as long as the tree. */
void tree_count_memory(Tree *tree, size_t bytes);
/* Fails once a limit above has been passed, as every listing does from then on. */
MUST_CHECK int tree_check_limits(const Tree *tree, Error *error);

/* Whether anything that was looked at, or looked for, is different now. */
bool tree_changed(const Tree *tree);
/* When the latest of it was last changed, by the wall clock. */
Usec tree_last_change(const Tree *tree);

/* Gives the absolute path of each directory that was listed or passed through. */
void tree_each_directory(const Tree *tree, void (*visit)(void *data, const char *path), void *data);
