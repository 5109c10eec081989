/* What one revision of a source holds: its config, packages and services, and what is wrong with
 * them. */
#pragma once

#include "reconcilers/osm/package/read.h"
#include "reconcilers/osm/repository/config.h"
#include "reconcilers/osm/repository/ops.h"

#define REPOSITORY_PACKAGES_MAX 5000
#define REPOSITORY_DEPTH_MAX 32

typedef struct {
    Tree *tree; /* borrowed */
    Config config;
    Package **packages; /* dependencies first */
    size_t count;
    OpsServices services;
    Problems problems;

    /* The config is wrong or a limit was passed, so nothing is known of the packages. */
    bool unreadable;
    /* Every package's id is known, so an id that is not here has really left the repository. */
    bool complete;
    /* The first sign that files may be missing, though none is known to be wrong, or NULL. */
    char *maybe_missing;
    char *absent_dir; /* one of packageDirs that does not exist, or NULL */
    /* If it has no services: the paths of the files, outside packages, that fileExtensions left
     * out. */
    json_t *skipped_files;
} Repository;

/* Any field may be NULL. */
typedef struct {
    const char *root;              /* where in the tree the config file would be */
    const char *target_dir;        /* in place of the config's */
    const json_t *variables;       /* for ops files: names and strings */
    const json_t *allowed_secrets; /* an array of the Secrets that ops files may name */
    bool is_flux_artifact;
} ReadOptions;

/* Whatever goes wrong is in `problems`. The result is of one revision only if tree_changed is false
 * afterwards. */
NEVER_NULL Repository *repository_read(Tree *tree, const ReadOptions *options);
void repository_free(Repository *repository);
DEFINE_AUTO(Repository, repository_free)

/* NULL if there is none. */
const Package *repository_find(const Repository *repository, PackageKind kind, const char *id);

/* Over every package's directory and digest, and every service. */
Digest repository_digest(const Repository *repository);

/* For reading one: lists a directory at this depth, without what is ignored. */
MUST_CHECK int repository_list(const PackageReader *reader, const char *dir, int depth,
                               TreeListing *listing, Error *error);
/* Sets `maybe_missing`, unless it is set. */
void repository_suspect_missing(Repository *repository, const char *pattern, ...) PRINTF(2, 3);
