"""A real etcd and kube-apiserver with lastop's manifests, and nothing else that takes CPU."""

import base64
import contextlib
import http.client
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from bench.process import BenchError, Process
from harness.api import Api, Object, path_of, plural
from harness.certificates import SelfSigned
from harness.checkout import ROOT
from harness.cluster import OPERATOR_NAMESPACE
from harness.kubectl import Kubectl
from harness.operator import free_port
from harness.waiting import eventually

TENANT = "shop"
BROKER_NAMESPACE = "platform"
_ETCD_BATCH = 100
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "users": [f"system:serviceaccount:{OPERATOR_NAMESPACE}:lastop"],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


class ControlPlane:
    """Every contender acts with `token`, that of lastop's ServiceAccount."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._etcd_port, self._port = free_port(), free_port()
        self.server = f"https://127.0.0.1:{self._port}"
        self.serving = SelfSigned(home / "server")
        self._admin = SelfSigned(home / "admin", organization="system:masters")
        self._audit_log = home / "audit.log"

        identity = {
            "client-certificate-data": _base64(self._admin.certificate.read_bytes()),
            "client-key-data": _base64(self._admin.key.read_bytes()),
        }
        admin = self._write_kubeconfig("admin", identity)
        self.api = Api(admin)
        self.kubectl = Kubectl(Path("kubectl"), admin, home / "kubectl-cache")
        self.token = ""
        self.kubeconfig = home / "operator.kubeconfig"

    def _write_kubeconfig(self, name: str, user: Object) -> Path:
        authority = _base64(self.serving.certificate.read_bytes())
        cluster = {"server": self.server, "certificate-authority-data": authority}
        context = {"cluster": "bench", "user": name, "namespace": TENANT}
        config = {
            "current-context": "bench",
            "contexts": [{"name": "bench", "context": context}],
            "clusters": [{"name": "bench", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
        }
        path = self.home / f"{name}.kubeconfig"
        path.write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "Config", **config}))
        return path

    def start_etcd(self) -> Process:
        url, peer_url = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{free_port()}"
        command = ["etcd", f"--data-dir={self.home}/etcd", "--unsafe-no-fsync"]
        command += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
        command += [f"--listen-peer-urls={peer_url}", f"--quota-backend-bytes={8 << 30}"]
        return Process(command, self.home / "etcd.log")

    def start_apiserver(self, audit: bool) -> Process:
        accounts = SelfSigned(self.home / "accounts")
        flags: dict[str, object] = {
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self._port,
            "etcd-servers": f"http://127.0.0.1:{self._etcd_port}",
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/16",
            "authorization-mode": "RBAC",
            "client-ca-file": self._admin.certificate,
            "tls-cert-file": self.serving.certificate,
            "tls-private-key-file": self.serving.key,
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": accounts.certificate,
            "service-account-signing-key-file": accounts.key,
        }
        if audit:
            (self.home / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
            flags["audit-policy-file"] = self.home / "audit.json"
            flags["audit-log-path"] = self._audit_log
        command = ["kube-apiserver", *(f"--{flag}={value}" for flag, value in flags.items())]
        return Process(command, self.home / "kube-apiserver.log")

    def install(self) -> None:
        self.kubectl("apply", "--server-side", "-k", ROOT / "manifests")
        for namespace in TENANT, BROKER_NAMESPACE:
            self.api.create("Namespace", "", namespace)
        # The first list of a kind starts the server's own cache of it.
        eventually(lambda: self.kubectl.run("get", "lastop", "-A").returncode == 0)
        command = ("create", "token", "lastop", "--duration=24h")
        self.token = self.kubectl(*command, namespace=OPERATOR_NAMESPACE).strip()
        self._write_kubeconfig("operator", {"token": self.token})

    def store(self, objects: Iterable[Object]) -> None:
        """Writes to etcd directly, since the API server would take minutes over 50,000."""
        etcd = http.client.HTTPConnection("127.0.0.1", self._etcd_port, timeout=120)
        rest, batch = iter(objects), list[Object]()
        while more := list(itertools.islice(rest, _ETCD_BATCH)):
            batch = more
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": [*map(_put, batch)]}))
            reply = json.load(etcd.getresponse())
            if "error" in reply:
                raise BenchError(f"etcd: {reply['error']}")
        etcd.close()

        # At resourceVersion 0 the server answers from its cache, which has then caught up.
        kind, last = batch[-1]["kind"], batch[-1]["metadata"]
        path = f"{path_of(kind, last['namespace'], last['name'])}?resourceVersion=0"
        eventually(
            lambda: (
                (self.api.request("GET", path) or {"metadata": {}})["metadata"].get("uid")
                == last["uid"]
            ),
            600,
            "the API server's cache",
        )

    def writes(self) -> int:
        """How many writes the operator has asked for, other than to Leases. It needs `audit`."""
        entries = map(json.loads, self._audit_log.read_text().splitlines())
        written = [entry["objectRef"]["resource"] for entry in entries]
        if "leases" not in written:
            raise BenchError("the audit log has missed the operator's writes to its Lease")
        return len(written) - written.count("leases")


def _put(item: Object) -> Object:
    group, metadata = item["apiVersion"].rpartition("/")[0], item["metadata"]
    parts = ("/registry", group, plural(item["kind"]), metadata["namespace"], metadata["name"])
    key, value = "/".join(filter(None, parts)), json.dumps(item, separators=(",", ":"))
    return {"requestPut": {"key": _base64(key.encode()), "value": _base64(value.encode())}}


@contextlib.contextmanager
def control_plane(audit: bool = False) -> Iterator[ControlPlane]:
    with tempfile.TemporaryDirectory(prefix="lastop-bench-") as home:
        plane = ControlPlane(Path(home))
        with plane.start_etcd(), plane.start_apiserver(audit) as server:

            def is_ready() -> bool:
                server.check()
                return plane.kubectl.run("get", "--raw", "/readyz").returncode == 0

            eventually(is_ready, what="kube-apiserver")
            plane.install()
            try:
                yield plane
            finally:
                server.kill()
