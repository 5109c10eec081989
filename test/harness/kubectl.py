"""The real kubectl, with objects as dictionaries. An admin's plain calls take shortcuts."""

import builtins
import dataclasses
import functools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import yaml

from harness import api, shortcuts
from harness.api import Object as Object


class KubectlError(AssertionError):
    """kubectl failed. The message holds the server's words."""


@dataclasses.dataclass(frozen=True)
class Kubectl:
    """Where a method takes no `namespace`, or is given none, the kubeconfig's applies."""

    program: Path
    kubeconfig: Path
    cache: Path
    flags: tuple[str, ...] = ()

    def command(self, *args: object) -> builtins.list[str]:
        """The command line, for a kubectl that stays running, such as port-forward."""
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.cache}", *self.flags]
        return [str(self.program), *own, *map(str, args)]

    def run(
        self, *args: object, input: str = "", namespace: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs kubectl and leaves judging the result to the caller."""
        scope = [f"--namespace={namespace}"] if namespace else []
        return subprocess.run(
            self.command(*scope, *args),
            input=input,
            env={**os.environ, "KUBERC": "off", "GOGC": "off"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def __call__(self, *args: object, input: str = "", namespace: str | None = None) -> str:
        """Returns standard output, or raises KubectlError."""
        __tracebackhide__ = True
        done = self.run(*args, input=input, namespace=namespace)
        if 'have a resource type "lastop' in done.stderr:
            # kubectl looks for a category only in its cache, which may be older than the CRDs.
            shutil.rmtree(self.cache / "discovery", ignore_errors=True)
            done = self.run(*args, input=input, namespace=namespace)
        if done.returncode != 0:
            raise KubectlError(f"kubectl {' '.join(map(str, args))}: {done.stderr.strip()}")
        return done.stdout

    def as_user(self, user: str, *groups: str) -> "Kubectl":
        flags = (f"--as={user}", *(f"--as-group={group}" for group in groups))
        return dataclasses.replace(self, flags=flags)

    def apply(
        self, manifest: Object | builtins.list[Object] | str, namespace: str | None = None
    ) -> Object:
        """Applies objects or YAML text. Returns the stored object, or a List of several."""
        if not isinstance(manifest, str) and (created := self._create(manifest, namespace)):
            return created
        if isinstance(manifest, list):
            manifest = _as_list(manifest)
        text = manifest if isinstance(manifest, str) else json.dumps(manifest)
        return _parse(self("apply", "-f", "-", "-o", "json", input=text, namespace=namespace))

    def _create(
        self, manifest: Object | builtins.list[Object], namespace: str | None
    ) -> Object | None:
        created = []
        for item in manifest if isinstance(manifest, list) else [manifest]:
            direct = self._direct(item["kind"])
            stored = direct and shortcuts.first_apply(direct, item, namespace or direct.namespace)
            if not stored:
                return None
            created.append(_as_printed(stored))
        return created[0] if len(created) == 1 else _as_list(created)

    def _direct(self, kind: str) -> api.Api | None:
        return self._api if api.knows(kind) and not self.flags else None

    @functools.cached_property
    def _api(self) -> api.Api | None:
        user = yaml.safe_load(self.kubeconfig.read_text())["users"][0]["user"]
        is_admin = user.keys() == {"client-certificate-data", "client-key-data"}
        return api.Api(self.kubeconfig) if is_admin else None

    def get(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        if direct := self._direct(kind):
            found = direct.get(kind, namespace or direct.namespace, name)
            return _as_printed(found) if found else None
        text = self("get", kind, name, "--ignore-not-found", "-o", "json", namespace=namespace)
        return _parse(text) if text else None

    def list(
        self, kind: str, *flags: str, namespace: str | None = None, selector: str = ""
    ) -> builtins.list[Object]:
        if not flags and (direct := self._direct(kind)):
            items = direct.items(kind, namespace or direct.namespace, selector)
            return [_as_printed(item) for item in items]
        text = self("get", kind, *flags, "-l", selector, "-o", "json", namespace=namespace)
        return list(_parse(text)["items"])

    def patch(
        self, kind: str, name: str, patch: object, *flags: str, namespace: str | None = None
    ) -> Object:
        """A dictionary is a merge patch, and a list is a JSON patch."""
        if not flags and (direct := self._direct(kind)):
            path = api.path_of(kind, namespace or direct.namespace, name)
            if patched := shortcuts.patch(direct, path, patch):
                return _as_printed(patched)
        style = "json" if isinstance(patch, list) else "merge"
        flags = (f"--type={style}", f"--patch={json.dumps(patch)}", "--output=json", *flags)
        return _parse(self("patch", kind, name, *flags, namespace=namespace))

    def annotate(
        self, kind: str, name: str, key: str, value: object, namespace: str | None = None
    ) -> None:
        change = {"metadata": {"annotations": {key: str(value)}}}
        self.patch(kind, name, change, namespace=namespace)

    def delete(
        self,
        kind: str,
        name: str,
        *flags: str,
        namespace: str | None = None,
        wait: bool = True,
        timeout: float = 300,
    ) -> None:
        if not flags and not name.startswith("-") and (direct := self._direct(kind)):
            path = api.path_of(kind, namespace or direct.namespace, name)
            if shortcuts.delete(direct, path, timeout if wait else None):
                return
        flags = ("--ignore-not-found", f"--wait={wait}", f"--timeout={timeout}s", *flags)
        self("delete", kind, name, *flags, namespace=namespace)

    def wait_ready(
        self, kind: str, name: str, namespace: str | None = None, timeout: float = 300
    ) -> Object:
        """As `kubectl wait`, and returns the object. A failure shows the status it reached."""
        __tracebackhide__ = True
        if not name.startswith("-") and (direct := self._direct(kind)):
            collection, began = api.path_of(kind, namespace or direct.namespace), time.monotonic()
            if ready := shortcuts.await_ready(direct, collection, name, timeout):
                return _as_printed(ready)
            timeout = max(0, round(began + timeout - time.monotonic()))
        flags = ("--for=condition=Ready", f"--timeout={timeout}s", "--output=json")
        done = self.run("wait", kind, name, *flags, namespace=namespace)
        if done.returncode != 0:
            status = (self.get(kind, name, namespace) or {}).get("status")
            raise KubectlError(f"{done.stderr}{yaml.safe_dump({'status': status})}")
        return _parse(done.stdout)


def _as_printed(item: Object) -> Object:
    item["metadata"].pop("managedFields", None)
    return item


def _as_list(items: list[Object]) -> Object:
    return {"apiVersion": "v1", "kind": "List", "items": items}


def _parse(text: str) -> Object:
    return dict(json.loads(text))
