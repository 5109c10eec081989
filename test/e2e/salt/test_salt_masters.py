"""SaltMaster: the login, the event stream, and what it says the master lacks."""

import re
from pathlib import Path

import pytest

from harness.operator import free_port
from harness.salt import running_locally
from harness.salt_stage import PATIENCE, Stage, step, walk


def lacks(status):
    return [item["name"] for item in status.get("missing", [])]


@pytest.fixture
def status_once(kubectl, eventually):
    def wait(name, **wanted):
        def look():
            status = kubectl.get("saltmaster", name)["status"]
            assert wanted.items() <= {**status, **status.get("conditions", [{}])[0]}.items(), status
            return status

        return eventually(look, PATIENCE, name)

    return wait


def test_it_reports_each_login_and_what_is_wrong_with_it(
    operator, stage, kubectl, status_once, eventually
):
    salt = stage.salt
    process = operator("--log-level", "debug")
    stage.connect("narrow", "deaf", "reader", "nobody")
    kubectl.apply(salt.manifests("edited", password=f"\ufeff{salt.password}\r\n"))
    kubectl.apply(salt.manifests("wrong", password="not-the-password"))
    kubectl.apply(salt.manifests("blank", username=""))
    kubectl.apply(salt.manifests("untrusted", **{"ca.crt": ""}))
    kubectl.apply(salt.manifests("closed", f"https://127.0.0.1:{free_port()}"))

    status = status_once("narrow", eventStream="Connected", status="True")
    assert re.fullmatch(r"3008\.\d+", status["version"])
    assert status["claimStore"] and not lacks(status)
    deaf = {"eventStream": "Disconnected", "status": "True"}
    eventually(lambda: lacks(status_once("deaf", **deaf)) == ["the right @events"])
    status_once("edited", status="True")
    for name, reason, text in [
        ("nobody", "LoginRefused", ""),
        ("reader", "RunnerNeeded", "the right to lastop.*"),
        ("wrong", "LoginRefused", "refused the username or password"),
        ("blank", "SecretUnusable", "Secret blank: it has no key username"),
        ("untrusted", "Unreachable", "certificate"),
        ("closed", "Unreachable", "cannot reach 127.0.0.1"),
    ]:
        assert text in status_once(name, reason=reason)["conditions"][0]["message"]

    polled = stage.start("polled", "deaf", step("it", "orch.nop"))
    denied = stage.start("denied", "reader", step("it", "orch.nop"), cleanup=[walk("cleanup")])
    waiting = stage.start("waiting", "wrong", step("it", "orch.nop"))
    denied.says("SaltMaster reader is not ready")
    denied.patch(cancel=True)
    assert "runnerJobs" not in denied.ends("Cancelled")
    waiting.says("SaltMaster wrong is not ready")
    kubectl.apply(salt.manifests("wrong"))
    kubectl("annotate", "saltmaster/wrong", "lastop.dev/reconcile-at=now")
    kubectl.patch("saltmaster", "untrusted", {"spec": {"insecureSkipTLSVerify": True}})
    status_once("untrusted", status="True")
    waiting.ends("Succeeded")
    polled.ends("Succeeded")
    assert salt.password not in process.logs() + kubectl("get", "saltmasters,events", "-o", "yaml")


@pytest.fixture
def default_salt(salt_directory):
    settings = {"local": True, "state_events": False, "token_expire": 6}
    with running_locally(salt_directory(), minions=(), master_config=settings) as salt:
        yield salt


def test_a_default_master_with_short_lived_tokens(
    default_salt, operator, kubectl, relay, status_once, eventually
):
    salt = default_salt
    salt.install_runners(False)
    between, stage = relay(salt), Stage(salt, kubectl)
    operator(sanitizer="thread")
    stage.connect("lastop", url=between.url)
    run = stage.start("plain", "lastop", step("it", "orch.change"))
    assert "runnerJobs" not in run.says("salt-run saltutil.sync_runners")
    assert "claimStore" not in status_once("lastop", reason="RunnerNeeded")

    salt.master("salt-run", "saltutil.sync_runners")
    kubectl("annotate", "saltmaster/lastop", "lastop.dev/reconcile-at=synced")
    assert "2 states succeeded" in run.ends("Succeeded")["lastOperation"]["description"]
    eventually(lambda: between.calls.count("/events") >= 3)
    status = status_once("lastop", eventStream="Connected", status="True")
    assert lacks(status) == ["local: False", "state_events: True"]
    assert "state.orchestrate" not in between.calls

    salt.configure(netapi_enable_clients=["runner"])
    salt.master.kill("salt-master")
    salt.master.start("salt-master")
    salt.restart_api()
    status = status_once("lastop", reason="Misconfigured")
    assert "must list runner_async" in status["conditions"][0]["message"]


def test_an_outdated_runner_only_finishes_what_has_begun(
    operator, stage, kubectl, relay, status_once
):
    between = relay(stage.salt)
    operator()
    stage.connect("narrow", url=between.url)
    kubectl("create", "secret", "generic", "more", "--from-literal=pillar=token: s3cr3t")
    source = [{"secretKeyRef": {"name": "more", "key": "pillar"}}]
    plain = stage.start("plain", "narrow", walk("gate"), cleanup=[walk("cleanup")])
    secret = stage.start("secret", "narrow", walk("gate"), walk("next"), pillarFrom=source)
    for run in plain, secret:
        run.reaches("gate")

    first = ("protocol", "version", "store", "settings")
    between.edits["lastop.info"] = lambda info: {key: info[key] for key in first}
    kubectl("annotate", "saltmaster/narrow", "lastop.dev/reconcile-at=outdated")
    status_once("narrow", reason="RunnerNeeded", runnerRevision=1)
    new = stage.start("new", "narrow", step("it", "orch.nop"))
    for run in plain, secret:
        run.open()
    plain.ends("Succeeded")
    assert plain.journal() == ["gate", "passed", "cleanup"]
    assert "runnerJobs" not in new.says("is older than this operator; copy")
    assert len(secret.says("pillarFrom cannot be encrypted")["runnerJobs"]) == 1

    del between.edits["lastop.info"]
    kubectl("annotate", "--overwrite", "saltmaster/narrow", "lastop.dev/reconcile-at=installed")
    for run in new, secret:
        run.ends("Succeeded")


def test_a_stream_that_opens_and_delivers_nothing_is_replaced(operator, stage, relay, status_once):
    between = relay(stage.salt)
    between.stream = "deaf"
    operator(sanitizer="thread")
    stage.connect("narrow", url=between.url)
    stage.start("polled", "narrow", step("it", "orch.nop")).ends("Succeeded")
    status_once("narrow", eventStream="Disconnected")
    between.stream = "open"
    status_once("narrow", eventStream="Connected")
    assert between.calls.count("/events") >= 2


FLOOD = """
import sys, salt.config, salt.utils.event
with salt.utils.event.get_master_event(
    opts := salt.config.master_config(sys.argv[1]), opts["sock_dir"], listen=False
) as bus:
    for n in range(600):
        tag = ["noise/%d", "salt/job/%020d/ret/m1", "salt/run/%020d/ret"][n % 3] % n
        bus.fire_event({"text": "x" * 50000}, tag)
"""


def test_a_flood_of_other_events_costs_no_memory(operator, stage, status_once):
    # With its quarantine, ASan grows by whatever has been freed.
    process = operator(env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
    stage.connect("narrow")
    status_once("narrow", eventStream="Connected")
    run = stage.start("amid", "narrow", walk("it", "gate", "gate-2"))
    run.says("state 1: cmd.run")

    def peak_kib():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    before = peak_kib()
    stage.salt.master("python", "-c", FLOOD, stage.salt.master.root / "etc/salt/master")
    run.open()
    # Only an event can tell this, and it comes behind the 30 MB.
    run.wait(lambda status: "state 1 of 2: gate ended" in str(status))
    grown = peak_kib() - before
    run.open("gate-2")
    assert grown < 9 * 1024
