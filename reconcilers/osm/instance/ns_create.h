/* Creating an NS instance exactly once, whoever else tries, and however late a request arrives.
 *
 * OSM's names are not unique, and it deploys a record once for each `instantiate` that arrives
 * before the first has taken effect. But creating a record deploys nothing; and deleting a
 * record either fails, since it is deployed, or ensures that it never will be. So:
 *
 *  1. Only the call that made a record instantiates it, and it sends that request once.
 *  2. Before that it lists the records of the name, and goes on only once all others are deleted.
 *
 * Of two writers, the one that lists last sees the other's record unless that was deleted. So
 * anyone may delete any undeployed record at any time, and that is how an unanswered request is
 * made harmless.
 */
#pragma once

#include "reconcilers/osm/instance/ns.h"

/* Gives `{instance, operation}`. Fails with ERROR_CONFLICT if another writer came first. */
MUST_CHECK int ns_create(Nbi *nbi, const json_t *request, json_t **ret, Error *error);

/* Deletes an undeployed record. Fails with ERROR_CONFLICT if it has been instantiated meanwhile. */
MUST_CHECK int ns_discard(Nbi *nbi, const char *id, Error *error);
