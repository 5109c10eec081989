#include "controller/runtime/kinds.h"

#include <strings.h>

#include "base/text.h"

#define IF_BOUND .selector = BOUND_LABEL, .metadata_only = true
#define ORDER_VERBS "create,patch,delete,review-parameters,create-with-parameters"

const Resource OSM_NETWORK_SERVICE = {LASTOP_API, "OsmNetworkService", "osmnetworkservices"};
const Resource OSM_PACKAGE = {LASTOP_API, "OsmPackage", "osmpackages"};
const Resource OSM_REPOSITORY = {LASTOP_API, "OsmRepository", "osmrepositories"};
const Resource SALT_CLUSTER = {LASTOP_API, "SaltCluster", "saltclusters"};
const Resource SALT_CLUSTER_ACTION = {LASTOP_API, "SaltClusterAction", "saltclusteractions"};
const Resource SALT_MASTER = {LASTOP_API, "SaltMaster", "saltmasters"};
const Resource SALT_ORCHESTRATION = {LASTOP_API, "SaltOrchestration", "saltorchestrations"};
const Resource SERVICE_BINDING = {LASTOP_API, "ServiceBinding", "servicebindings"};
const Resource SERVICE_BROKER = {LASTOP_API, "ServiceBroker", "servicebrokers", true};
const Resource SERVICE_BUNDLE = {LASTOP_API, "ServiceBundle", "servicebundles", true};
const Resource SERVICE_INSTANCE = {LASTOP_API, "ServiceInstance", "serviceinstances"};
const Resource SERVICE_OFFERING = {LASTOP_API, "ServiceOffering", "serviceofferings", true};
static const Resource DEPLOYMENT = {"apps/v1", "Deployment", "deployments", IF_BOUND};
static const Resource STATEFUL_SET = {"apps/v1", "StatefulSet", "statefulsets", IF_BOUND};
static const Resource DAEMON_SET = {"apps/v1", "DaemonSet", "daemonsets", IF_BOUND};

/* In the order of the console's menus. */
const Kind ALL_KINDS[] = {
    {&SERVICE_INSTANCE, .role = "services", .verbs = "patch", .user_roles = "view,edit",
     .secret_fields = "parametersFrom[].secretKeyRef.name", .noun = "Instance",
     .path = "/instances", .console_verbs = ORDER_VERBS},
    {&SERVICE_BINDING, .role = "services", .verbs = "patch", .user_roles = "view,edit",
     .secret_fields = "parametersFrom[].secretKeyRef.name", .noun = "Binding", .path = "/bindings",
     .console_verbs = ORDER_VERBS},
    {&SERVICE_BUNDLE, .role = "catalog", .noun = "Bundle", .path = "/bundles"},
    {&SERVICE_BROKER, .role = "catalog", .verbs = "patch", .noun = "Broker", .path = "/brokers"},
    {&SERVICE_OFFERING, .role = "catalog", .verbs = "create,update,delete",
     .user_roles = "marketplace"},
    {&OSM_REPOSITORY, .role = "osm", .verbs = "patch", .user_roles = "view,edit",
     .secret_fields = "connectionRef.name,source.git.secretRef.name,"
                      "source.git.verify.secretRef.name,webhook.secretRef.name,allowedSecrets[]",
     .noun = "Repository", .path = "/repositories", .console_verbs = "patch"},
    {&OSM_PACKAGE, .role = "osm", .verbs = "create,update,delete", .user_roles = "view",
     .noun = "Package", .path = "/packages"},
    {&OSM_NETWORK_SERVICE, .role = "osm", .verbs = "create,update,patch,delete",
     .user_roles = "view,edit",
     .secret_fields = "connectionRef.name,valuesFrom[].secretKeyRef.name",
     .noun = "Network service", .path = "/network-services", .console_verbs = "patch"},
    {&SALT_CLUSTER, .role = "salt-clusters", .verbs = "patch", .user_roles = "salt-view,salt-edit",
     .noun = "Cluster", .path = "/clusters"},
    {&SALT_CLUSTER_ACTION, .role = "salt-clusters", .verbs = "patch,delete",
     .user_roles = "salt-view,salt-edit", .noun = "Cluster action", .path = "/actions",
     .console_verbs = "create,patch"},
    {&SALT_ORCHESTRATION, .role = "salt", .verbs = "patch,delete",
     .user_roles = "salt-view,salt-edit", .secret_fields = "pillarFrom[].secretKeyRef.name",
     .noun = "Orchestration", .path = "/orchestrations", .console_verbs = "patch"},
    {&SALT_MASTER, .role = "salt", .verbs = "patch", .user_roles = "salt-view,salt-edit",
     .secret_fields = "secretRef.name", .noun = "Salt master", .path = "/masters"},
    {&DEPLOYMENT, .noun = "Deployment", .path = "/deployments", .short_name = "deploy",
     .is_workload = true},
    {&STATEFUL_SET, .noun = "StatefulSet", .path = "/statefulsets", .short_name = "sts",
     .is_workload = true},
    {&DAEMON_SET, .noun = "DaemonSet", .path = "/daemonsets", .short_name = "ds",
     .is_workload = true},
    {0},
};

const Kind *kind_named(const char *name)
{
    for (const Kind *kind = ALL_KINDS; kind->resource; kind++)
        if (!strcasecmp(name, kind->resource->kind) || !strcasecmp(name, kind->resource->plural) ||
            (kind->short_name && streq(name, kind->short_name)))
            return kind;
    return NULL;
}

const Resource *workload_named(const char *name)
{
    const Kind *kind = kind_named(name);
    return kind && kind->is_workload ? kind->resource : NULL;
}
