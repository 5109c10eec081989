"""Real packages get the verdict that the real NBI gave them."""

import csv
import time

import pytest
from sim_archives import pack_directory

from osmsim.client import COLLECTIONS, Simulator

ORDER = list(COLLECTIONS)


@pytest.fixture
def index(shared_data):
    with (shared_data / "osm-packages.tsv").open(newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def upload(sim, shared_data, row):
    return sim.upload(row["kind"], pack_directory(shared_data / "osm-packages" / row["dir"]))


def upload_dependencies(sim, shared_data, rows, row):
    """Of the packages that share a needed id, the first accepted one, own source first."""
    if row["kind"] == "vnfd":
        return
    kind = ORDER[ORDER.index(row["kind"]) - 1]
    for name in row["dependency_ids"].split(","):
        candidates = [r for r in rows if (r["kind"], r["descriptor_id"]) == (kind, name)]
        for candidate in sorted(candidates, key=lambda r: r["source_repo"] != row["source_repo"]):
            upload_dependencies(sim, shared_data, rows, candidate)
            if upload(sim, shared_data, candidate).status in (201, 409):
                break


def deploy_every_nsd(sim):
    """The state in which an instance of each ends."""
    vim = sim.add_vim()
    for nsd in sim.packages("nsd"):
        body = {"nsName": nsd["id"], "nsdId": nsd["_id"], "vimAccountId": vim}
        sim.api("POST", "/nslcm/v1/ns_instances_content", body).ok()
    deadline = time.monotonic() + 30
    while any(operation["operationState"] == "PROCESSING" for operation in sim.operations()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return [instance["nsState"] for instance in sim.instances()]


@pytest.mark.parametrize("release", [19, 8])
def test_each_package_gets_the_recorded_verdict(shared_data, index, release):
    rows = [row for row in index if row["nbi_verdict"].startswith(f"R{release} ")]
    verdicts = {}
    with Simulator("--release", release) as sim:
        for row in rows:
            sim.reset()
            upload_dependencies(sim, shared_data, rows, row)
            reply = upload(sim, shared_data, row)
            verdict = f"R{release} {reply.status} {reply.json().get('detail', '')}"
            verdicts[row["dir"]] = verdict.strip()
    assert rows
    assert verdicts == {row["dir"]: row["nbi_verdict"] for row in rows}
    print(f"release {release}: {len(rows)} verdicts matched")


def test_the_tree_is_accepted_in_dependency_order_only(shared_data, index):
    names = (shared_data / "osm-tree.txt").read_text().split()
    rows = sorted((r for r in index if r["dir"] in names), key=lambda r: ORDER.index(r["kind"]))
    with Simulator("--stage-time", 0) as sim:
        early = [upload(sim, shared_data, row).status for row in rows if row["kind"] != "vnfd"]
        assert early == [409] * 10
        for row in rows:
            upload(sim, shared_data, row).ok()
        assert [len(sim.packages(kind)) for kind in ORDER] == [13, 9, 1]
        for row in rows:
            source = shared_data / "osm-packages" / row["dir"] / row["descriptor_file"]
            stored = sim.download(row["kind"], row["descriptor_id"], row["descriptor_file"])
            assert stored == source.read_bytes()
        assert deploy_every_nsd(sim) == ["READY"] * 9
        assert all(vnf["ip-address"] for vnf in sim.get("/nslcm/v1/vnf_instances"))


def test_the_osm_ops_demo_needs_chart_versions(shared_data):
    def upload_demo(sim):
        return [
            sim.upload(kind, pack_directory(next((shared_data / "osmops-repo").rglob(name)))).status
            for kind, name in (("vnfd", "openldap_knf"), ("nsd", "openldap_ns"))
        ]

    with Simulator() as sim:
        assert upload_demo(sim) == [422, 409]
    with Simulator("--accept-chart-versions", "--stage-time", 0) as sim:
        assert upload_demo(sim) == [201, 201]
        assert deploy_every_nsd(sim) == ["READY"]
        assert [(r["chart"], r["version"]) for r in sim.releases()] == [
            ("stable/openldap", "1.2.7")
        ]


def test_release_8_deploys_machines(shared_data, index):
    rows = {row["dir"]: row for row in index}
    with Simulator("--release", 8, "--stage-time", 0) as sim:
        for name in ("hackfest_multivdu_vnf", "hackfest_multivdu_ns"):
            upload(sim, shared_data, rows[name]).ok()
        assert deploy_every_nsd(sim) == ["READY"]
        assert len({vnf["ip-address"] for vnf in sim.get("/nslcm/v1/vnf_instances")} - {None}) == 2
