"""One of everything that the operator keeps, with its peers: for tests of restores and upgrades."""

import base64
import hashlib
import http.client
import json
import threading

import yaml

from harness.api import path_of
from harness.cluster import OPERATOR_NAMESPACE
from harness.operator import free_port
from harness.proxy import Proxy
from harness.waiting import eventually

INSTANCE, BINDING = "ServiceInstance", "ServiceBinding"
REPOSITORY, SERVICE = "OsmRepository", "OsmNetworkService"
BUNDLE, BROKER = "estate-bundle", "estate-broker"
CATALOG = ("ServiceBundle", "ServiceBroker", "ServiceOffering")
RESOURCES = (REPOSITORY, "OsmPackage", SERVICE, INSTANCE, BINDING)
SALT = ("SaltMaster", "SaltCluster", "SaltOrchestration", "SaltClusterAction")
BUILT_IN = ("Deployment", "Secret", "ConfigMap", "ServiceAccount", "RoleBinding", "Pod")
PATIENCE = 300


def name_of(item):
    return item["metadata"]["name"]


def condition(item):
    """Its Ready condition, if that is about its present generation."""
    wanted = {"type": "Ready", "observedGeneration": item["metadata"]["generation"]}
    conditions = item.get("status", {}).get("conditions", [])
    return next((c for c in conditions if wanted.items() <= c.items()), {})


def last(item):
    return item.get("status", {}).get("lastOperation", {})


def served_name(id):
    """Of the resource that the broker API makes for an id."""
    return "osb-" + hashlib.sha256(id.encode()).hexdigest()[:32]


def definition():
    def texts(*names):
        return [{"name": name, "type": "string", "updatable": True} for name in names]

    parameters = texts("on_provision", "on_deprovision", "note")
    plan = {"name": "default", "parameters": parameters, "bind_parameters": texts("on_bind")}
    return yaml.safe_dump({"version": 1.0, "name": BUNDLE, "bindable": True, "plans": [plan]})


class Broker:
    """Someone else's broker. An operation ends at its first poll, unless it is `holding`."""

    def __init__(self):
        self.things, self.running = {}, {}  # by path
        self.writes, self.polled = [], set()
        self.holding = False
        self._lock = threading.Lock()

    def serve(self, exchange):
        call = exchange.call
        with self._lock:
            answer = self._route(call.method, call.path.partition("?")[0], call.body)
        exchange.answer(*answer)

    def _route(self, method, path, body):
        if path == "/v2/catalog":
            plans = [{"id": "plan", "name": "default", "description": "A plan"}]
            flags = {"bindable": True, "bindings_retrievable": True, "plans": plans}
            return 200, {"services": [{"id": BROKER, "name": BROKER, "description": "-", **flags}]}
        if path.endswith("/last_operation"):
            return self._poll(path.removesuffix("/last_operation"))
        if method == "GET":
            return 200, {"credentials": {"password": f"pw-{path.rpartition('/')[2]}"}}

        self.writes.append((method, path.rpartition("/")[2]))
        parameters = json.loads(body or "{}").get("parameters", {})
        if parameters.get("breaks"):
            self.things[path] = parameters
            return 500, {"description": "half made"}
        self.running[path] = {"method": method, "parameters": parameters}
        return 202, {"operation": method}

    def _poll(self, path):
        self.polled.add(path)
        if self.holding and path in self.running:
            return 200, {"state": "in progress", "description": "held"}
        if (operation := self.running.pop(path, None)) and operation["method"] == "DELETE":
            self.things.pop(path, None)
        elif operation:
            self.things[path] = self.things.get(path, {}) | operation["parameters"]
            if operation["parameters"].get("fails"):
                return 200, {"state": "failed", "description": "no such operation"}
        return (200, {"state": "succeeded"}) if path in self.things else (410,)


class Estate:
    """What is in one namespace, and what the operator keeps for that elsewhere."""

    def __init__(self, api, namespace):
        self.api, self.namespace = api, namespace
        self._before = {item["metadata"]["uid"] for item in self._operators_own()}

    def create(self, kind, name, **spec):
        return self.api.create(kind, self.namespace, name, spec=spec)

    def get(self, kind, name):
        return self.api.get(kind, self.namespace, name)

    def change(self, kind, name, **spec):
        self.api.patch(kind, self.namespace, name, spec=spec)

    def delete(self, kind, name):
        self.api.delete(kind, self.namespace, name)

    def secret(self, name, **data):
        self.api.create("Secret", self.namespace, name, stringData=data)

    def password(self, name):
        return base64.b64decode(self.get("Secret", name)["data"]["password"]).decode()

    def until(self, kind, name, predicate):
        def check():
            item = self.get(kind, name)
            assert item and predicate(item), yaml.safe_dump(item and item.get("status"))
            return item

        return eventually(check, PATIENCE, f"{kind} {name}")

    def says(self, kind, name, words):
        return self.until(kind, name, lambda item: words in condition(item).get("message", ""))

    def because(self, kind, name, reason):
        return self.until(kind, name, lambda item: condition(item).get("reason") == reason)

    def ready(self, kind, name):
        return self.until(kind, name, lambda item: condition(item).get("status") == "True")

    def gone(self, kind, name):
        def check():
            item = self.get(kind, name)
            assert not item, yaml.safe_dump(item.get("status"))
            return True

        eventually(check, PATIENCE, f"{kind} {name} to go")

    def _operators_own(self):
        return [i for kind in ("Secret", "Lease") for i in self.api.items(kind, OPERATOR_NAMESPACE)]

    def sandboxes(self):
        return [
            item
            for item in self.api.items("Namespace", selector="lastop.dev/operation")
            if f"/{self.namespace}/" in item["metadata"]["annotations"]["lastop.dev/owner"]
            and "deletionTimestamp" not in item["metadata"]
        ]

    def objects(self):
        """Each comes after its owner, and after whatever else it needs."""
        found = self.sandboxes()
        namespaces = [self.namespace, *map(name_of, found)]
        for kind in CATALOG:
            found += [i for i in self.api.items(kind) if name_of(i).startswith("estate-")]
        for kind in (*RESOURCES, *SALT):
            found += self.api.items(kind, self.namespace)
        for kind in BUILT_IN:
            found += [item for where in namespaces for item in self.api.items(kind, where)]
        found += [i for i in self._operators_own() if i["metadata"]["uid"] not in self._before]
        return [item for item in found if name_of(item) not in ("default", "kube-root-ca.crt")]

    def put(self, item):
        """Creates an object as it is given."""
        path = path_of(item["kind"], item["metadata"].get("namespace", ""))
        return self.api.request("POST", path, item)

    def remove_everything(self):
        """Deletes what a user would, and waits until no trace of it is left in Kubernetes."""
        for kind in (BINDING, INSTANCE, REPOSITORY):
            self.api.delete(kind, self.namespace)
        for item in self.api.items(SERVICE, self.namespace):
            if "ownerReferences" not in item["metadata"]:
                self.delete(SERVICE, name_of(item))

        for kind in (BINDING, INSTANCE, SERVICE, REPOSITORY):
            for item in self.api.items(kind, self.namespace):
                self.gone(kind, name_of(item))

        def is_clean():
            left = [
                f"{item['kind']} {name_of(item)}"
                for item in self.objects()
                if item["kind"] in ("Namespace", "RoleBinding")
                or item.get("type", "").startswith(("lastop.dev/", "servicebinding.io/"))
            ]
            assert not left, left
            return True

        eventually(is_clean, PATIENCE, "the cleanup")


class FullEstate(Estate):
    """With a bundle, a broker, a platform that uses the broker API, and an OSM with a source."""

    def __init__(self, api, namespace, image, git, home, stack):
        super().__init__(api, namespace)
        self.image, self.git, self.home = image, git, home
        self.broker, self.port = Broker(), free_port()
        server = stack.enter_context(Proxy("http://127.0.0.1"))
        server.intercept, self.broker_url = self.broker.serve, server.url
        for name in ("username", "password"):
            (home / name).write_text("platform")

    @property
    def flags(self):
        return [
            f"--source-root={self.namespace}={self.git.root}",
            f"--broker-namespace={self.namespace}",
            f"--broker-bind-address=127.0.0.1:{self.port}",
            f"--broker-credentials={self.home}",
        ]

    def connect(self, osm_url):
        self.secret("osm", url=osm_url, project="admin", user="admin", password="admin")
        self.secret("broker", username="user", password="password")
        login = {"namespace": self.namespace, "name": "broker"}
        self.create("ServiceBroker", BROKER, url=self.broker_url, secretRef=login)
        self.create("ServiceBundle", BUNDLE, image=self.image, definition=definition())

    def add_repository(self, name):
        source = {"directory": {"path": str(self.git.link)}}
        owning = {"prune": True, "deletionPolicy": "Delete"}
        self.create(REPOSITORY, name, source=source, connectionRef={"name": "osm"}, **owning)

    def add_service(self, name):
        spec = {"nsName": name, "nsdName": "edge_ns", "vimAccountName": "lab"}
        self.create(SERVICE, name, connectionRef={"name": "osm"}, kdus=self.kdus(1), **spec)

    @staticmethod
    def kdus(replicas):
        return [{"memberIndex": "cache", "name": "redis", "params": {"replicas": replicas}}]

    def generated(self, ns_name):
        def find():
            items = self.api.items(SERVICE, self.namespace)
            return next((name_of(i) for i in items if i["spec"]["nsName"] == ns_name), None)

        return eventually(find, PATIENCE, f"the service for {ns_name}")

    def add_instance(self, name, offering, **parameters):
        self.create(INSTANCE, name, offering=offering, parameters=parameters)

    def add_binding(self, name, of, **spec):
        self.create(BINDING, name, instanceRef={"name": of}, **spec)

    def add_workload(self, name):
        """It has no pods. Gives what a binding's spec.workload takes."""
        labels, pod = {"app": name}, {"containers": [{"name": "app", "image": self.image}]}
        template = {"metadata": {"labels": labels}, "spec": pod}
        self.create(
            "Deployment", name, replicas=0, selector={"matchLabels": labels}, template=template
        )
        return {"kind": "Deployment", "name": name}

    def runs(self):
        """The action of each pod that the bundle has run, sorted."""
        notes = self.api.items("ConfigMap", self.namespace, "run-of")
        return sorted(json.loads(note["data"]["run"])["action"] for note in notes)

    def platform(self, method, path, body=None):
        """One request to the broker API. Gives the status and the body."""
        login = base64.b64encode(b"platform:platform").decode()
        headers = {"Authorization": f"Basic {login}", "X-Broker-API-Version": "2.17"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            connection.request(method, f"/v2/{path}", body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, json.load(reply)
        finally:
            connection.close()

    def offered(self):
        """The bundle's ids in the broker API's catalog."""

        def find():
            services = self.platform("GET", "catalog")[1].get("services", [])
            return next((service for service in services if service["name"] == BUNDLE), None)

        service = eventually(find, PATIENCE, "the broker API's catalog")
        return {"service_id": service["id"], "plan_id": service["plans"][0]["id"]}

    def order(self, path, **parameters):
        """A platform's PUT. Gives the path that it then polls."""
        body = {**self.offered(), "parameters": parameters}
        status, reply = self.platform("PUT", f"{path}?accepts_incomplete=true", body)
        assert status == 202, reply
        return f"{path}/last_operation?operation={reply['operation']}"

    def succeeds(self, poll):
        def has_ended():
            status, reply = self.platform("GET", poll)
            return (status != 200 or reply["state"] != "in progress") and (status, reply)

        status, reply = eventually(has_ended, PATIENCE, poll)
        assert (status, reply.get("state")) == (200, "succeeded"), reply
