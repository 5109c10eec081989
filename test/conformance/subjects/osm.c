/* OSM's two drivers under the operator: the one that may send again, and the upgrade's. */

#include "reconcilers/osm/osm.h"
#include "test/conformance/api_server.h"
#include "test/conformance/subjects/osm_nbi.h"

#define SERVICE(metadata, status)                                                                  \
    "{'apiVersion': 'lastop.dev/v1alpha1', 'kind': 'OsmNetworkService',"                           \
    " 'metadata': {'namespace': 'shop', 'name': 'edge'" metadata "},"                              \
    " 'spec': {" OSM_ORDER ", 'connectionRef': {'name': 'osm'}, 'owner': '" OSM_OWNER "',"         \
    " 'deletionPolicy': 'Delete'}" status "}"

static void install(Manager *manager)
{
    static const SourceRoots no_roots;
    osm_install(manager, &no_roots);
}

static void prepare_empty(void)
{
    osm_open_empty();
    api_add_secret("osm", tree(OSM_CONNECTION));
}

static void prepare_deployed(void)
{
    osm_open_deployed();
    api_add_secret("osm", tree(OSM_CONNECTION));
}

const Subject OSM_INSTANTIATE = {
    .type = "instantiate",
    .program = &OPERATOR,
    .peer = &OSM_NBI,
    .endings = {OSM_ENDINGS},
    .prepare = prepare_empty,
    .has_intent = osm_has_intent,
    .install = install,
    .manifest = SERVICE("", ""),
    .converges = true,
};

const Subject OSM_UPGRADE = {
    .type = "upgrade",
    .program = &OPERATOR,
    .peer = &OSM_NBI,
    .endings = {OSM_ENDINGS, .traceless = "Unknown/Unconfirmed"},
    .prepare = prepare_deployed,
    .has_intent = osm_has_intent,
    .install = install,
    .manifest = SERVICE("", ""),
    .converges = true,
};

const Subject OSM_TERMINATE = {
    .type = "terminate",
    .program = &OPERATOR,
    .peer = &OSM_NBI,
    .endings = {OSM_ENDINGS},
    .prepare = prepare_deployed,
    .has_intent = osm_has_intent,
    .install = install,
    .manifest = SERVICE(", 'finalizers': ['lastop.dev/cleanup']",
                        ", 'status': {'instanceId': '" OSM_DEPLOYED_ID "'}"),
    .deletes = true,
};
