/* Keeps an object that a cleanup will need, such as a peer's Secret, from being deleted before the
 * resources that use it. Without this, deleting a namespace would leave those stuck.
 *
 * A user holds the object, which adds a finalizer to it. A controller removes that once no user is
 * left, so there is no call to release it. */
#pragma once

#include "controller/runtime/reconcile.h"

#define IN_USE_FINALIZER "lastop.dev/in-use"

typedef struct {
    const Resource *user, *used;
    /* Of users: the key ("namespace/name") of the object that one needs, or "" if it needs none. */
    const Index *index;
} Use;

/* Call before manager_run. `use` must outlive the manager. */
void in_use_track(Manager *manager, const Use *use);

/* Holds what the index gives for r's resource as it is stored. Call it on each run in which that
 * may be something: it makes no request while the object is held. An object that is absent or
 * already going is no failure. Errors go to r->error. */
MUST_CHECK int in_use_hold(Reconcile *r, const Use *use);
