/* What one revision of a source holds: its config, its packages, and what is wrong with them. */
#pragma once

#include "reconcilers/osm/config.h"
#include "reconcilers/osm/package.h"

#define REPOSITORY_PACKAGES_MAX 5000
#define REPOSITORY_DEPTH_MAX 32

typedef struct {
    Tree *tree; /* borrowed */
    Config config;
    Package **packages; /* dependencies first */
    size_t count;
    Problems problems;

    /* The config is wrong or a limit was passed, so nothing is known of the packages. */
    bool unreadable;
    /* Every package's id is known, so an id that is not here has really left the repository. */
    bool complete;
} Repository;

/* `root` is where in the tree the config file would be. Whatever goes wrong is in `problems`. The
 * result is of one revision only if tree_changed is false afterwards. */
NEVER_NULL Repository *repository_read(Tree *tree, const char *root);
void repository_free(Repository *repository);
DEFINE_AUTO(Repository, repository_free)

/* Over every package's directory and digest. */
Digest repository_digest(const Repository *repository);
