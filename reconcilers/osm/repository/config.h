/* A repository's osm_ops_config.yaml, which is optional. */
#pragma once

#include "base/json.h"
#include "reconcilers/osm/package/problems.h"
#include "watch/source/tree.h"

#define CONFIG_NAME "osm_ops_config.yaml"

typedef struct {
    char *target_dir;        /* real, in the source */
    json_t *package_dirs;    /* strings, relative to target_dir */
    json_t *file_extensions; /* strings: the endings of ops files */
    char *connection_file;   /* as written, or NULL */
    bool blank;              /* the file is there, with nothing in it */
} Config;

void config_done(Config *config);

/* Reads the file in the real directory `root`. `target_dir`, unless empty, stands in for its
 * targetDir. On failure, `problems` has the error. */
MUST_CHECK int config_read(Config *config, Tree *tree, const char *root, const char *target_dir,
                           Problems *problems);

/* Whether a file of this name is an ops file. */
bool config_is_ops_name(const Config *config, const char *name);
