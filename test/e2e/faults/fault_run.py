"""One run of a life cycle, in a namespace and under an operator of its own."""

import contextlib
import json
import tempfile
import threading
import time
import traceback
from pathlib import Path

import yaml

from harness.cluster import OPERATOR_NAMESPACE
from harness.operator import Operator
from harness.proxy import Proxy
from harness.waiting import eventually

# Every password in a life cycle starts with this, and none may show.
MARK = "marked-password"
# More than twice the wait before an instance is asked of OSM again.
PATIENCE = 420


def condition(item, name):
    """The condition, if it holds for the present spec."""
    for found in item.get("status", {}).get("conditions", []):
        current = found["observedGeneration"] == item["metadata"]["generation"]
        if found["type"] == name and found["status"] == "True" and current:
            return found
    return None


class Run:
    def __init__(self, cluster, api, namespace, plan, home):
        self.cluster, self.api, self.namespace, self.plan = cluster, api, namespace, plan
        self.home = Path(tempfile.mkdtemp(dir=home))
        self.stack = contextlib.ExitStack()
        self.story = []  # what the oracle compares
        self.retried = False
        self.operator = None
        self._proxies = {}
        self._crashing = threading.Lock()
        self._errors = []

    def proxy(self, peer, url, trust=None):
        def intercept(exchange):
            try:
                self.plan.intercept(self, peer, exchange)
            except OSError:
                raise
            except BaseException:  # such as a sanitizer's report
                self._errors.append(traceback.format_exc())

        proxy = self._proxies[peer] = self.stack.enter_context(Proxy(url, trust))
        proxy.intercept = intercept
        return proxy.url

    def start(self, *flags):
        path = self.home / "kubeconfig"
        self.cluster.write_kubeconfig(path, user={"token": self.cluster.operator_token})
        config = yaml.safe_load(path.read_text())
        url = self.proxy("kubernetes", self.api.server, self.api.trust)
        config["clusters"][0]["cluster"] = {"server": url}
        path.write_text(json.dumps(config))

        shard = f"--watch-namespace-selector=kubernetes.io/metadata.name={self.namespace}"
        self.operator = Operator(self.home, [shard, *flags], path, "address", {})
        self.stack.callback(self._stop)
        with self._crashing:
            self.operator.start(wait=False)

    def crash(self):
        with self._crashing:
            if self.operator.process:
                self.operator.kill()
                self.operator.start(wait=False)

    def _stop(self):
        # Only a process that has set its handlers can exit with 0.
        eventually(lambda: not self.operator.process or self.operator.probe("/healthz"))
        with self._crashing:
            self.operator.stop()

    @property
    def peer_was_spoiled(self):
        return any(not write.startswith(("kubernetes", "/")) for write in self.plan.spoiled)

    def create(self, kind, name, **fields):
        return self.api.create(kind, self.namespace, name, **fields)

    def patch(self, kind, name, **fields):
        return self.api.patch(kind, self.namespace, name, **fields)

    def get(self, kind, name):
        return self.api.get(kind, self.namespace, name)

    def until(self, kind, name, holds):
        """Waits for `holds(resource)`. A peer's refusal may need its user to ask again, once."""

        def check():
            if self._errors:
                raise RuntimeError(self._errors[0])
            item = self.get(kind, name)
            if holds(item):
                return item or True
            if item and condition(item, "Stalled") and self.peer_was_spoiled and not self.retried:
                self.retried = True
                again = {"lastop.dev/reconcile-at": str(time.time())}
                self.patch(kind, name, metadata={"annotations": again})
            raise AssertionError(json.dumps(item and item["status"], indent=1))

        return eventually(check, PATIENCE, f"{kind} {name}")

    def ready(self, kind, name, also=lambda status: True):
        return self.until(
            kind, name, lambda item: item and condition(item, "Ready") and also(item["status"])
        )

    def stalled(self, kind, name):
        return self.until(kind, name, lambda item: item and condition(item, "Stalled"))

    def remove(self, kind, name):
        self.api.delete(kind, self.namespace, name)
        self.until(kind, name, lambda item: item is None)

    def note(self, moment, **facts):
        self.story.append((moment, facts))

    def leftovers(self):
        mine = f"/{self.namespace}/"
        owned = self.api.items("Namespace", selector="lastop.dev/operation")
        owned += self.api.items("Pod", selector="lastop.dev/operation")
        owned += self.api.items("Secret", OPERATOR_NAMESPACE)
        left = [
            item["metadata"]
            for item in owned
            if mine in item["metadata"].get("annotations", {}).get("lastop.dev/owner", "")
            and ("deletionTimestamp" not in item["metadata"] or item["metadata"].get("finalizers"))
        ]
        left += [item["metadata"] for item in self.api.items("RoleBinding", self.namespace)]
        secrets = [item["metadata"] for item in self.api.items("Secret", self.namespace)]
        return [item["name"] for item in left + [s for s in secrets if s.get("finalizers")]]

    def assert_clean(self):
        def nothing_is_left():
            assert self.leftovers() == []
            return True

        eventually(nothing_is_left, PATIENCE, "the clean-up")
        assert self._errors == []

        # Status, Events and pod specs are all among the writes.
        calls = self._proxies["kubernetes"].calls
        shown = [call.body.decode() for call in calls if "/secrets" not in call.path]
        shown += [self.operator.logs(), eventually(self._metrics)]
        assert [text for text in shown if MARK in text] == []

    def _metrics(self):
        with contextlib.suppress(OSError):
            return self.operator.metrics().text
        return None
