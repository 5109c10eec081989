/* What the drivers of services share: an instance, its offering, and a record for its intent. */
#pragma once

#include "test/conformance/subject.h"

#define SERVICE_INSTANCE_MANIFEST                                                                  \
    "{'apiVersion': 'lastop.dev/v1alpha1', 'kind': 'ServiceInstance',"                             \
    " 'metadata': {'namespace': 'shop', 'name': 'db'},"                                            \
    " 'spec': {'offering': 'db', 'deletionPolicy': 'Delete'}}"

/* Adds a ServiceBundle or ServiceBroker with this spec, and the offering that the catalog would
 * make of it. `reference` is "bundleRef" or "brokerRef". */
void services_add_source(const char *kind, const char *reference, json_t *owned_spec);

void services_install_instances(Manager *manager);
bool services_has_intent(const json_t *status);
