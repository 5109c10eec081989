"""The life cycle of an instance and a binding at someone else's broker."""

import json
import threading

from cycle_services import begin, password
from fault_run import MARK

from harness.proxy import Proxy


class Broker:
    """Asynchronous, and strict about ids. Each operation ends at its first poll."""

    def __init__(self, name):
        self.name = name
        self.things = {}  # instances and bindings, by path
        self.created = 0
        self.running = {}
        self._lock = threading.Lock()

    def serve(self, exchange):
        call = exchange.call
        with self._lock:
            answer = self._route(call.method, call.path.partition("?")[0], call.body)
        exchange.answer(*answer)

    def _catalog(self):
        plans = [{"id": f"{self.name}-plan", "name": "default", "description": "A plan"}]
        flags = {"bindable": True, "bindings_retrievable": True}
        service = {"id": self.name, "name": self.name, "description": "A service", **flags}
        return {"services": [{**service, "plans": plans}]}

    def _route(self, method, path, body):
        if path == "/v2/catalog":
            return 200, self._catalog()
        if path.endswith("/last_operation"):
            return self._poll(path.removesuffix("/last_operation"))
        if method in ("GET", "PUT") and path in self.things:
            return 200, {"credentials": {"password": MARK + path}}
        if method == "GET":
            return (404,)
        if method != "PUT" and path not in self.things and path not in self.running:
            return (410,)
        self.running[path] = (method, json.loads(body or "{}").get("parameters"))
        return 202, {"operation": method}

    def _poll(self, path):
        method, parameters = self.running.pop(path, (None, None))
        if method == "DELETE":
            self.things.pop(path, None)
        elif method:
            self.created += method == "PUT"
            self.things[path] = {**self.things.get(path, {}), **(parameters or {})}
        return (200, {"state": "succeeded"}) if path in self.things else (410,)


def start_with_broker(run):
    """Its offering is named after the namespace."""
    name, peer = run.namespace, Broker(run.namespace)
    server = run.stack.enter_context(Proxy("http://127.0.0.1"))
    server.intercept = peer.serve
    run.create("Secret", "broker", stringData={"username": "user", "password": MARK})
    spec = {
        "url": run.proxy("broker", server.url),
        "secretRef": {"namespace": name, "name": "broker"},
    }
    run.api.create("ServiceBroker", "", name, spec=spec)
    run.start("--controllers=services")
    return peer


def broker(run):
    peer = start_with_broker(run)
    begin(run, peer.name, size=1)
    run.create("ServiceBinding", "app", spec={"instanceRef": {"name": "db"}})
    run.ready("ServiceInstance", "db")
    run.ready("ServiceBinding", "app")
    run.patch("ServiceInstance", "db", spec={"parameters": {"size": 2}})
    run.ready("ServiceInstance", "db")
    known = password(run).removeprefix(MARK) in peer.things
    run.note("bound", things=list(peer.things.values()), running=dict(peer.running), known=known)

    run.remove("ServiceBinding", "app")
    run.remove("ServiceInstance", "db")
    run.note("gone", things=peer.things, running=peer.running)
    # Once a reply is lost, the broker API asks for a deletion and a new attempt.
    assert peer.created == 2 or run.peer_was_spoiled
    run.remove("ServiceBroker", peer.name)
