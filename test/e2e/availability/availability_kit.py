"""One namespace's resources of every family, and the peers that they need."""

import http.client
import json
import re
import threading

import yaml

from harness.cluster import OPERATOR_NAMESPACE
from harness.gitserver import basic
from harness.proxy import Proxy
from harness.waiting import eventually
from osm_site import ready

PATIENCE = 240
INSTANCE, BINDING = "ServiceInstance", "ServiceBinding"
REPOSITORY, SERVICE = "OsmRepository", "OsmNetworkService"
OSM_LOGIN = {"project": "admin", "user": "admin", "password": "admin"}


def leads(operator):
    return operator.metrics().total("leader_election_master_status") == 1


def is_idle(operator):
    return operator.metrics().total("controller_runtime_active_workers") == 0


def shorten_lease(api):
    """Spares a test the 15 s that a standby waits for a leader that has gone quiet."""
    api.patch("Lease", OPERATOR_NAMESPACE, "lastop", spec={"leaseDurationSeconds": 1})


def sandbox_of(item):
    return f"lastop-{item['status']['lastOperation']['id']}"


def definition(name):
    scripts = [{"name": "on_provision", "type": "string"}]
    plan = {
        "name": "default",
        "parameters": [*scripts, {"name": "size", "type": "int", "updatable": True}],
    }
    return json.dumps({"name": name, "description": name, "bindable": True, "plans": [plan]})


class Tenant:
    def __init__(self, api, namespace):
        self.api, self.namespace = api, namespace

    def create(self, kind, name, **spec):
        return self.api.create(kind, self.namespace, name, spec=spec)

    def get(self, kind, name):
        return self.api.get(kind, self.namespace, name)

    def change(self, kind, name, **spec):
        self.api.patch(kind, self.namespace, name, spec=spec)

    def label(self, **labels):
        self.api.patch("Namespace", "", self.namespace, metadata={"labels": labels})

    def secret(self, name, **data):
        write = self.api.patch if self.get("Secret", name) else self.api.create
        write("Secret", self.namespace, name, stringData=data)

    def instance(self, name, offering="scripted", **parameters):
        self.create(INSTANCE, name, offering=offering, parameters=parameters)

    def binding(self, name):
        self.create(BINDING, name, instanceRef={"name": name}, secretName=f"{name}-login")

    def broker(self, name, url, **spec):
        reference = {"namespace": self.namespace, "name": "broker"}
        self.create("ServiceBroker", name, url=url, secretRef=reference, **spec)

    def repository(self, name, source, connection="osm", **spec):
        self.create(REPOSITORY, name, source=source, connectionRef={"name": connection}, **spec)

    def service(self, name, connection="osm", **spec):
        wanted = {"nsName": name, "nsdName": "edge_ns", "vimAccountName": "lab"}
        self.create(SERVICE, name, connectionRef={"name": connection}, **wanted | spec)

    def until(self, kind, name, holds, timeout=PATIENCE):
        __tracebackhide__ = True

        def check():
            item = self.get(kind, name)
            assert item and holds(item), yaml.safe_dump(item and item.get("status"))
            return item

        return eventually(check, timeout, f"{kind} {name}")

    def ready(self, kind, name, **options):
        return self.until(kind, name, lambda item: ready(item)["status"] == "True", **options)

    def saying(self, kind, name, pattern, **options):
        def says(item):
            return re.search(pattern, ready(item)["message"])

        return self.until(kind, name, says, **options)

    def gone(self, kind, name):
        def check():
            item = self.get(kind, name)
            assert not item, yaml.safe_dump(item.get("status"))
            return True

        eventually(check, PATIENCE, f"{kind} {name} to go")

    def open_gate(self, item, gate="gate"):
        pod = f"bundle-{item['status']['lastOperation']['id']}"
        self.api.patch("Pod", sandbox_of(item), pod, metadata={"annotations": {gate: "open"}})

    def actions(self, item):
        """The scripted bundle notes each pod of an instance in a ConfigMap."""
        notes = self.api.items("ConfigMap", self.namespace, f"run-of={item['status']['id']}")
        return sorted(json.loads(note["data"]["run"])["action"] for note in notes)

    def cleaned(self, sandbox):
        def check():
            left = self.api.get("Namespace", "", sandbox)
            assert not left or "deletionTimestamp" in left["metadata"]
            assert not self.api.items("Pod", sandbox)
            return not self.get("RoleBinding", sandbox.replace("lastop-", "bundle-"))

        eventually(check, PATIENCE, f"the removal of {sandbox}")


class Broker(Proxy):
    """Someone else's broker. Provisions stay in progress for as long as it is `busy`."""

    def __init__(self, offering, tls=None):
        super().__init__("http://127.0.0.1", tls=tls)
        self.offering, self.password, self.busy = offering, "first", False
        self.things = set()
        self.intercept = lambda exchange: exchange.answer(*self._route(exchange.call))

    @property
    def login(self):
        return {"username": "lastop", "password": self.password}

    def _route(self, call):
        path, name = call.path.partition("?")[0], self.offering
        if call.headers.get("authorization") != basic(**self.login):
            return (401,)
        if path == "/v2/catalog":
            plans = [{"id": f"{name}-plan", "name": "default", "description": "A plan"}]
            service = {"id": name, "name": name, "description": name, "bindable": True}
            return 200, {"services": [{**service, "plans": plans}]}
        if path.endswith("/last_operation"):
            return 200, {"state": "in progress" if self.busy else "succeeded"}
        if call.method == "DELETE":
            self.things.discard(path)
            return (200,)
        self.things.add(path)
        return (201, {"credentials": {"key": "k"}}) if "/service_bindings/" in path else (202,)


class Delay:
    """An interceptor that keeps chosen requests from landing, and never answers them."""

    def __init__(self, proxy, **choices):
        self.proxy, self.choices, self.held = proxy, choices, {}
        self._over = threading.Event()
        proxy.intercept = self

    def __call__(self, exchange):
        for name, is_chosen in list(self.choices.items()):
            if not self._over.is_set() and exchange.call.is_write and is_chosen(exchange.call):
                self.held[name] = exchange.call
                self.proxy.closing.wait()
                exchange.drop()

    def catch(self, *names):
        names = set(names or self.choices)
        eventually(lambda: names <= self.held.keys(), PATIENCE, f"the requests {names}")

    def end(self):
        """Lets later requests pass."""
        self._over.set()

    def land(self, name):
        return resend(self.proxy, self.held[name])


def resend(proxy, call):
    """Returns the peer's status."""
    connection = http.client.HTTPConnection("127.0.0.1", proxy.server_port)
    try:
        connection.request(call.method, call.path, call.body, call.headers)
        reply = connection.getresponse()
        reply.read()
        return reply.status
    finally:
        connection.close()
