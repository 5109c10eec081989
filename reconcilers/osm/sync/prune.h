/* Deletes the packages that an owner has in OSM and its repository has no more. */
#pragma once

#include "reconcilers/osm/sync/sync.h"

typedef struct {
    const Record *record; /* of the sync's catalog */
    char *obstacle;       /* why it has to stay, or NULL */
    bool deleted;
} Leftover;

typedef struct {
    const Sync *sync;
    Leftover *items; /* in an order in which they can be deleted */
    size_t count;
} Prune;

void prune_done(Prune *prune);
DEFINE_AUTO_VALUE(Prune, prune_done)

/* Finds them, without a call to OSM. */
Prune prune_find(const Sync *sync);

/* Gives an obstacle to those that are in use, and to all that these need. The instances whose ids
 * are in `ending`, which may be NULL, do not count as users. */
MUST_CHECK int prune_check(Prune *prune, const json_t *ending, Error *error);

/* Calls prune_check, and deletes those without an obstacle. A refusal by OSM becomes one. */
MUST_CHECK int prune_run(Prune *prune, Error *error);

/* NULL if there is none. */
const Leftover *prune_first_obstacle(const Prune *prune);
