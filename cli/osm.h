/* What the `lastop osm` commands share. */
#pragma once

#include "cli/commands.h"
#include "reconcilers/osm/sync.h"

#define OSM_DEFAULT_OWNER "cli"

int command_osm_plan(int argc, char **argv);
int command_osm_apply(int argc, char **argv);
int command_osm_pack(int argc, char **argv);

/* A repository on disk, and once it is connected, its sync. The first four come from flags. */
typedef struct {
    const char *directory, *path, *connection_file, *owner;

    Tree *tree;
    Repository *repository;
    Http *http;
    Nbi *nbi;
    Sync *sync;
} Workspace;

void workspace_done(Workspace *w);
DEFINE_AUTO_VALUE(Workspace, workspace_done)

MUST_CHECK int workspace_read(Workspace *w, Error *error);
/* Connects by the flag, or else by the config's connectionFile, and plans. */
MUST_CHECK int workspace_plan(Workspace *w, Error *error);

/* To standard error, as compilers write them. */
void print_problems(const Problems *problems);
