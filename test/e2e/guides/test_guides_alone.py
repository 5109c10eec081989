"""The examples that need no cluster."""

import json

import pytest

from harness.installers import render
from harness.operator import free_port
from osm_samples import EXAMPLE_IDS, ids_in, release
from osmsim.client import Simulator


@pytest.fixture
def recovered():
    """In place of the one that would start a cluster."""


def client_at(port):
    client = Simulator()
    client.url, client.port = f"http://127.0.0.1:{port}", port
    return client


@pytest.mark.page("docs/osm.md")
def test_osm_without_a_cluster(guide):
    port = free_port()
    guide.own = {"9999": port, "/tmp/": f"{guide.home}/"}
    guide.start("hack/osm-sim").sees("listening")
    osm = client_at(port)

    guide.run("printf", "cp -r", "cp examples/edge")
    assert set(guide.run("lastop osm plan /tmp/repo").split()) >= EXAMPLE_IDS
    guide.run("osm apply")
    assert ids_in(osm) == EXAMPLE_IDS
    assert "upgrade" in guide.run("sed -i", "plan /tmp/repo --connection")
    assert release(osm, "edge")["values"]["replica"] == {"replicaCount": 1}


@pytest.mark.page("docs/osm-simulator.md")
def test_the_simulator(guide):
    port = free_port()
    guide.own = {"9999": port}
    assert guide.start("hack/osm-sim").sees(".*\n")[0] == guide.shown("hack/osm-sim")

    guide.run("curl")
    (fault,) = client_at(port).control("GET", "faults")
    assert (fault["path"], fault["drop"]) == ("ns_instances_content", "after")


@pytest.mark.page("docs/operating.md")
def test_shards(guide):
    deployments = [item for item in render(guide.yaml("shards:")) if item["kind"] == "Deployment"]
    assert len(deployments) == 2
    for selector in ("region!=east", "region=east"):
        assert f"--watch-namespace-selector={selector}" in json.dumps(deployments)
