/* The services family: bundles, their offerings, and instances. */
#pragma once

#include "controller/reconcile.h"

extern const Resource SERVICE_BINDING, SERVICE_INSTANCE;

typedef struct {
    bool catalog;                 /* reconcile the cluster-scoped kinds */
    bool instances;               /* reconcile the namespaced ones */
    const char *bundle_roles;     /* comma-separated */
    const char *broker_namespace; /* where the broker API keeps its resources, or "" */
} ServicesOptions;

void services_install(Manager *manager, const ServicesOptions *options);

/* What the family's reconcilers get as `data`. */
typedef struct {
    ServicesOptions options;
    struct Runs *runs;
} Services;

Outcome instance_reconcile(Reconcile *r);
Outcome janitor_reconcile(Reconcile *r);

/* Fails, naming the flag, unless bundles may be given this ClusterRole. */
MUST_CHECK int services_check_role(const Services *services, const char *role, Error *error);
