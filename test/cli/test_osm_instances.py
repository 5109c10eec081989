"""`lastop osm plan` and `apply` with instances, adoption and pruning."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import termios

import pytest

from harness import sanitizers
from osm_samples import (
    CACHE_VNFD,
    EDGE_NSD,
    EXAMPLE_IDS,
    OPS,
    archive_of,
    calls,
    connection_to,
    copy_real_tree,
    create_instance,
    edit,
    ids_in,
    instance_names,
    nested_nsd,
    put,
    release,
    upload_example,
)
from osmsim.client import Simulator

FILE = "edge.osmops.yaml"


@pytest.fixture
def osm():
    with Simulator("--stage-time", 0.03, "--vim", "lab") as simulator:
        simulator.vim = simulator.get("/admin/v1/vim_accounts")[0]["_id"]
        yield simulator


@pytest.fixture
def actions(plan, osm, repo, tmp_path):
    def run(*flags):
        result = plan(repo, "--connection", connection_to(osm, tmp_path), *flags)
        found = {e["id"]: e["action"] for e in result["packages"] + result["leftovers"]}
        found |= {e["spec"]["nsName"]: e["action"] for e in result["services"]}
        in_use = {package["id"] for package in result["packages"] if package["inUse"]}
        return {id: action for id, action in found.items() if action != "none"}, in_use

    return run


def test_the_plan_says_what_apply_then_does(apply, actions, osm, repo):
    owner = ("--owner", "ci")
    put(repo, {FILE: OPS})
    assert actions(*owner) == (dict.fromkeys([*EXAMPLE_IDS, "edge"], "create"), set())
    output = apply(*owner).stdout
    assert "\x1b" not in output
    assert output.splitlines()[-1] == "instance edge: the instance is READY"
    assert actions(*owner) == ({}, {"edge_ns", "cache_knf", "gateway_vnf"})

    edit(repo / FILE, "    architecture: replication\n", "")
    assert actions(*owner)[0] == {"edge": "upgrade"}
    apply(*owner)
    assert calls(osm) == [("POST", 202)]
    assert release(osm, "edge")["values"] == {"replica": {"replicaCount": 1}}

    (repo / FILE).unlink()
    for path in "slices", "services/edge_ns", "functions/cache_knf":
        shutil.rmtree(repo / "osm-pkgs" / path)
    gone = {"edge", "edge_nst", "edge_ns", "cache_knf"}
    assert actions(*owner)[0] == dict.fromkeys(gone, "delete")
    assert "--prune needs an --owner" in apply("--prune", status=2).stderr
    put(repo, {"broken.osmops.yaml": "["})
    assert "nothing is pruned" in apply(*owner, "--prune", status=1).stderr
    assert calls(osm) == []
    (repo / "broken.osmops.yaml").unlink()
    apply(*owner, "--prune")
    assert (ids_in(osm), osm.instances()) == (EXAMPLE_IDS - gone, [])


def test_an_ops_file_that_is_not_read_as_meant_does_not_lose_its_instance(apply, osm, repo):
    def refuses(words):
        assert words in apply("--owner=ci", "--prune", status=1).stderr
        assert (calls(osm), instance_names(osm)) == ([], ["edge"])

    put(repo, {FILE: OPS.replace("name: edge", "name: ${SITE}")})
    apply("--owner=ci", "--var=SITE=edge")
    refuses("the name ${SITE} needs a variable")

    (repo / FILE).unlink()
    (repo / "instances").symlink_to("moved/instances")
    refuses("nothing is pruned: instances is a dangling link")

    (repo / "instances").unlink()
    put((repo / EDGE_NSD).parent, {f"tmp/{FILE}": OPS.replace("NsInstance", "NsInstnce")})
    refuses("kind must be NsInstance")


def test_pruning_spares_what_is_needed_and_takes_nested_services_in_order(apply, osm, repo):
    nested = {"a": nested_nsd("a", "z"), "z": nested_nsd("z", "b"), "b": nested_nsd("b")}
    put(repo / "osm-pkgs/nested", {f"{id}/nsd.yaml": text for id, text in nested.items()})
    apply("--owner=ci")
    shutil.rmtree(repo / "osm-pkgs/nested")
    shutil.rmtree((repo / CACHE_VNFD).parent)
    done = apply("--owner=ci", "--prune", status=1)
    assert [line[-1] for line in done.stdout.splitlines() if "deleted" in line] == ["a", "z", "b"]
    assert "vnfd cache_knf: edge_ns needs it" in done.stderr
    assert calls(osm) == [("DELETE", 204)] * 3


def test_a_long_secret_is_masked_in_a_refusal_that_is_cut(apply, osm, repo, tmp_path):
    source = "valuesFrom: [{secretKeyRef: {name: db, key: pw}, targetPath: auth.token}]\n"
    token = "marked-" * 200
    put(repo, {FILE: OPS + source})
    put(tmp_path, {"secrets/db/pw": token})
    refusal = {"detail": f"Format error at '{token}': too long"}
    osm.fault("POST", "ns_instances$", status=422, body=refusal)
    done = apply("--secrets", tmp_path / "secrets", status=1)
    assert "Format error at '***…" in done.stderr
    assert "marked" not in done.stdout + done.stderr


def test_failures_end_the_run_and_the_next_one_tries_again(apply, osm, repo, tmp_path):
    source = "valuesFrom: [{secretKeyRef: {name: db, key: pw}, targetPath: auth.password}]\n"
    put(repo, {FILE: OPS + source})
    put(tmp_path, {"secrets/db/pw": "marked-7f3c\n"})
    secrets = ("--secrets", tmp_path / "secrets")
    assert "give --secrets for the key pw of Secret db" in apply(status=1).stderr

    osm.fault("POST", "/instantiate", drop="after")
    osm.fail_next("marked-7f3c is weak")
    done = apply(*secrets, status=1)
    (broken,) = osm.instances()
    assert "*** is weak" in done.stderr and f"--recreate {broken['_id']}" in done.stderr
    assert "marked" not in done.stdout + done.stderr
    apply(*secrets, "--recreate", broken["_id"])
    assert release(osm, "edge")["values"]["auth"] == {"password": "marked-7f3c"}

    edit(repo / FILE, "20.6.2", "21.0.0")
    osm.fail_next("spec.clusterIP: field is immutable")
    assert "field is immutable" in apply(*secrets, status=1).stderr
    assert calls(osm) == [("POST", 202)]
    osm.hold_next()
    assert "stopped waiting" in apply(*secrets, "--timeout=2s", status=1).stderr
    osm.resume()
    apply(*secrets)
    assert (instance_names(osm), release(osm, "edge")["version"]) == (["edge"], "21.0.0")


def test_an_adopted_instance_keeps_what_is_not_given(apply, osm, repo):
    upload_example(osm)
    create_instance(osm, "edge", "edge_ns", osm.vim, "cache", "redis", {"replica": {"own": 1}})
    put(repo, {FILE: OPS})
    assert "cache/redis: replica.own" in apply().stderr
    assert release(osm, "edge")["values"]["replica"] == {"own": 1, "replicaCount": 1}


def test_a_new_instance_waits_for_a_refused_update(apply, osm, repo):
    apply()
    create_instance(osm, "other", "edge_ns", osm.vim)
    edit(repo / EDGE_NSD, "A gateway", "One gateway")
    put(repo, {FILE: OPS})
    assert "instance edge: waiting for the nsd edge_ns" in apply(status=1).stderr
    assert instance_names(osm) == ["other"]


def test_published_packages_are_adopted_without_an_upload(apply, plan, osm, shared_data, tmp_path):
    real = tmp_path / "real"
    copy_real_tree(shared_data, real)
    for package in plan(real)["packages"]:
        osm.upload(package["kind"], archive_of(real / package["dir"])).ok()
    apply(source=real)
    assert len(calls(osm)) == 23
    assert {p["_admin"]["revision"] for k in ("vnfd", "nsd", "nst") for p in osm.packages(k)} == {1}
    apply(source=real)
    assert calls(osm) == []


def apply_on_a_terminal(osm, repo, tmp_path, on_output=lambda output: None):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [*sanitizers.launcher(), sanitizers.binary("address"), "osm", "apply", repo]
    command += ["--connection", connection_to(osm, tmp_path)]
    environment = {**sanitizers.environment(tmp_path), "TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, env=environment) as process:
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                output += chunk
                on_output(output)
    assert process.returncode == 0
    return output


def test_a_terminal_gets_one_live_line(osm, repo, tmp_path):
    put(repo, {FILE: OPS})
    output = apply_on_a_terminal(osm, repo, tmp_path)
    assert "%  uploading cache_knf" in output.decode()
    lasting = [line.rpartition("\r\x1b[K")[2] for line in output.decode().split("\r\n")]
    assert lasting[5:] == [
        "5 uploaded, 0 unchanged, 0 failed",
        "instance edge: the instance is READY",
        "",
    ]


def test_an_upgrade_has_no_stages_and_so_shows_no_percentage(apply, osm, repo, tmp_path):
    put(repo, {FILE: OPS})
    apply()
    edit(repo / FILE, "replicaCount: 1", "replicaCount: 2")
    osm.hold_next("action")

    def resume_once_shown(output):
        if b"upgrade of redis" in output:
            osm.resume()

    lines = apply_on_a_terminal(osm, repo, tmp_path, resume_once_shown).decode().split("\r\x1b[K")
    running = [line for line in lines if "upgrade of redis" in line]
    assert running
    assert [line for line in running if "%" in line] == []


def test_release_8_runs_and_upgrades_an_instance_of_the_old_form(apply, tmp_path):
    vnfd = {"id": "k", "name": "k", "kdu": [{"name": "redis", "helm-chart": "old/redis:1"}]}
    member = {"member-vnf-index": 1, "vnfd-id-ref": "k"}
    nsd = {"id": "edge_ns", "name": "edge_ns", "constituent-vnfd": [member]}
    files = {
        "osm-pkgs/k/vnfd.yaml": json.dumps({"vnfd-catalog": {"vnfd": [vnfd]}}),
        "osm-pkgs/n/nsd.yaml": json.dumps({"nsd-catalog": {"nsd": [nsd]}}),
        FILE: OPS.replace("vnfName: cache", "vnfName: 1"),
    }
    old = tmp_path / "old"
    put(old, files)
    with Simulator("--release", 8, "--stage-time", 0.03, "--vim", "lab") as legacy:
        apply(source=old, to=legacy)
        apply(source=old, to=legacy)
        assert calls(legacy) == []
        edit(old / FILE, "Count: 1", "Count: 2")
        apply(source=old, to=legacy)
        assert release(legacy, "edge")["values"]["replica"] == {"replicaCount": 2}
