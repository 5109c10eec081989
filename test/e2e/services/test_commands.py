"""The commands for people at a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
import yaml
from shop import BINDING, INSTANCE, binding, instance, workload

from harness import sanitizers

pytestmark = pytest.mark.node

HOSTILE = "40%: \x1b]0;owned\x07\x9b2J<b>né</b>"


@pytest.fixture
def cli(lastop, shop):
    def run(*words, status=0, **options):
        done = lastop(*words, env={"KUBECONFIG": str(shop.kubectl.kubeconfig)}, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert not {"\x1b", "\x07", "\x9b"} & set(done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    return run


@contextlib.contextmanager
def started(shop, tmp_path, *words, terminal=False, **env):
    """Yields a function that gives all that the command has printed so far."""
    ours, theirs = pty.openpty() if terminal else os.pipe()
    if terminal:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 90, 0, 0))
    os.set_blocking(ours, False)
    command = [*sanitizers.launcher(), sanitizers.binary("address"), *words]
    env |= {**sanitizers.environment(tmp_path), "KUBECONFIG": str(shop.kubectl.kubeconfig)}
    process = subprocess.Popen(command, env=env, stdout=theirs)
    printed = bytearray()

    def output():
        with contextlib.suppress(BlockingIOError):
            while True:
                printed.extend(os.read(ours, 65536))
        return printed.decode(errors="replace")

    try:
        yield output
    finally:
        process.terminate()
        output()
        assert process.wait(60) == 0
        os.close(ours)
        os.close(theirs)


def test_the_marketplace_lists_offerings_plans_and_parameters(cli, shop):
    shop.kubectl.wait_ready("servicebundle", "scripted")
    rows = [line.split() for line in cli("marketplace").splitlines()]
    assert ["scripted", "small,", "large,", "sealed", "yes", "scripted"] in rows
    page = [line.split() for line in cli("marketplace", "scripted").splitlines()]
    assert ["size", "integer", "1"] in page
    assert "lastop marketplace" in cli("marketplace", "absent", status=1)


def test_from_provision_to_deprovision(cli, shop, cluster):
    steps = "on_provision=say('50%: half way'); annotate(apb_final_operation='all done')"
    order = ("provision", "db", "--offering=scripted", "--plan=small", "-p", steps, "-psize=3")
    lines = cli(*order, "-f-", "--wait", input="password: 12.50\n").splitlines()
    assert (lines[0], lines[-1]) == ("serviceinstance/db created", "serviceinstance/db is ready")
    assert lines.index("  50%: half way") < lines.index("  all done")

    stored = shop.kubectl.get(INSTANCE, "db")
    given = shop.runs(stored)[0]["vars"]
    assert (given["size"], given["password"]) == (3, "12.50")
    assert "password" not in stored["spec"]["parameters"]
    secret = shop.kubectl.get("secret", stored["spec"]["parametersFrom"][0]["secretKeyRef"]["name"])
    assert secret["metadata"]["ownerReferences"][0]["uid"] == stored["metadata"]["uid"]

    app = workload("web", cluster.load_image("scripted"))
    app["spec"]["replicas"] = 0
    shop.apply(app)
    said = cli("bind", "db", "--app=deploy/web", "--wait")
    assert said.endswith("db-web is ready\nsecret/db-web has its credentials\n")
    assert json.loads(cli("bind", "db", "-w", "-ojson"))["status"]["bound"]

    page = [line.split() for line in cli("service", "db").splitlines()]
    assert ["ID:", stored["status"]["id"]] in page
    assert ["Message:", "all", "done"] in page
    assert ["web", "db-web", "Ready"] in [words[:3] for words in page]

    assert "--name or --app" in cli("unbind", "db", status=1)
    cli("unbind", "db", "--app=web", "--wait")
    assert not shop.kubectl.get(BINDING, "db-web")
    assert cli("unbind", "db") == "servicebinding/db is being deleted\n"
    assert cli("deprovision", "db", "--wait").endswith("serviceinstance/db is gone\n")


def test_deprovision_names_the_unbinds_that_it_waits_for(cli, shop):
    shop.apply([instance("bound"), binding("one", "bound"), binding("two", "bound")])
    for name in ("one", "two"):
        shop.ready(name, BINDING)
    said = cli("deprovision", "bound", "--wait", "--timeout=1s", status=1)
    advice = re.findall(r"(?m)^deprovision waits until you run: lastop (.+)", said)
    assert len(advice) == 2
    for command in advice:
        cli(*command.split())
    shop.gone("bound")


def test_a_mistake_is_named_and_leaves_nothing(cli, shop):
    order = ("provision", "Bad_Name", "--offering=scripted")
    assert "small, large, sealed" in cli(*order, status=1)
    assert "pasword is not declared" in cli(*order, "--plan=small", "-ppasword=x", status=1)
    assert "size is not a valid integer" in cli(*order, "--plan=small", "-psize=big", status=1)
    before = shop.kubectl.list("secrets")
    cli("provision", "taken", "--offering=scripted", "--plan=small")
    again = ("provision", "taken", "--offering=scripted", "--plan=small", "-ppassword=hunter2")
    assert "already exists" in cli(*again, status=1)
    assert len(shop.kubectl.list("secrets")) <= len(before)

    shop.change("taken", deletionProtection=True)
    assert "deletionProtection" in cli("deprovision", "taken", status=1)
    assert "deletionTimestamp" not in shop.kubectl.get(INSTANCE, "taken")["metadata"]


def test_a_failure_fails_the_wait_and_keeps_its_log(cli):
    script = "on_provision=print('disk \\x1b[31mfull'); fail('no room')"
    order = ("provision", "broken", "--offering=scripted", "--plan=small", "-p", script, "--wait")
    assert "no room" in cli(*order, status=1)
    assert cli("logs", "broken") == "disk �[31mfull\n"


def test_watch_and_logs_are_live_and_tidy(cli, shop, tmp_path, eventually):
    script = f"print({HOSTILE!r}); say({HOSTILE!r}); gate(); print('bye')"
    with (
        started(shop, tmp_path, "watch", "slow") as lines,
        started(shop, tmp_path, "watch", terminal=True) as board,
        started(shop, tmp_path, "watch", "-A", terminal=True, NO_COLOR="1") as plain,
    ):
        shop.apply(instance("slow", on_provision=script))
        eventually(lambda: "/slow InProgress: 40%: �]0;owned���2J<b>né</b>" in lines())
        eventually(lambda: "████░░░░░░  40%" in board() and "████░░░░░░  40%" in plain())
        assert "\x1b[36mInProgress" in board()
        assert "\x1b[36m" not in plain()
        assert "\x1b]" not in board()
        assert max(map(len, plain().split("\x1b[J")[-1].splitlines())) <= 90

        assert eventually(lambda: cli("logs", "slow")) == "40%: �]0;owned���2J<b>né</b>\n"
        shop.open_gate(shop.kubectl.get(INSTANCE, "slow"))
        eventually(lambda: "serviceinstance/slow Ready" in lines())
        assert "broken" not in lines()


def test_output_and_namespaces_work_as_in_kubectl(cli, shop):
    values = ["no", "1.10", "", "2020-01-01", "1:30", "a: b", "é\n\x1b\x9b", "~", None, 1.5, [], {}]
    other = shop.brokered
    other.apply(instance("odd", {"offering": "absent"}, values=values))
    expected = other.saying("odd", "absent")

    assert yaml.safe_load(cli("-n", other.namespace, "service", "odd", "-oyaml")) == expected
    assert json.loads(cli("service", "-n", other.namespace, "-o", "json"))["items"] == [expected]
    assert f"{other.namespace}/odd" in cli("service", "-A")
    assert "not found" in cli("service", "odd", status=1)
    assert 'no context named "x"' in cli("service", "--context=x", status=1)
    assert cli("__complete", "logs", "-n", other.namespace, "o") == "odd\n:4\n"


def test_a_tenant_sees_steps_but_not_the_running_log(cli, shop, tmp_path, eventually):
    shop.kubectl("create", "rolebinding", "tenant", "--clusterrole=edit", "--user=tenant")
    config = yaml.safe_load(shop.kubectl.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = "tenant"
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    tenant = f"--kubeconfig={tmp_path / 'config'}"

    shop.apply(instance("held", on_provision="say('working'); gate()"))
    shop.saying("held", "working")
    assert "working" in cli("service", "held", tenant)
    assert "right to read pod logs" in cli("logs", "held", tenant, status=1)
    with started(shop, tmp_path, "watch", tenant) as lines:
        eventually(lambda: "serviceinstance/held InProgress: working" in lines())
