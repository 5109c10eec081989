"""Pruning, deleting a repository, and drift in packages."""

import shutil

import pytest

from osm_samples import (
    CACHE_VNFD,
    EDGE_NSD,
    EXAMPLE,
    EXAMPLE_IDS,
    GATEWAY,
    GATEWAY_VNFD,
    OPS,
    archive_of,
    create_instance,
    example,
    ids_in,
    instance_names,
    knf,
    put,
)
from osm_site import REPOSITORY, SERVICE
from osmsim.client import COLLECTIONS

EDGE = {"osm-pkgs/slices": None, "osm-pkgs/services/edge_ns": None}
EDGE |= {"osm-pkgs/functions/cache_knf": None, "edge.osmops.yaml": None}


@pytest.fixture
def deployed(site, osm):
    def deploy(**spec):
        vim = osm.add_vim("lab")
        site.git.copy_tree(EXAMPLE)
        site.git.commit({"edge.osmops.yaml": OPS})
        site.repository(**spec)
        site.synced()
        site.running("edge")
        return vim

    return deploy


def test_what_left_git_leaves_osm_on_request_and_in_order(site, osm, deployed):
    vim = deployed(interval="1s")
    osm.upload("vnfd", knf("not_ours")).ok()
    create_instance(osm, "not-ours", "gateway_ns", vim)
    uuids = {p["_id"]: p["id"] for kind in COLLECTIONS for p in osm.packages(kind)}
    warnings = site.commit(EDGE)["status"]["warnings"]
    assert "the instance edge has left the source" in warnings[0]
    assert site.calls() == []

    site.change(REPOSITORY, "edge", prune=True)
    site.synced()
    ends = [write["path"].split("/")[-1] for write in osm.writes()]
    assert ends[0] == "terminate"
    assert [uuids[end] for end in ends if end in uuids] == ["edge_nst", "edge_ns", "cache_knf"]
    assert {status for _, status in site.calls()} <= {202, 204, 404}
    assert ids_in(osm) == {"gateway_vnf", "gateway_ns", "not_ours"}
    assert (instance_names(osm), site.kubectl.list(SERVICE)) == (["not-ours"], [])
    site.event("Pruned", "deleted the nsd edge_ns")

    site.commit({"osm-pkgs/services": None}, "PruneBlocked", "gateway_ns: in use by the instance")
    site.rounds()
    assert site.calls() == []
    osm.api("DELETE", f"/nslcm/v1/ns_instances_content/{osm.instances()[0]['_id']}").ok()
    site.synced()

    site.commit({"osm-pkgs": None}, "PruneRefused", "would remove everything")
    assert site.calls() == []
    site.change(REPOSITORY, "edge", allowEmpty=True)
    site.synced(reason="NoPackages")
    assert ids_in(osm) == {"not_ours"}


def test_a_damaged_source_deletes_nothing(site, osm, deployed):
    deployed(prune=True)
    slice_gone = {"osm-pkgs/slices": None}
    for files, reason, words in [
        ({"edge.osmops.yaml": OPS + "]"}, "InvalidOpsFile", "edge.osmops.yaml:15"),
        ({"edge.osmops.yaml": ""} | slice_gone, "InvalidOpsFile", "it is empty"),
        ({"edge.osmops.yaml": OPS.partition("nsdName")[0]}, "InvalidOpsFile", "is missing"),
        ({"edge.osmops.yaml": OPS, CACHE_VNFD: "vnfd: ["}, "InvalidPackage", CACHE_VNFD),
        ({CACHE_VNFD: example(CACHE_VNFD), GATEWAY_VNFD: None}, "PruneRefused", GATEWAY),
        ({"osm_ops_config.yaml": ""}, "PruneRefused", "osm_ops_config.yaml is empty"),
    ]:
        site.commit(files, reason, words)
        assert site.calls() == []

    site.git.commit({"osm_ops_config.yaml": "targetDir: nowhere\n"})
    site.until(REPOSITORY, "edge", "InvalidSource", "cannot find nowhere")
    site.git.link.unlink()
    site.until(REPOSITORY, "edge", "SourceUnavailable")
    assert (site.calls(), ids_in(osm), instance_names(osm)) == ([], EXAMPLE_IDS, ["edge"])


def test_an_unfetched_submodule_deletes_nothing(site, osm, deployed):
    deployed(prune=True)
    osm.clear_requests()
    # So it looks when .gitmodules is above what lastop reads.
    (site.git.link / "sites").mkdir()
    (site.git.link / "edge.osmops.yaml").unlink()
    site.until(REPOSITORY, "edge", "PruneRefused", "sites is a submodule that was not fetched")
    assert (site.calls(), instance_names(osm)) == ([], ["edge"])


def test_a_copy_in_progress_deletes_nothing(site, osm):
    plain = shutil.copytree(EXAMPLE, site.git.root / "plain")
    site.repository(source={"directory": {"path": str(plain)}}, prune=True)
    site.until(REPOSITORY, "edge", "InSync")
    osm.clear_requests()
    shutil.rmtree(plain / "osm-pkgs/slices")
    site.until(REPOSITORY, "edge", "SourceChanging", "to rest before pruning")
    assert site.calls() == []
    site.until(REPOSITORY, "edge", "InSync", "4 packages")
    assert site.calls() == [("DELETE", 204)]


def test_deleting_a_repository_leaves_osm_alone(site, osm, deployed, eventually):
    deployed(prune=True)
    osm.clear_requests()
    site.kubectl.delete(REPOSITORY, "edge")
    eventually(lambda: site.kubectl.list(SERVICE) == [] and site.reports() == {})
    assert site.calls() == []


@pytest.mark.parametrize("what", [REPOSITORY, "namespace"])
def test_deleting_takes_everything_if_asked(site, osm, deployed, namespace, what):
    deployed(deletionPolicy="Delete")
    osm.upload("vnfd", knf("not_ours")).ok()
    site.kubectl.delete(what, "edge" if what == REPOSITORY else namespace)
    assert (ids_in(osm), osm.instances()) == ({"not_ours"}, [])


def test_packages_changed_in_osm_are_restored(site, osm):
    site.git.copy_tree(EXAMPLE)
    site.repository(interval="1s")
    site.synced()

    def path(kind, id):
        return f"{COLLECTIONS[kind]}/{osm.package(kind, id)['_id']}"

    osm.clear_requests()
    osm.api("PATCH", path("nsd", "gateway_ns"), {"userDefinedData": {"note": "harmless"}}).ok()
    osm.api("DELETE", path("nst", "edge_nst")).ok()
    other = archive_of((EXAMPLE / CACHE_VNFD).parent)
    osm.api("PUT", path("vnfd", "cache_knf") + "/package_content", other).ok()
    edited = example(EDGE_NSD).replace("A gateway", "No gateway")
    osm.api("PUT", path("nsd", "edge_ns").replace("tors/", "tors_content/"), edited).ok()
    for id in "edge_nst", "cache_knf", "edge_ns":
        site.event("Restored", id)
    site.rounds()
    assert sorted(site.calls()) == [("POST", 201), ("PUT", 204), ("PUT", 204)]
    assert osm.package("nsd", "edge_ns")["description"] == "A gateway with a cache"
    assert ids_in(osm) == EXAMPLE_IDS


@pytest.mark.parametrize("osm", ["--release 8"], indirect=True)
def test_without_revisions_an_overwritten_file_is_restored_too(site, osm, tmp_path):
    files = {"vnfd.yaml": "vnfd:vnfd-catalog:\n  vnfd:\n  - {id: old, name: old}\n", "a": "ours"}
    site.git.commit({f"osm-pkgs/old/{name}": text for name, text in files.items()})
    site.repository(interval="1s")
    site.synced()
    put(tmp_path / "old", files | {"a": "theirs"})
    path = f"{COLLECTIONS['vnfd']}/{osm.package('vnfd', 'old')['_id']}/package_content"
    osm.api("PUT", path, archive_of(tmp_path / "old")).ok()
    site.event("Restored", "old")
    assert osm.download("vnfd", "old", "a") == b"ours"
