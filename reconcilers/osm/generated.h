/* The OsmNetworkServices that a repository makes from its ops files. `r` is the repository's. */
#pragma once

#include "controller/reconcile.h"
#include "reconcilers/osm/repository.h"

/* Creates or updates one for each valid service. What Kubernetes refuses joins the problems. */
MUST_CHECK int generated_apply(Reconcile *r, Repository *repository);

/* The objects whose instances the repository does not name, as a new array. */
json_t *generated_leftovers(Reconcile *r, const Repository *repository);

/* Has each end its instance and go. The reconciler is woken as they do. */
MUST_CHECK int generated_remove(Reconcile *r, const json_t *leftovers);
