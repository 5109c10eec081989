#include "controller/runtime/kinds.h"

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
