/* Finalizers, and a resource's identity towards peers.
 *
 * A reconciler claims its resource before the first effect, and releases it once a deletion has
 * been cleaned up. The id is kept in an annotation, because backups keep annotations and drop UIDs
 * and status; and in `status.id`, because users replace annotations. Unless status has one already,
 * it is the UID at the first claim, so a resource can tell its own claim from a restored one. */
#pragma once

#include "controller/runtime/reconcile.h"

#define FINALIZER "lastop.dev/cleanup"
#define ID_ANNOTATION "lastop.dev/id"

bool has_finalizer(const json_t *object, const char *finalizer);

/* A UUID, or "" before the first claim. A user can forge it, so it must grant no access. */
const char *finalizer_id(const Reconcile *r);

/* Stores the finalizer and the id annotation, unless they are there. Errors go to r->error. */
MUST_CHECK int finalizer_claim(Reconcile *r);

/* Removes the finalizer of a resource that is being deleted. */
Outcome finalizer_release(Reconcile *r);

/* A merge patch that adds or removes one. It replaces the whole list, so it is guarded by the
 * version that the list is from. */
json_t *finalizer_patch(const json_t *object, const char *finalizer, bool wanted);

/* Adds a finalizer to any object, or removes one, and leaves the others. `object` may be stale;
 * one that is gone or replaced is no failure. */
MUST_CHECK int finalizer_set(Kube *kube, const Resource *resource, const json_t *object,
                             const char *finalizer, bool wanted, Error *error);
