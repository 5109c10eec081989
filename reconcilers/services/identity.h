/* The ids of instances and bindings: whose a resource's own is, and which its provider is given. */
#pragma once

#include "reconcilers/services/record.h"

/* Call before manager_run. */
void identities_install(Manager *manager);

/* Whether a resource came with the id of an earlier one, as from a backup or a copied manifest,
 * and has not taken that one's work up yet. */
bool identity_is_inherited(const json_t *object);

/* Whoever shared an id with another resource could use that one's service, or remove it. This
 * fails with ERROR_INVALID if r's spec.externalID is such an id. */
MUST_CHECK int identity_check_is_free(Reconcile *r, const Record *record);

/* Gives a new resolved spec its `id`, and `adopted` if it is the spec's. `own` is the resource's
 * id. */
void identity_assign(const Record *record, const json_t *spec, const char *own, bool of_bundle,
                     json_t *resolved);
