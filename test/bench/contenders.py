"""Starts lastop and the programs that it is compared with."""

import contextlib
import http.client
import secrets
from pathlib import Path

from bench.control_plane import BROKER_NAMESPACE, ControlPlane
from bench.process import BenchError, Process
from harness.api import Object, path_of
from harness.metrics import Metrics
from harness.operator import free_port

PEERS = Path(__file__).parent / "peers"
CACHES_FULL = "the caches are full"
LEADING = "holding the Lease"


class Lastop(Process):
    """With every controller and listener, and the election unless told otherwise."""

    def __init__(self, plane: ControlPlane, *flags: str, elect: bool = True) -> None:
        listeners = ("metrics", "health-probe", "broker", "console", "webhook")
        self.ports = {listener: free_port() for listener in listeners}
        self.password = secrets.token_hex(16)
        self._elect = elect
        login = plane.home / "login"
        login.mkdir(exist_ok=True)
        (login / "username").write_text("platform")
        (login / "password").write_text(self.password)

        command = ["lastop", "run", f"--kubeconfig={plane.kubeconfig}", *flags]
        command += [f"--{name}-bind-address=127.0.0.1:{port}" for name, port in self.ports.items()]
        command += [f"--broker-namespace={BROKER_NAMESPACE}", f"--broker-credentials={login}"]
        command += ["--leader-elect"] if elect else []
        super().__init__(command, plane.home / "lastop.log", {"TMPDIR": str(plane.home)})

    def settle(self) -> float:
        self.says(LEADING if self._elect else CACHES_FULL)
        return super().settle()

    def metric(self, name: str, /, **labels: str) -> float:
        connection = http.client.HTTPConnection("127.0.0.1", self.ports["metrics"])
        with contextlib.closing(connection):
            connection.request("GET", "/metrics")
            return Metrics(connection.getresponse().read().decode()).total(name, **labels)

    def check_reconciled(self, instances: int) -> None:
        """Falling idle is no proof that the work was done."""
        done = self.metric("controller_runtime_reconcile_total", controller="serviceinstance")
        if done < instances:
            raise BenchError(f"lastop fell idle after {done:.0f} of {instances} instances")


class GoPeer(Process):
    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(["go-peer"], plane.home / "go.log", {"KUBECONFIG": str(plane.kubeconfig)})

    def settle(self) -> float:
        self.says(CACHES_FULL)
        return super().settle()


class KopfPeer(Process):
    # It cannot say when it has listed everything, and is idle while the server makes its one page.
    quiet_seconds = 10

    def __init__(self, plane: ControlPlane) -> None:
        command = ["kopf", "run", "--standalone", "--all-namespaces", "--quiet"]
        env = {"KUBECONFIG": str(plane.kubeconfig)}
        super().__init__([*command, PEERS / "kopf_peer.py"], plane.home / "kopf.log", env)

    def settle(self) -> float:
        self.says("watching")
        return super().settle()


class Relay(Process):
    def __init__(self, plane: ControlPlane, pod: Object, instance: Object) -> None:
        watch = f"{path_of('Pod', pod['metadata']['namespace'])}?watch=1"
        of = instance["metadata"]
        status = f"{path_of('ServiceInstance', of['namespace'], of['name'])}/status"
        urls = plane.server + watch, plane.server + status
        command = ["relay", plane.serving.certificate, plane.token, *urls]
        super().__init__(command, plane.home / "relay.log")
