/* A workspace's NS instances. Their requests go through the engine, with a status in memory. */
#pragma once

#include "reconcilers/osm/instance/ns_step.h"
#include "reconcilers/osm/workspace/workspace.h"

/* One instance: what is asked for, what OSM has, and so the next step. Set `w` and `name`. */
typedef struct {
    const Workspace *w;
    const char *name;
    const char *leftover_id; /* if it is to be removed; otherwise NULL */
    NsDesired desired;
    char *retry_marker; /* see NsIntent; what failed before the first look may be tried again */
    NsFacts facts;
    NsStep step; /* its message is masked */
    /* A package that a new instance would need, and that is not in sync; or NULL. */
    const SyncItem *awaited;
} Instance;

void instance_done(Instance *instance);
DEFINE_AUTO_VALUE(Instance, instance_done)

/* Sets `desired`, for which it reads the files of the spec's Secrets. */
MUST_CHECK int instance_read_spec(Instance *instance, const json_t *spec, Error *error);
/* Reads OSM and sets the fields after `desired`. `known_id` is as in NsIntent, or "". */
MUST_CHECK int instance_look(Instance *instance, const char *known_id, Error *error);

/* These take every instance to its goal, side by side, and return how many failed. */
size_t instances_apply(const Workspace *w);
/* `leftovers` is `[{_id, name}]`. */
size_t instances_remove(const Workspace *w, const json_t *leftovers);
