"""Each life cycle must tell the same story, whatever goes wrong."""

import functools
import json
import os
import random

import cycle_broker
import cycle_osm
import cycle_salt
import cycle_services
import pytest
from fault_sweep import Sweep

from harness import salt
from harness.operator import free_port

pytestmark = [pytest.mark.slow, pytest.mark.timeout(0)]

CYCLES = {
    "packages": cycle_osm.packages,
    "network-service": cycle_osm.network_service,
    "bundle": cycle_services.bundle,
    "failing-bundle": cycle_services.failing_bundle,
    "rotation": cycle_services.rotation,
    "broker": cycle_broker.broker,
    "orchestration": cycle_salt.orchestration,
}
SEED = os.environ.get("LASTOP_SEED", "1")
SAMPLE = 3


@pytest.fixture(scope="module")
def salt_master(tmp_path_factory):
    with salt.running(tmp_path_factory.mktemp("salt"), free_port(), minions=()) as running:
        running.write_states(cycle_salt.STATES)
        yield running


@pytest.fixture(params=CYCLES)
def sweep(request, cluster, api, operator, tmp_path):
    cycle = CYCLES[request.param]
    if cycle.__module__ == "cycle_salt":
        cycle = functools.partial(cycle, salt=request.getfixturevalue("salt_master"))
    elif cycle.__module__ != "cycle_osm":
        operator("--controllers=catalog")
        definition = json.dumps(cycle_services.DEFINITION)
        spec = {"image": cluster.load_image("scripted"), "definition": definition}
        api.create("ServiceBundle", "", cycle_services.OFFERING, spec=spec)
    return Sweep(cluster, api, cycle, tmp_path)


def check(sweep, plans):
    failures = sweep.failures(plans)
    reached = sum(bool(plan.spoiled) for plan in plans)
    print(f"{sweep.writes.total()} writes; {len(plans)} runs, of which {reached} met their fault")
    assert reached > 0
    assert not failures, "\n".join(failures)


def test_a_sample_of_faults(sweep):
    check(sweep, random.Random(SEED).sample(sweep.single_faults(), SAMPLE))


def test_many_faults_in_one_run(sweep):
    check(sweep, sweep.storms())


def test_each_fault_at_each_write(sweep):
    check(sweep, sweep.single_faults())
