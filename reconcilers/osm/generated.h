/* The OsmNetworkServices that a repository makes from its ops files. `r` is the repository's. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/osm/repository/repository.h"

/* Creates or updates one for each valid service. What Kubernetes refuses joins the problems. */
MUST_CHECK int generated_apply(Reconcile *r, Repository *repository);

/* The objects whose instances the repository does not name, as a new array. */
json_t *generated_leftovers(Reconcile *r, const Repository *repository);

/* Whether one of them has been told to end its instance, and has not gone yet. */
bool generated_is_pruning(Reconcile *r);

/* Keeps a service that is being pruned from ending its instance, if the repository names that again
 * or the service has been suspended. */
MUST_CHECK int generated_spare(Reconcile *r, const Repository *repository);

/* Has each go, and end its instance unless another OsmNetworkService asks for that. The reconciler
 * is woken as they do. */
MUST_CHECK int generated_remove(Reconcile *r, const json_t *leftovers);
