"""Every life cycle, by name. Each is a function of a Run."""

import cycle_broker
import cycle_osm
import cycle_salt
import cycle_services

CYCLES = {
    "packages": cycle_osm.packages,
    "network_service": cycle_osm.network_service,
    "bundle": cycle_services.bundle,
    "failed_provision": cycle_services.failing_bundle,
    "broker": cycle_broker.broker,
    "orchestration": cycle_salt.orchestration,
    "failed_step": cycle_salt.failing_orchestration,
    "cluster_action": cycle_salt.cluster_action,
}
