"""The throwaway cluster of hack/cluster, with lastop's manifests in it."""

import contextlib
import fcntl
import functools
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import yaml

from harness.api import Api
from harness.checkout import ROOT, ScriptError, hack
from harness.kubectl import Kubectl, Object
from harness.waiting import eventually

OPERATOR_NAMESPACE = "lastop-system"
_IMAGE_DIRECTORIES = [
    dockerfile.parent.name
    for parent in ("contrib/bundles", "test/images")
    for dockerfile in (ROOT / parent).glob("*/Dockerfile")
]
IMAGES = {"lastop": "localhost/lastop:dev"} | {
    name: f"localhost/lastop-{name}:dev"
    for name in ("bundle-base", "sample-bundle", *_IMAGE_DIRECTORIES)
}


class Cluster:
    def __init__(self, name: str) -> None:
        """Raises ScriptError unless the cluster is up."""
        self.name = name
        self.kubeconfig = Path(self.hack("kubeconfig"))
        state = self.kubeconfig.parent
        self.kubectl = Kubectl(state / "bin/kubectl", self.kubeconfig, state / "kubectl-cache")
        self.api = Api(self.kubeconfig)
        self.has_node = (state / "driver").read_text().strip() != "control-plane"
        self.custom_kinds: list[str] = []
        self._loaded: set[str] = set()
        self._restarted = False

    def hack(self, *args: object) -> str:
        """Runs hack/cluster on this cluster."""
        return hack("cluster", *args, env={"LASTOP_CLUSTER": self.name})

    def load_image(self, name: str) -> str:
        """Builds and loads one of IMAGES, once per session. Returns the name for a pod spec."""
        image = IMAGES[name]
        if not self.has_node:
            raise ScriptError(f"the cluster {self.name} has no node; mark the test `node`")
        if name not in self._loaded:
            hack("image", name)
            self.hack("load", image)
            self._loaded.add(name)
        return image

    def restart_apiserver(self, down: float = 0) -> None:
        """Kills kube-apiserver, keeps it down for `down` seconds, and waits until it is ready."""
        self._restarted = True
        self.hack("restart-apiserver", down)

    def recover(self) -> None:
        """After a restart, Kubernetes' own controllers may back off for more than a minute."""
        if not self._restarted:
            return
        self._restarted = False
        name = f"recovery-{secrets.token_hex(4)}"
        self.kubectl("create", "namespace", name)
        for kind, made in (("serviceaccount", "default"), ("configmap", "kube-root-ca.crt")):
            eventually(functools.partial(self.kubectl.get, kind, made, name), 240, made)
        self.kubectl.delete("namespace", name, wait=False)

    def install(self) -> None:
        """Applies manifests/ with no replicas, since tests run operators of their own."""
        objects = list(
            yaml.load_all(self.kubectl("kustomize", ROOT / "manifests"), yaml.CSafeLoader)
        )
        for item in objects:
            if item["kind"] == "Deployment":
                item["spec"]["replicas"] = 0
            elif item["kind"] == "CustomResourceDefinition":
                self.custom_kinds.append(item["metadata"]["name"])
        self.kubectl.apply(objects)
        # A new CRD has no conditions yet, which `kubectl wait` takes for an error.
        eventually(lambda: self.kubectl("wait", "--for=condition=Established", "crd", "--all"))
        eventually(
            lambda: not self.kubectl.list("pods", namespace=OPERATOR_NAMESPACE),
            what="the deployed operator to stop",
        )

    def new_namespace(self) -> str:
        name = f"test-{secrets.token_hex(4)}"
        self.api.create("Namespace", "", name)
        # Pods are refused until the controller manager has made this.
        eventually(lambda: self.api.get("ServiceAccount", name, "default"))
        return name

    @functools.cached_property
    def operator_token(self) -> str:
        command = ("create", "token", "lastop", "--duration=24h")
        return self.kubectl(*command, namespace=OPERATOR_NAMESPACE).strip()

    def write_kubeconfig(
        self, path: Path, *, user: Object | None = None, namespace: str | None = None
    ) -> Path:
        """Writes the admin's kubeconfig, with other credentials or a default namespace."""
        config = yaml.safe_load(self.kubeconfig.read_text())
        if user is not None:
            config["users"][0]["user"] = user
        if namespace:
            config["contexts"][0]["context"]["namespace"] = namespace
        path.write_text(yaml.safe_dump(config))
        return path


@contextlib.contextmanager
def running(name: str, node: bool = True) -> Iterator[Cluster]:
    """Uses the cluster `name` if it is up. Otherwise starts it, and removes it afterwards."""
    with contextlib.ExitStack() as stack:
        try:
            cluster = Cluster(name)
        except ScriptError:
            env = {"LASTOP_CLUSTER": name}
            if not node:
                env["LASTOP_CLUSTER_DRIVER"] = "control-plane"
            stack.callback(hack, "cluster", "down", env=env)
            hack("cluster", "up", env=env)
            cluster = Cluster(name)
        # Two sessions' operators would reconcile each other's resources, so they take turns.
        lock = os.open(cluster.kubeconfig.parent, os.O_RDONLY)
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield cluster
