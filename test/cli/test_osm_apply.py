"""`lastop osm apply`, against the simulator."""

import json
import shutil

import pytest
import yaml

from osm_samples import (
    CACHE_VNFD,
    CLOUD_INIT,
    EDGE_NSD,
    EDGE_NST,
    EXAMPLE_IDS,
    GATEWAY_VNFD,
    calls,
    connection_to,
    copy_real_tree,
    edit,
    example,
    ids_in,
    instantiate,
    knf,
    marks,
    put,
)
from osmsim.client import Simulator


def test_each_package_costs_one_write_and_then_none(apply, osm):
    apply("--owner", "team/edge & co")
    assert ids_in(osm) == EXAMPLE_IDS
    assert calls(osm) == [("POST", 201)] * 5
    assert marks(osm, "nst", "edge_nst")["lastopOwner"] == "team/edge & co"
    assert "0 uploaded, 5 unchanged" in apply("--owner", "team/edge & co").stdout
    assert calls(osm) == []


def test_published_packages_all_go_in(apply, osm, shared_data, tmp_path):
    copy_real_tree(shared_data, tmp_path / "real")
    apply(source=tmp_path / "real")
    assert calls(osm) == [("POST", 201)] * 23

    # No key that OSM adds to a record may be taken for a stale one.
    for package in (tmp_path / "real/osm-pkgs").iterdir():
        package.chmod(0o755)
        put(package, {"NOTES": "new"})
    apply(source=tmp_path / "real")
    assert calls(osm) == [("PUT", 204)] * 23


def test_old_descriptors_go_to_release_8_and_19_explains_its_refusal(apply, shared_data, tmp_path):
    old = tmp_path / "old"
    for name in "cirros_vnf", "cirros_2vnf_ns", "cirros_nst":
        shutil.copytree(shared_data / "osm-packages" / name, old / "osm-pkgs" / name)
    assert "Unsupported descriptor format" in apply(source=old, status=1).stderr
    with Simulator("--release", 8) as legacy:
        apply(source=old, to=legacy)
        assert len(ids_in(legacy)) == 3
        apply(source=old, to=legacy)
        assert calls(legacy) == []

        descriptor = old / "osm-pkgs/cirros_vnf/cirros_vnfd.yaml"
        descriptor.chmod(0o644)
        edit(descriptor, "id: cirros_vnfd\n", "id: 123\n")
        assert "put it in quotes" in apply(source=old, to=legacy, status=1).stderr
        assert len(legacy.packages("vnfd")) == 1


def test_a_changed_file_uploads_one_whole_archive(apply, osm, repo):
    apply()
    put(repo, {CLOUD_INIT: "#cloud-config\n"})
    apply()
    assert calls(osm) == [("PUT", 204)]
    assert osm.download("vnfd", "gateway_vnf", "cloud_init/proxy.cfg") == b"#cloud-config\n"


@pytest.mark.parametrize(
    ("kind", "id", "path", "line", "key"),
    [
        ("vnfd", "cache_knf", CACHE_VNFD, '  version: "1.0"\n', "version"),
        ("nsd", "edge_ns", EDGE_NSD, "      description: A gateway with a cache\n", "description"),
        (
            "nst",
            "edge_nst",
            EDGE_NST,
            "    quality-of-service:\n      id: 1\n",
            "quality-of-service",
        ),
    ],
)
def test_a_removed_key_leaves_the_record(apply, osm, repo, kind, id, path, line, key):
    apply()
    edit(repo / path, line, "")
    apply()
    assert key not in osm.package(kind, id)
    apply()
    assert calls(osm) == []


def test_a_vnf_can_become_a_knf(apply, osm, repo):
    apply()
    put(repo, {GATEWAY_VNFD: knf("gateway_vnf")})
    (repo / CLOUD_INIT).unlink()
    apply()
    assert "vdu" not in osm.package("vnfd", "gateway_vnf")
    assert b"kdu:" in osm.download("vnfd", "gateway_vnf", "gateway_vnfd.yaml")


def test_a_sync_cut_between_upload_and_edit_heals(apply, osm, repo):
    apply()
    edit(repo / CACHE_VNFD, '  version: "1.0"\n', "")
    osm.fault("PATCH", times=None, drop="before")
    apply(status=1)
    osm.clear_faults()
    apply()
    assert "version" not in osm.package("vnfd", "cache_knf")


@pytest.mark.parametrize(
    "effect", [{"drop": "after"}, {"drop": "before"}, {"status": 502}], ids=str
)
def test_a_lost_create_leaves_exactly_one(apply, osm, effect):
    osm.fault("POST", "ns_descriptors_content", **effect)
    apply()
    assert ids_in(osm) == EXAMPLE_IDS


def test_an_expired_token_is_replaced(apply, osm):
    detail = {"status": 401, "detail": "Expired Token or Authorization HTTP header"}
    osm.fault("POST", "vnf_packages_content", status=401, body=detail)
    apply()
    assert ids_in(osm) == EXAMPLE_IDS


def test_an_unmarked_package_is_adopted_and_a_foreign_one_is_not(apply, osm, plan, repo, tmp_path):
    osm.upload("vnfd", example(CACHE_VNFD)).ok()
    planned = plan(repo, "--connection", connection_to(osm, tmp_path))["packages"]
    assert [package["action"] for package in planned] == ["adopt"] + ["create"] * 4
    assert calls(osm) == []

    apply("--owner", "first")
    assert marks(osm, "vnfd", "cache_knf")["lastopOwner"] == "first"
    assert "belongs to first" in apply("--owner", "second", status=1).stderr
    assert calls(osm) == []


def test_an_upload_by_someone_else_is_undone(apply, osm):
    apply()
    path = f"/vnfpkgm/v1/vnf_packages/{osm.package('vnfd', 'cache_knf')['_id']}/package_content"
    osm.api("PUT", path, example(CACHE_VNFD).replace("Redis", "Other")).ok()
    assert "restored vnfd cache_knf" in apply().stdout
    assert osm.package("vnfd", "cache_knf")["description"].startswith("Redis")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("bitnami/redis", "bitnami/redis:1.2", "helm-chart 'bitnami/redis:1.2' is not valid"),
        ("  df:\n", "  df:\n    - id: default-df\n", "is not unique"),
        ("mgmt-cp: mgmt-ext", "mgmt-cp: a: b", f"{CACHE_VNFD}:6: invalid YAML"),
    ],
)
def test_a_bad_package_fails_alone_with_its_dependents(apply, osm, repo, old, new, words):
    edit(repo / CACHE_VNFD, old, new)
    errors = apply(status=1).stderr
    assert words in errors
    assert "nsd edge_ns: waiting for the vnfd cache_knf" in errors
    assert "nst edge_nst: waiting for the nsd edge_ns" in errors
    assert ids_in(osm) == {"gateway_vnf", "gateway_ns"}
    assert len(calls(osm)) <= 3


def test_the_plan_warns_of_just_the_chart_names_that_osm_refuses(apply, plan, osm, tmp_path):
    charts = ["a", "ab/c", "a/bc", "a-b", "ab-c/d-e", "ab/c-", "ab/c/d", "Ab", "oci://h/c:1"]
    for number, chart in enumerate(charts):
        text = knf(f"k{number}").replace("bitnami/redis", chart)
        put(tmp_path, {f"charts/osm-pkgs/k{number}/vnfd.yaml": text})
    warned = {w["path"].split("/")[1] for w in plan(tmp_path / "charts")["warnings"]}
    apply(source=tmp_path / "charts", status=1)
    assert warned == {f"k{number}" for number in range(len(charts))} - ids_in(osm)


def test_a_dependency_may_be_in_osm_alone(apply, osm, repo):
    (repo / CACHE_VNFD).unlink()
    assert f"{EDGE_NSD}:7: the vnfd cache_knf is neither" in apply(status=1).stderr
    osm.upload("vnfd", example(CACHE_VNFD)).ok()
    apply()
    assert marks(osm, "vnfd", "cache_knf") == {}


@pytest.mark.parametrize("new", ["  description: Changed\n", ""])
def test_a_package_in_use_is_explained_and_left_alone(apply, osm, repo, new):
    apply()
    instantiate(osm, "edge_ns")
    before = osm.package("vnfd", "cache_knf")
    edit(repo / CACHE_VNFD, "  description: Redis, from a Helm chart\n", new)
    assert "in use" in apply(status=1).stderr
    assert len(calls(osm)) == 1
    assert osm.package("vnfd", "cache_knf") == before


def test_a_wrong_password_is_tried_once_and_never_shown(apply, osm):
    done = apply(password="marked-7f3c", status=1)
    assert "Invalid username/password" in done.stderr
    assert "marked-7f3c" not in done.stdout + done.stderr
    assert len(osm.requests()) == 1


def test_descriptors_that_osm_could_not_read_are_packed_so_that_it_can(apply, osm, tmp_path):
    files = {
        "a/vnfd.yaml": f"---\n{knf('réseau')}---\n".replace("\n", "\r\n").encode("utf-16"),
        "b/vnfd.json": json.dumps(yaml.safe_load(knf("json"))),
        "c/VNFD.YML": knf("1.10"),
        "d/vnfd.yml": "%YAML 1.1\n---\n" + knf("007") + "...\n",
    }
    put(tmp_path / "odd/osm-pkgs", files)
    apply(source=tmp_path / "odd")
    assert ids_in(osm) == {"réseau", "json", "1.1", "7"}
    apply(source=tmp_path / "odd")
    assert calls(osm) == []


def test_the_config_can_name_the_connection_file(lastop, osm, repo):
    connection_to(osm, repo)
    put(repo, {"osm_ops_config.yaml": "connectionFile: connection.yaml\n"})
    lastop("osm", "apply", repo, check=True, sanitizer="thread")
    assert ids_in(osm) == EXAMPLE_IDS
