/* OSM's northbound API, with one NSD of one KDU. It follows test/osmsim. */
#pragma once

#include "test/conformance/subject.h"

/* What the operator and the CLI both ask for, as members of a spec. */
#define OSM_ORDER                                                                                  \
    "'nsName': 'edge', 'nsdName': 'edge_ns', 'vimAccountName': 'lab', "                            \
    "'kdus': [{'memberIndex': 'cache', 'name': 'redis', 'params': {'replicaCount': 2}}]"
#define OSM_CONNECTION "{'url': 'https://osm.invalid:443', 'user': 'admin', 'password': 'secret'}"
#define OSM_OWNER "tester"
#define OSM_DEPLOYED_ID "instance-0"

/* OSM cannot stop Helm, so an operation that is stopped never ends as cancelled. */
#define OSM_ENDINGS                                                                                \
    .cancelled = "Unknown/Cancelled", .timed_out = "Unknown/TimedOut", .restored = "Succeeded,None"

extern const Peer OSM_NBI;

/* Call one of these first. In the second, the instance runs with other values than are ordered. */
void osm_open_empty(void);
void osm_open_deployed(void);

bool osm_has_intent(const json_t *status);
