/* What the reconcilers of the services family share. */
#pragma once

#include "controller/runtime/reconcile.h"

typedef struct {
    bool catalog;                 /* reconcile the cluster-scoped kinds */
    bool instances;               /* reconcile the namespaced ones */
    const char *bundle_roles;     /* comma-separated */
    const char *broker_namespace; /* where the broker API keeps its resources, or "" */
} ServicesOptions;

/* What the family's reconcilers get as `data`. */
typedef struct {
    ServicesOptions options;
    Manager *manager;
    struct Inbox *steps; /* of bundles' pods */
} Services;

/* What is not watched, such as a user's Secret, is read again this often while it is in the way. */
#define RECHECK (1 * MINUTES)
/* The same, but sooner for a young resource: what it waits for may be next in the same manifest. */
Usec recheck_soon(const Reconcile *r);

/* Fails, naming the flag, unless bundles may be given this ClusterRole. */
MUST_CHECK int services_check_role(const Services *services, const char *role, Error *error);

/* "<uid>/<generation>", which changes whenever an object's spec does, as a new string. */
char *spec_version_of(const json_t *object);

/* The family's controllers, for services.c. */
Outcome bundle_reconcile(Reconcile *r);
Outcome service_broker_reconcile(Reconcile *r);
Outcome offering_reconcile(Reconcile *r);
Outcome instance_reconcile(Reconcile *r);
Outcome binding_reconcile(Reconcile *r);
/* Watches what bindings look after. `instances` is woken when a binding of theirs changes. */
void bindings_install(Manager *manager, Controller *instances, Controller *bindings);
void janitor_install(Manager *manager);
