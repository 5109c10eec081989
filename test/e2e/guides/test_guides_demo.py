"""hack/demo, from a fresh copy of the checkout with an empty cache, as a user who cannot sudo."""

import contextlib
import ctypes
import http.client
import json
import os
import re
import shlex
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from guide_kit import reaches

from e2e.services.shop import resource
from harness.checkout import ROOT, hack, need_packages
from harness.kubectl import Kubectl
from harness.recorder import recorded, write_recorder
from harness.waiting import eventually

pytestmark = pytest.mark.root

PR_SET_CHILD_SUBREAPER = 36
NOBODY = 65534
LISTENING = "0A"
LOOPBACK = "0100007F"
# What leads this machine's package clients to their registries.
SETTINGS = r"(?i)(pip|conda|mamba|ssl_cert)_.*|.*_(proxy|ca_bundle)|lastop_.*_mirror"


class Newcomer:
    """A user with a checkout in their home. Whatever they start descends from this process."""

    def __init__(self, home):
        self.home, self.checkout = home, home / "lastop"
        self.state = home / ".cache/lastop/demos/lastop"
        ignored = shutil.ignore_patterns(".git", ".*_cache", "__pycache__", "build-*")
        shutil.copytree(ROOT, self.checkout, symlinks=True, ignore=ignored)
        shutil.rmtree(self.checkout / "build", ignore_errors=True)
        self.recorder = write_recorder(self.checkout / "examples/bundles/recorder")

        self.env = {name: v for name, v in os.environ.items() if re.fullmatch(SETTINGS, name)}
        self.env |= {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        # Optimising would double the time that the build takes, and an empty ccache adds to it.
        self.env |= {"CFLAGS": "-O0", "CCACHE_DISABLE": "1"}
        self.launcher = ["env", "--default-signal=INT", "setpriv", "--no-new-privs"]
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
            self.launcher += [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        self._older = descendants(os.getpid())

    def start(self, *arguments):
        return subprocess.Popen(
            [*self.launcher, "hack/demo", *arguments],
            cwd=self.checkout,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def processes(self):
        """Their command lines, by id."""
        found = descendants(os.getpid())
        return {pid: command for pid, command in found.items() if pid not in self._older}

    def listeners(self):
        """The addresses as /proc/net gives them, each with its process's command line."""
        owners = {}
        for pid, command in self.processes().items():
            for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
                with contextlib.suppress(OSError):
                    owners[os.readlink(descriptor)] = command
        tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
        rows = [line.split() for table in tables for line in table]
        sockets = {row[1]: f"socket:[{row[9]}]" for row in rows if row[3] == LISTENING}
        return {address: owners[name] for address, name in sockets.items() if name in owners}


def descendants(ancestor):
    children = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (process / "stat").read_text().rpartition(")")[2].split()[:2]
            command = (process / "cmdline").read_text(errors="replace").replace("\0", " ")
            if state != "Z":
                children.setdefault(int(parent), {})[int(process.name)] = command
    found, parents = {}, [ancestor]
    while parents:
        level = children.get(parents.pop(), {})
        found |= level
        parents += level
    return found


@pytest.fixture
def recovered():
    """In place of the one that would start the session's cluster."""


@pytest.fixture
def newcomer():
    need_packages(*hack("build", "--list-packages").split(), "curl", "git", "python3-venv")
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    # Not in pytest's directory, which other users cannot enter.
    with tempfile.TemporaryDirectory(prefix="lastop-newcomer-") as home:
        newcomer = Newcomer(Path(home))
        yield newcomer
        for log in newcomer.state.glob("logs/*"):
            print(f"{log.name}:\n{log.read_text(errors='replace')[-3000:]}")
        newcomer.start("down").communicate()
    prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def ask(port, method, path, body=None, headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request(method, path, body, headers or {})
        reply = client.getresponse()
        return reply.status, reply.read()


def interrupt_midway(newcomer):
    """At this step the cluster and all the daemons have been started."""
    with newcomer.start() as demo:
        output = ""
        while "OSM: " not in output:
            line = demo.stdout.readline()
            assert line, output
            output += line
        os.killpg(demo.pid, signal.SIGINT)
        demo.communicate()
    assert demo.returncode != 0
    assert newcomer.processes() == {}
    assert not newcomer.state.exists()


def check_that_others_are_kept_out(newcomer):
    listeners = newcomer.listeners()
    assert {address.partition(":")[0] for address in listeners} == {LOOPBACK}, listeners
    assert stat.S_IMODE(newcomer.state.stat().st_mode) == 0o700

    def port_of(program):
        (address,) = (address for address, command in listeners.items() if program in command)
        return int(address.partition(":")[2], 16)

    assert ask(port_of("git_server"), "GET", "/osm-repo/info/refs")[0] == 401
    assert ask(port_of("osm-sim"), "POST", "/sim/token")[0] == 401
    login = json.dumps({"username": "admin", "password": "admin"})
    as_json = {"Content-Type": "application/json"}
    assert ask(port_of("osm-sim"), "POST", "/osm/admin/v1/tokens", login, as_json)[0] == 401
    passwords = [path.read_text().strip() for path in newcomer.state.glob("*-password")]
    assert len(passwords) == 3
    assert not any(word in line for word in passwords for line in newcomer.processes().values())


def check_a_later_order(newcomer, tmp_path):
    """Its playbooks also show that hack/bundle-test gives them what the operator does."""
    state = newcomer.state
    kubectl = Kubectl(state / "bin/kubectl", state / "kubeconfig", tmp_path / "kubectl-cache")
    order = {"offering": "recorder-apb", "plan": "second", "parameters": {"p_given": 2.5}}
    kubectl.apply(resource("ServiceInstance", "later", order))
    reaches(kubectl, "serviceinstance", "later")
    kubectl.patch("serviceinstance", "later", {"spec": {"parameters": {"p_given": 3.5}}})
    reaches(kubectl, "serviceinstance", "later", observedGeneration=2)
    kubectl.apply(resource("ServiceBinding", "later", {"instanceRef": {"name": "later"}}))
    reaches(kubectl, "servicebinding", "later")
    for kind in ("servicebinding", "serviceinstance"):
        kubectl.delete(kind, "later", wait=False)
        eventually(lambda kind=kind: not kubectl.get(kind, "later"), 300, f"the {kind} to go")

    local = write_recorder(tmp_path / "recorder")
    parameters = ("--param=p_given=2.5", "--update-param=p_given=3.5")
    hack("bundle-test", local, "--plan=second", *parameters, "--namespace=demo")
    given = recorded(newcomer.recorder)
    assert recorded(local) == given
    assert given["unbind"]["variables"]["_apb_bind_creds"] == {"secret": "of-bind", "port": 5432}
    assert given["update"]["variables"]["p_given"] == 3.5
    saved = {"last": "bind", "provision": "1", "update": "1", "bind": "1"}
    assert given["deprovision"]["state"] == saved


@pytest.mark.page("docs/demo.md")
def check_the_things_to_try(guide, newcomer):
    """In the shell that has read the demo's file. test_guides.py goes by the mark."""
    guide.page = "docs/demo.md"
    guide.own = {
        name: f"{shlex.join(newcomer.launcher)} {name}" for name in ("kubectl ", "lastop ")
    }
    assert "secret/ca has its credentials" in guide.run("lastop provision", "lastop bind")
    assert "BEGIN CERTIFICATE" in guide.run("get secret")
    assert "is gone" in guide.run("lastop unbind", "lastop deprovision")
    assert "condition met" in guide.run("kubectl apply", "kubectl wait")

    plugin = [*newcomer.launcher, "kubectl", "lastop", "marketplace"]
    assert "certificates-apb" in subprocess.check_output(plugin, env=guide.env, text=True)


@pytest.mark.timeout(2400)
@pytest.mark.page("README.md")
def test_the_demo(guide, newcomer, tmp_path):
    interrupt_midway(newcomer)

    guide.env = newcomer.env | {"PWD": str(newcomer.checkout)}
    guide.own = {"hack/demo": f"{shlex.join(newcomer.launcher)} hack/demo"}
    output = guide.run("hack/demo")
    assert "OSM is a simulator" in output
    assert "runs as a local process" in output

    for_a_shell = re.search(r"source \S+", output)[0]
    guide.own = {"kubectl": f"{for_a_shell} && {shlex.join(newcomer.launcher)} kubectl"}
    table = guide.run("get lastop")
    heading, *rows = guide.shown("get lastop").splitlines()
    assert re.search(" +".join(heading.split()), table), table
    assert len(rows) == 3
    for row in rows:
        assert re.search(rf"(?m)^{row.split()[0]} +True +Succeeded +100 ", table), table

    console = urlsplit(re.search(r"The console: +(\S+)", output)[1])
    assert b"<title>lastop" in ask(console.port, "GET", "/")[1]
    check_that_others_are_kept_out(newcomer)
    check_a_later_order(newcomer, tmp_path)
    check_the_things_to_try(guide, newcomer)

    with newcomer.start("down") as down:
        said, _ = down.communicate()
    assert (down.returncode, said) == (0, "")
    assert newcomer.processes() == {}
    assert not newcomer.state.exists()
    assert not list(newcomer.home.glob(".cache/lastop/clusters/*"))
    assert not (newcomer.home / ".kube").exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", console.port))
