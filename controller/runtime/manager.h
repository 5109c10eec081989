/* The families tell the manager what to watch and reconcile. It then fills the caches, wins the
 * Lease, runs the controllers, and at the end stops them in order. */
#pragma once

#include "controller/runtime/controller.h"
#include "controller/runtime/kinds.h"
#include "controller/runtime/peers.h"
#include "controller/status/status.h"
#include "watch/kube/informer.h"

typedef struct {
    const KubeConfig *config;
    const char *namespace;          /* the operator's own */
    const char *lease_name;         /* NULL to work without an election */
    const char *namespace_selector; /* serve only these namespaces; may be NULL */
    int concurrency;                /* of each controller */
    Runner *runner;                 /* see runner.h */
} ManagerOptions;

/* What `options` points to must outlive the result. */
Manager *manager_new(const ManagerOptions *options);
void manager_free(Manager *manager);
DEFINE_AUTO(Manager, manager_free)

/* Call the next three before manager_run. */

/* Returns its cache. The Resource alone decides what that holds, so any number of callers agree. */
Cache *manager_watch(Manager *manager, const Resource *resource);
/* Also watches the spec's resource. */
Controller *manager_control(Manager *manager, const ControllerSpec *spec);
/* For a family's own state. `release` runs when no reconciler or informer is left; controllers
 * can still be woken, to no effect. */
void manager_on_exit(Manager *manager, void (*release)(void *data), void *data);

/* Returns when `stop` is requested. Fails, and requests it, if the caches do not fill or the Lease
 * is lost. */
MUST_CHECK int manager_run(Manager *manager, Stop *stop, Error *error);

/* The rest is thread-safe. */

Kube *manager_kube(const Manager *manager);
/* Stopped at shutdown, and fenced by the Lease. */
Http *manager_http(const Manager *manager);
Events *manager_events(const Manager *manager);
Peers *manager_peers(const Manager *manager);
const char *manager_namespace(const Manager *manager);
/* NULL if none has that name. */
Controller *manager_controller(const Manager *manager, const char *name);
/* NULL for a kind that is not watched. */
Cache *manager_cache(const Manager *manager, const Resource *resource);

/* For a reconciler that writes the status of a resource other than its own. */
Status manager_open_status(const Manager *manager, const Resource *resource, json_t *object);

/* Whether a key is of a namespace that this shard serves, or of none. */
bool manager_serves(const Manager *manager, const char *key);
/* Whether the controllers are running. */
bool manager_is_leading(const Manager *manager);
/* Whether the caches are full. A standby is ready too. */
bool manager_is_ready(const Manager *manager);

void manager_render_metrics(const Manager *manager, Buf *out);
