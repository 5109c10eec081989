/* The OsmNetworkServices that a repository makes from its ops files. `r` is the repository's. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/osm/repository/repository.h"

/* Creates or updates one for each valid service. What Kubernetes refuses joins the problems. */
MUST_CHECK int generated_apply(Reconcile *r, Repository *repository);

/* Those whose instances are no longer in the repository, as a new array. */
json_t *generated_leftovers(Reconcile *r, const Repository *repository);

/* Whether one of them has been told to end its instance, and has not gone yet. */
bool generated_is_pruning(Reconcile *r);

/* Keeps a service that is being pruned from ending its instance, if the repository names that again
 * or the service has been suspended. */
MUST_CHECK int generated_cancel_pruning(Reconcile *r, const Repository *repository);

/* Deletes each, together with its instance unless another OsmNetworkService asks for that instance.
 * The reconciler is woken when they are gone. */
MUST_CHECK int generated_remove(Reconcile *r, const json_t *leftovers);
