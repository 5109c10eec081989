"""One run of a life cycle, in a namespace and under an operator of its own."""

import contextlib
import json
import os
import tempfile
import threading
import time
import traceback
from pathlib import Path

import yaml
from fault_writes import status_in

from harness.cluster import OPERATOR_NAMESPACE
from harness.operator import Operator
from harness.proxy import Proxy
from harness.waiting import eventually

# Every password in a life cycle starts with this, and none may show.
MARK = "marked-password"
PATIENCE = int(os.environ.get("LASTOP_FAULT_PATIENCE", "420"))


def condition(item, name):
    """The condition, if it holds for the present spec."""
    for found in item.get("status", {}).get("conditions", []):
        current = found["observedGeneration"] == item["metadata"]["generation"]
        if found["type"] == name and found["status"] == "True" and current:
            return found
    return None


def is_stuck(item):
    asked = item["metadata"].get("annotations", {}).get("lastop.dev/reconcile-at")
    return condition(item, "Stalled") and asked == item["status"].get("lastHandledReconcileAt")


class Run:
    def __init__(self, cluster, api, namespace, plan, home):
        self.cluster, self.api, self.namespace, self.plan = cluster, api, namespace, plan
        self.home = Path(tempfile.mkdtemp(dir=home))
        self.stack = contextlib.ExitStack()
        self.states = []  # what the oracle compares
        self.retries = 0
        self.operator = None
        self.proxies = {}
        self._crashing = threading.Lock()
        self.errors = []

    def proxy(self, peer, url, trust=None):
        def intercept(exchange):
            try:
                self.plan.intercept(self, peer, exchange)
            except OSError:
                raise
            except BaseException:  # such as a sanitizer's report
                self.errors.append(traceback.format_exc())

        proxy = self.proxies[peer] = self.stack.enter_context(Proxy(url, trust))
        proxy.intercept = intercept
        return proxy.url

    def start(self, *flags):
        shard = f"--watch-namespace-selector=kubernetes.io/metadata.name={self.namespace}"
        self.start_operator([shard, *flags], "address", {})

    def start_operator(self, flags, sanitizer, env):
        path = self.home / "kubeconfig"
        self.cluster.write_kubeconfig(path, user={"token": self.cluster.operator_token})
        config = yaml.safe_load(path.read_text())
        url = self.proxy("kubernetes", self.api.server, self.api.trust)
        config["clusters"][0]["cluster"] = {"server": url}
        path.write_text(json.dumps(config))

        self.operator = Operator(self.home, ["--log-level=debug", *flags], path, sanitizer, env)
        self.stack.callback(self._stop)
        with self._crashing:
            self.operator.start(wait=False)

    def crash(self, meanwhile=lambda: None):
        with self._crashing:
            if self.operator.process:
                self.operator.kill()
                meanwhile()
                self.operator.start(wait=False)

    def _stop(self):
        # Only a process that has set its handlers can exit with 0.
        eventually(lambda: not self.operator.process or self.operator.probe("/healthz"))
        with self._crashing:
            self.operator.stop()

    @property
    def peer_was_spoiled(self):
        return self.plan.faults_at_peers > 0

    def create(self, kind, name, **fields):
        return self.api.create(kind, self.namespace, name, **fields)

    def patch(self, kind, name, **fields):
        return self.api.patch(kind, self.namespace, name, **fields)

    def get(self, kind, name):
        return self.api.get(kind, self.namespace, name)

    def until(self, kind, name, holds):
        """Waits for `holds(resource)`. A peer's refusal may need its user to ask again.

        So may an upgrade in OSM after any fault, if the operator cannot tell whether it was sent.
        """

        def check():
            if self.errors:
                raise RuntimeError(self.errors[0])
            item = self.get(kind, name)
            if holds(item):
                return item or True
            stall = item and is_stuck(item) and condition(item, "Stalled")["reason"]
            allowed = len(self.plan.met) if stall == "Unconfirmed" else self.plan.faults_at_peers
            if stall and self.retries < allowed:
                self.retries += 1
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
        self.states.append((moment, facts))

    def successes(self):
        """The kinds and types of the operations that any status has called a success."""
        calls = [call for call in self.proxies["kubernetes"].calls if call.status == 200]
        written = [(call.path, (status_in(call) or {}).get("lastOperation", {})) for call in calls]
        return {
            (path.split("/")[-3], operation["type"])
            for path, operation in written
            if operation.get("state") == "Succeeded"
        }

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
        self.assert_nothing_is_left()
        self.assert_no_secret_shows()

    def assert_nothing_is_left(self):
        def nothing_is_left():
            left = self.leftovers()
            assert not left, f"{self.namespace} has left {left}"
            return True

        eventually(nothing_is_left, PATIENCE, "the clean-up")
        assert self.errors == []

    def assert_no_secret_shows(self):
        # Status, Events and pod specs are all among the writes.
        calls = self.proxies["kubernetes"].calls
        shown = [call.body.decode() for call in calls if "/secrets" not in call.path]
        shown += [self.operator.logs(), eventually(self._metrics)]
        assert [text for text in shown if MARK in text] == []

    def _metrics(self):
        with contextlib.suppress(OSError):
            return self.operator.metrics().text
        return None
