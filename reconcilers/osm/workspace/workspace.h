/* A repository in a local directory, and its sync with OSM. This folder does for `lastop osm` what
 * the reconcilers do for the operator. It has no Kubernetes, so it stores state only in OSM. */
#pragma once

#include "base/log.h"
#include "reconcilers/osm/sync/sync.h"

typedef struct {
    /* The caller sets these, as the flags of `lastop osm` describe. The workspace owns the JSON. */
    const char *directory, *path, *target_dir, *connection_file, *owner, *secrets_dir;
    json_t *variables, *take_over_from, *recreate;
    bool prune, allow_empty, approve_prune;
    Usec deadline; /* for instances, by clock_now */
    void (*tell)(LogLevel level, const char *pattern, ...) PRINTF(2, 3);
    /* Shows what is going on until the next call of either. Returns false if it cannot. */
    bool (*show_progress)(int percent, const char *text);

    Tree *tree;
    Repository *repository;
    Http *http;
    char *source; /* "remote//path": the git remote, if any, and where `path` is in the checkout */
    char *mark;   /* of the owner in OSM */
    Digest scope; /* see safeguard_scope */
    Nbi *nbi;
    Sync *sync; /* NULL until it is connected */
} Workspace;

void workspace_done(Workspace *w);

/* Call this first. */
MUST_CHECK int workspace_read(Workspace *w, const Stop *stop, Error *error);
/* Whether no other repository can have its mark, as pruning requires. */
bool workspace_has_unique_mark(Workspace *w);
/* Connects by `connection_file`, or else by the config's connectionFile, and plans the sync. */
MUST_CHECK int workspace_connect(Workspace *w, Error *error);

/* What a workspace holds and, if it is connected, what applying it would do, in the form that
 * `lastop osm plan -o json` prints. Problems that only OSM can show join the repository's. */
MUST_CHECK int workspace_preview(const Workspace *w, json_t **ret, Error *error);
/* Connects, uploads packages, brings instances in line, and prunes if that is asked for. It tells
 * of each package or instance that fails, and counts those with the repository's errors. */
MUST_CHECK int workspace_apply(Workspace *w, size_t *ret_failures, Error *error);
