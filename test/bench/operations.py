"""Real operations of a bundle. There is no kubelet, so the benchmark plays each pod's part."""

import datetime
import json
import time
from dataclasses import dataclass

from bench.control_plane import TENANT, ControlPlane
from bench.process import BenchError
from harness.api import Object, path_of
from harness.checkout import ROOT
from harness.waiting import eventually

INSTANCE = "ServiceInstance"
IMAGE = "registry.example.com/bundles/hello@sha256:" + "5e8f3a91" * 8


def offer(plane: ControlPlane) -> None:
    definition = (ROOT / "contrib/bundles/hello/apb.yml").read_text()
    spec = {"image": IMAGE, "definition": definition, "startTimeout": "4h", "timeout": "4h"}
    plane.api.create("ServiceBundle", "", "hello", spec=spec)


def order(plane: ControlPlane, name: str) -> None:
    spec = {"offering": "hello-apb", "parameters": {"message": f"Hello from {name}"}}
    plane.api.create(INSTANCE, TENANT, name, spec=spec)


@dataclass
class Operation:
    plane: ControlPlane
    instance: Object
    pod: Object

    @classmethod
    def of(cls, plane: ControlPlane, name: str) -> "Operation":
        """Waits for the instance's pod. lastop must be running."""

        def started() -> Object | None:
            instance: Object = plane.api.get(INSTANCE, TENANT, name)
            last = instance.get("status", {}).get("lastOperation", {})
            return instance if last.get("reason") == "Starting" else None

        instance = eventually(started, what=f"the pod of {name}")
        id = instance["status"]["lastOperation"]["id"]
        return cls(plane, instance, plane.api.get("Pod", f"lastop-{id}", f"bundle-{id}"))

    @property
    def name(self) -> str:
        return str(self.instance["metadata"]["name"])

    @property
    def pod_path(self) -> str:
        return path_of("Pod", self.pod["metadata"]["namespace"], self.pod["metadata"]["name"])

    def say(self, step: str) -> None:
        self.plane.api.request("PATCH", self.pod_path, _annotation(step))

    def shows(self, field: str, value: str) -> Object:
        def shown() -> Object | None:
            instance: Object = self.plane.api.get(INSTANCE, TENANT, self.name)
            return instance if instance["status"]["lastOperation"][field] == value else None

        return eventually(shown, what=f"{self.name} to show {value!r}")

    def finish(self) -> Object:
        """Returns the finished instance."""
        now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        state = {"terminated": {"exitCode": 0, "finishedAt": now}}
        container = {"name": self.pod["spec"]["containers"][0]["name"], "state": state}
        status = {"phase": "Succeeded", "containerStatuses": [container]}
        self.plane.api.request("PATCH", f"{self.pod_path}/status", {"status": status})
        return self.shows("state", "Succeeded")


def _annotation(step: str) -> Object:
    return {"metadata": {"annotations": {"apb_last_operation": step}}}


class Observer:
    """A watch on the tenant's instances, or on one of them, for the length of a `with` block."""

    def __init__(self, plane: ControlPlane, name: str = "") -> None:
        self._writer, self._reader = plane.api.connect(), plane.api.connect()
        only = f"&fieldSelector=metadata.name%3D{name}" if name else ""
        self._reader.request("GET", f"{path_of(INSTANCE, TENANT)}?watch=1&resourceVersion=0{only}")
        self._events = self._reader.getresponse()

    def __enter__(self) -> "Observer":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()
        self._reader.close()

    def see(self, step: str, times: int = 1) -> None:
        """Reads until that many events have held `step`. It parses none, to cost little."""
        wanted = json.dumps(step).encode()
        while times > 0:
            if not (event := self._events.readline()):
                raise BenchError("the API server ended the benchmark's watch")
            times -= wanted in event

    def time(self, operation: Operation, step: str) -> float:
        """Milliseconds from sending the annotation to seeing it in status."""
        body = json.dumps(_annotation(step)).encode()
        headers = {"Content-Type": "application/merge-patch+json"}
        start = time.perf_counter()
        self._writer.request("PATCH", operation.pod_path, body, headers)
        self.see(step)
        elapsed = time.perf_counter() - start
        self._writer.getresponse().read()
        return 1000 * elapsed
