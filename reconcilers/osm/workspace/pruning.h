/* Removes what has a workspace's mark and has left its repository.
 *
 * A prune after a change of scope (see safeguard_scope) needs an approval. So the scope is stored
 * in OSM: on the workspace's packages, or if it has none, on the NSDs that its instances use. */
#pragma once

#include "reconcilers/osm/sync/safeguard.h"
#include "reconcilers/osm/workspace/workspace.h"

typedef struct {
    Prune packages;
    json_t *instances; /* `[{_id, name}]` */
    json_t *owned;     /* the same, with those that stay */
    Veto veto;
} Pruning;

void pruning_done(Pruning *pruning);
DEFINE_AUTO_VALUE(Pruning, pruning_done)

/* Call before any instance is created. */
MUST_CHECK int pruning_plan(Pruning *pruning, const Workspace *w, Error *error);
/* While a prune is held for removing most instances, new ones could make it a minority, which the
 * next run would remove without approval. If so, this keeps the new ones from being applied. */
void pruning_defer_new_instances(const Pruning *pruning, const Workspace *w);
MUST_CHECK int pruning_apply(Pruning *pruning, const Workspace *w, Error *error);
