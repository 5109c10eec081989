"""A platform's side of the Open Service Broker API."""

import base64
import contextlib
import dataclasses
import hashlib
import http.client
import itertools
import json
import ssl
import uuid
from urllib.parse import quote, urlencode

from harness.waiting import eventually

PASSWORD = "open sesame: é"
BUSY = (422, "ConcurrencyError")
ASYNC_REQUIRED = (422, "AsyncRequired")
PARAMETERS = {"size": 2, "key": "t0p-secret"}
PATIENCE = 300


def identity(platform, **who):
    value = base64.b64encode(json.dumps(who).encode()).decode()
    return {"X-Broker-API-Originating-Identity": f"{platform} {value}"}


def basic(username, password):
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


@dataclasses.dataclass
class Reply:
    status: int
    body: dict
    headers: http.client.HTTPMessage = dataclasses.field(repr=False)

    @property
    def outcome(self):
        """The status, and with it the error code if there is one."""
        return (self.status, self.body["error"]) if "error" in self.body else self.status

    def refuses(self, status, words):
        assert self.status == status, self
        assert words in self.body["description"]


class Platform:
    """Sends each request to the next of the replicas in turn."""

    def __init__(self, ports, authority=None):
        self.replicas = len(ports)
        self.ports = itertools.cycle(ports)
        self.tls = authority and ssl.create_default_context(cafile=authority)

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(
                "127.0.0.1", next(self.ports), timeout=90, context=self.tls
            )
        return http.client.HTTPConnection("127.0.0.1", next(self.ports), timeout=90)

    def __call__(self, method, path, body=None, headers=None, **query):
        """A header or a part of the query that is None is left out."""
        headers = {
            "Authorization": basic("platform", PASSWORD),
            "X-Broker-API-Version": "2.17",
            **(headers or {}),
        }
        query = urlencode({name: value for name, value in query.items() if value is not None})
        with contextlib.closing(self.connect()) as connection:
            connection.request(
                method,
                f"{path}?{query}" if query else path,
                json.dumps(body) if isinstance(body, dict) else body,
                {name: value for name, value in headers.items() if value is not None},
            )
            response = connection.getresponse()
            text = response.read()
        if response.status == 304:
            return Reply(304, {}, response.headers)
        assert response.headers["Content-Type"] == "application/json"
        parsed = json.loads(text)
        assert isinstance(parsed, dict)
        return Reply(response.status, parsed, response.headers)

    def services(self):
        reply = self("GET", "/v2/catalog")
        assert reply.status == 200, reply
        return {service["name"]: service for service in reply.body["services"]}

    def instance(self, service, plan, id=None):
        id = id or str(uuid.uuid4())
        path = f"/v2/service_instances/{quote(id, safe='')}"
        return Thing(self, id, path, service["id"], plan_id(service, plan))


def plan_id(service, name):
    return next(plan["id"] for plan in service["plans"] if plan["name"] == name)


@dataclasses.dataclass
class Thing:
    """An instance or a binding. It remembers the last operation that it was given."""

    platform: Platform
    id: str
    path: str
    service_id: str
    plan_id: str
    operation: str | None = None

    @property
    def name(self):
        return "osb-" + hashlib.sha256(self.id.encode()).hexdigest()[:32]

    @property
    def ids(self):
        return {"service_id": self.service_id, "plan_id": self.plan_id}

    def binding(self, id=None):
        id = id or str(uuid.uuid4())
        path = f"{self.path}/service_bindings/{quote(id, safe='')}"
        return dataclasses.replace(self, id=id, path=path, operation=None)

    def _start(self, method, body, polls, headers, **query):
        accepts = "true" if polls else None
        reply = self.platform(method, self.path, body, headers, accepts_incomplete=accepts, **query)
        if reply.status == 202:
            self.operation = reply.body["operation"]
        return reply

    def put(self, polls=True, headers=None, **fields):
        return self._start("PUT", self.ids | fields, polls, headers)

    def patch(self, polls=True, **fields):
        return self._start("PATCH", {"service_id": self.service_id} | fields, polls, None)

    def delete(self, polls=True, headers=None, **query):
        return self._start("DELETE", None, polls, headers, **self.ids | query)

    def get(self):
        return self.platform("GET", self.path)

    def poll(self, **query):
        query = {"operation": self.operation} | query
        return self.platform("GET", f"{self.path}/last_operation", **query)

    def follow(self, until=None):
        """Polls to the end, or until a description. Returns the last reply and all descriptions.

        Each replica has a cache of its own, so all of them have to have got there.
        """
        seen = []

        def ended():
            reply = self.poll()
            description = reply.body.get("description")
            if description and description not in seen:
                seen.append(description)
            running = reply.status == 200 and reply.body["state"] == "in progress"
            return (not running or (until and description == until)) and reply

        def everywhere():
            replies = [ended() for _ in range(self.platform.replicas)]
            return all(replies) and replies[-1]

        return eventually(everywhere, PATIENCE, f"the end of {self.operation}; seen: {seen}"), seen

    def reaches(self, description):
        reply, _ = self.follow(until=description)
        assert reply.body == {"state": "in progress", "description": description}

    def ends(self, state="succeeded"):
        reply, _ = self.follow()
        assert (reply.status, reply.body.get("state")) == (200, state), reply
        return reply.body["description"]

    def goes(self):
        reply, seen = self.follow()
        assert (reply.status, reply.body) == (410, {}), seen
