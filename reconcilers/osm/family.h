/* What the family's reconcilers share. */
#pragma once

#include "base/thread.h"
#include "controller/runtime/in_use.h"
#include "reconcilers/osm/client/owner.h"
#include "reconcilers/osm/fetcher.h"
#include "reconcilers/osm/sessions.h"
#include "watch/source/directory.h"
#include "watch/source/notifier.h"

/* Starts a reconcile-at value that a push set. Such a request syncs, but repeats nothing that OSM
 * has refused: five pushes would otherwise lock an account whose password is wrong. */
#define OSM_PUSH_REQUEST "push "

/* The `data` of both reconcilers. */
typedef struct {
    const SourceRoots *roots;
    Sessions sessions;
    Notifier *notifier;
    Fetcher *fetcher;
    Controller *repositories;

    Mutex mutex;
    json_t *locked_names; /* a set of "peer nsName": one reconcile at a time works on each */
} OsmFamily;

Outcome osmrepository_reconcile(Reconcile *r);
Outcome osmnetworkservice_reconcile(Reconcile *r);

/* OsmPackages by "namespace/kind/id", and OsmNetworkServices by their instance's id and name. */
extern const Index BY_PACKAGE_ID, BY_OSM_INSTANCE, BY_NS_NAME;
/* The connection's Secret, while deleting its user would need that. */
extern const Use REPOSITORY_CONNECTION, NETWORK_SERVICE_CONNECTION;

/* The value of the reconcile-at annotation, or "" if a push set it. */
const char *osm_manual_request(const json_t *object);

/* Gives the session of the Secret that `spec.connectionRef` names. A rejected login is tried again
 * once the Secret has changed, or on a manual request. Errors go to r->error. */
MUST_CHECK int osm_connect(Reconcile *r, Nbi **ret);

/* Call before osm_owner_of. Without `spec.owner`, a resource's mark is NAMESPACE/NAME@UID, by the
 * UID of kube-system. This stores it in an annotation, so that it survives a restore into another
 * cluster. Errors go to r->error. */
MUST_CHECK int osm_owner_claim(Reconcile *r);
/* Sets an annotation of the run's own resource, or with NULL removes it. */
MUST_CHECK int osm_annotate(Reconcile *r, const char *key, const char *value);

/* These read fields that both kinds have. */
Owner osm_owner_of(const Reconcile *r);
Usec osm_interval_of(const Reconcile *r);
bool osm_deletes(const json_t *object);

/* An object that a repository owns, from the cache, as a new tree or NULL. This does not ask to be
 * woken when it changes. */
json_t *osm_child_cached(const Reconcile *r, Ref ref);
/* Creates it, or updates it if it is `known` and differs. */
MUST_CHECK int osm_child_write(const Reconcile *r, Ref ref, json_t *known, json_t *owned_spec,
                               json_t **ret, Error *error);
/* Whether a write of one failed because it was based on a stale cache. */
bool osm_cache_was_behind(const Error *error);
