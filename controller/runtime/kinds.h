/* The table of kinds: those that lastop defines, and the workloads that it binds.
 *
 * hack/kinds writes the lists in the manifests and the console from kinds.c, so run it after a
 * change. */
#pragma once

#include "watch/kube/resource.h"

/* On a workload that has a ServiceBinding. No other is watched. */
#define BOUND_LABEL "lastop.dev/bound"

extern const Resource OSM_NETWORK_SERVICE, OSM_PACKAGE, OSM_REPOSITORY, SALT_CLUSTER,
    SALT_CLUSTER_ACTION, SALT_MASTER, SALT_ORCHESTRATION, SERVICE_BINDING, SERVICE_BROKER,
    SERVICE_BUNDLE, SERVICE_INSTANCE, SERVICE_OFFERING;

/* Lists are comma-separated, and NULL if empty. Roles are ClusterRoles, less their "lastop-". */
typedef struct {
    const Resource *resource;
    const char *role, *verbs;  /* the operator's, besides reading it and patching our own status */
    const char *user_roles;    /* the roles for people that include it */
    const char *secret_fields; /* of spec; whoever sets one must be able to get that Secret */
    const char *noun, *path;   /* of its pages in the console */
    const char *console_verbs; /* besides list and watch; see server/console/query.h */
    const char *short_name;    /* kubectl's, for a workload; a CRD has its own */
    bool is_workload;
} Kind;

/* Ends with {0}. */
extern const Kind ALL_KINDS[];

/* By kind or plural in any case, or by short name. NULL if there is none. */
const Kind *kind_named(const char *name);
/* The same among the workloads. */
const Resource *workload_named(const char *name);
