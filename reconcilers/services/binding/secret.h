/* The Secret that holds a binding's credentials. Errors go to r->error, and ERROR_EXISTS says that
 * a Secret of that name is not this binding's. */
#pragma once

#include "controller/runtime/reconcile.h"

extern const Resource BINDING_SECRET; /* to watch these Secrets, and no others */

const char *binding_secret_name(const Reconcile *r);

/* Whether the cache has it as status last saw it. */
bool binding_secret_is_intact(Reconcile *r);

MUST_CHECK int binding_secret_check_name(Reconcile *r);
/* Makes it hold `entries` and nothing else, and notes that in the draft. */
MUST_CHECK int binding_secret_write(Reconcile *r, const json_t *entries);
/* Deletes it, or with `keep` lets it outlive the binding. One that is not ours is left alone. */
MUST_CHECK int binding_secret_release(Reconcile *r, bool keep);
