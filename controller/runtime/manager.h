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

struct Manager {
    /* Any thread may read these. */
    ManagerOptions options;
    Kube *kube;
    Http *http; /* stopped at shutdown, and fenced by the Lease */
    Events *events;
    Peers *peers;
    _Atomic bool ready;   /* the caches are full; a standby is ready too */
    _Atomic bool leading; /* the controllers are running */

    /* The rest is for manager.c. */
    Credentials *credentials;
    Stop *stop;
    Stop *cancel; /* ends every request but the Lease's */
    _Atomic bool lost_lease;
    Resource served_namespaces; /* watched only if there is a selector */
    struct Source **sources;
    Controller **controllers;
    struct ExitHook *hooks;
    size_t source_count, controller_count, hook_count;
};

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

/* NULL if none has that name. */
Controller *manager_controller(const Manager *manager, const char *name);
/* NULL for a kind that is not watched. */
Cache *manager_cache(const Manager *manager, const Resource *resource);

/* For a reconciler that writes the status of a resource other than its own. */
Status manager_open_status(const Manager *manager, const Resource *resource, json_t *object);

/* Whether a key is of a namespace that this shard serves, or of none. */
bool manager_serves(const Manager *manager, const char *key);

void manager_render_metrics(const Manager *manager, Buf *out);
