"""Package rules that the recorded exchanges do not reach."""

import io
import zipfile

import pytest
import yaml
from sim_archives import pack_files, pack_members
from sim_descriptors import knf, ns, vm

from osmsim.client import COLLECTIONS, Simulator

VNFS = COLLECTIONS["vnfd"]


@pytest.fixture(scope="module")
def shared_sim():
    with Simulator("--no-lcm") as sim:
        yield sim


@pytest.fixture
def sim(shared_sim):
    shared_sim.reset()
    return shared_sim


def archive(descriptor):
    return pack_files({"d.yaml": yaml.safe_dump(descriptor)})


def test_values_are_typed_by_the_model(sim):
    text = (
        "id: 123\r\nversion: 1.10\r\ndf: []\r\nvirtual-storage-desc: [{id: d, size-of-storage: 5}]"
    )
    sim.upload("vnfd", pack_files({"d.yaml": "\ufeff" + text + "\r\n"})).ok()
    record = sim.package("vnfd", "123")
    assert (record["version"], record["virtual-storage-desc"][0]["size-of-storage"]) == ("1.1", "5")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kdu": [{"name": "a", "helm-chrat": "a"}]}, "did not exist (helm-chrat)"),
        ({"kdu": [{"helm-chart": "a"}]}, "pyangbind validation: 'name'"),
        ({"kdus": [{"name": "a"}]}, "List specified that did not exist"),
        ({"kdu": [{"name": "a", "helm-version": "v4"}]}, "helm_version must be of a type"),
        ({"mgmt-cp": "other"}, "must match an existing ext-cpd"),
        ({"virtual-storage-desc": []}, "not defined in vnfd"),
    ],
)
def test_refused_descriptors(sim, change, words):
    reply = sim.upload("vnfd", {"vnfd": vm()["vnfd"] | change})
    assert (reply.status, words in reply.json()["detail"]) == (422, True)
    assert sim.packages("vnfd") == []


@pytest.mark.parametrize("name", ["/p/d.yaml", "p/../d.yaml"])
def test_names_that_leave_the_package(sim, name):
    reply = sim.upload("vnfd", pack_members([{"name": name, "type": "file", "text": "{}"}]))
    assert (reply.status, reply.json()["detail"][:13]) == (400, "Absolute path")


def test_a_removed_key_stays_until_it_is_null(sim):
    package = sim.upload("vnfd", archive(knf(provider="acme"))).json()["id"]
    sim.api("PUT", f"{VNFS}/{package}/package_content", archive(knf())).ok()
    assert sim.package("vnfd", package)["provider"] == "acme"
    assert b"acme" not in sim.download("vnfd", package, "d.yaml")
    sim.api("PUT", f"{VNFS}/{package}/package_content", archive(knf(provider=None))).ok()
    assert "provider" not in sim.package("vnfd", package)


def test_policies_may_change_while_in_use(sim):
    package = sim.upload("vnfd", archive(vm())).json()["id"]
    nsd = sim.upload("nsd", ns("ns", "vm_vnf")).json()["id"]
    instance = {"nsName": "a", "nsdId": nsd, "vimAccountId": sim.add_vim()}
    sim.api("POST", "/nslcm/v1/ns_instances", instance).ok()
    for change, status in (({"scaling-aspect": []}, 204), ({"description": "new"}, 400)):
        reply = sim.api("PUT", f"{VNFS}/{package}/package_content", archive(vm(**change)))
        assert reply.status == status


def test_zip_and_piecewise_upload(sim):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as package:
        package.writestr("Definitions/d.yaml", yaml.safe_dump(knf()))
    data = buffer.getvalue()
    headers = {"Content-Type": "application/zip", "Content-Range": f"bytes 0-9/{len(data)}"}
    first = sim.api("POST", f"{VNFS}_content", data[:10], headers).ok()
    assert [package.get("id") for package in sim.packages("vnfd")] == [None]
    headers["Transaction-Id"] = first.headers["Transaction-Id"]
    headers["Content-Range"] = f"bytes 10-{len(data) - 1}/{len(data)}"
    sim.api("POST", f"{VNFS}_content", data[10:], headers).ok()
    assert sim.download("vnfd", "web_knf") == data


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("id=a,c", "ac"),
        ("id.ne=a", "bc"),
        ("id.gt=a&id.lte=b", "b"),
        ("kdu.helm-chart=repo/b", "b"),
        ("_admin.revision=1", ""),
        ("_admin.revision.gte=1", "abc"),
        ("onboardingState=ONBOARDED", ""),
    ],
)
def test_filters(sim, query, ids):
    for name in "abc":
        sim.upload("vnfd", knf(name, f"repo/{name}")).ok()
    assert [package["id"] for package in sim.get(f"{VNFS}?{query}")] == list(ids)


def test_empty_records_count_against_the_quota(sim):
    for _ in range(500):
        sim.api("POST", VNFS, {}).ok()
    reply = sim.upload("vnfd", knf())
    assert (reply.status, reply.json()["detail"][:17]) == (422, "quota (vnfds=500)")


def test_the_quota_can_be_chosen():
    with Simulator("--quota", 1) as sim:
        sim.api("POST", VNFS, {}).ok()
        assert sim.upload("vnfd", knf()).json()["detail"].startswith("quota (vnfds=1)")
