"""The independent broker, behind a proxy that records requests and can answer in its place."""

import contextlib
import dataclasses
import json
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness.certificates import SelfSigned
from harness.checkout import need_venv
from harness.operator import free_port
from harness.proxy import Exchange, Proxy
from harness.waiting import eventually

PASSWORD = "br0ker-p4ssword"
Lie = Callable[[Exchange], object]


@dataclasses.dataclass
class Request:
    verb: str  # PUT, PATCH, DELETE, GET, or POLL and the verb whose operation it asks about
    of: str  # the instance's name, followed by "/binding" for any of its bindings
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: Any
    at: float


def answer(status: int, body: object = None, *, landed: bool = False, **headers: str) -> Lie:
    """With `landed`, the broker gets the request and only its reply is replaced."""

    def lie(exchange: Exchange) -> None:
        if landed:
            exchange.forward().read()
        text = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        named = [(name.replace("_", "-"), value) for name, value in headers.items()]
        exchange._send(status, named, [text])

    return lie


class Front:
    """Any first part of a path is ignored, so that one broker can be registered as many."""

    def __init__(self, proxy: Proxy, ca: str, broker: str) -> None:
        self.proxy, self.ca, self.broker = proxy, ca, broker
        self.requests: list[Request] = []
        self.catalogs: dict[str, Lie] = {}
        self.catalog_reads: list[str] = []
        self._lies: dict[tuple[str, str], list[Lie]] = {}
        self._names: dict[str, str] = {}
        self._last_verb: dict[str, str] = {}
        proxy.intercept = self._intercept

    def url(self, registration: str) -> str:
        return f"{self.proxy.url}/{registration}"

    def lie(self, of: str, verb: str, *lies: Lie) -> None:
        """Each is told once, and then the broker answers again."""
        self._lies[of, verb] = list(lies)

    def silence(self, exchange: Exchange) -> None:
        """A lie: the request lands, and no reply comes."""
        exchange.forward().read()
        self.proxy.closing.wait()
        exchange.drop()

    def seen(self, of: str, verb: str = "") -> list[Request]:
        return [r for r in self.requests if r.of == of and verb in ("", r.verb)]

    def things(self) -> dict[str, Any]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.broker}/state") as reply:
            return dict(json.load(reply))

    def _intercept(self, exchange: Exchange) -> None:
        call = exchange.call
        registration, _, rest = call.path[1:].partition("/")
        call.path = f"/{rest}"
        path, _, query = rest.partition("?")
        if path == "v2/catalog":
            self.catalog_reads.append(registration)
            self.catalogs.get(registration, Exchange.relay)(exchange)
            return

        body = json.loads(call.body or "{}")
        instance_id = path.split("/")[2]
        name = self._names.setdefault(instance_id, body.get("context", {}).get("instance_name", ""))
        of = name + "/binding" * ("/service_bindings/" in path)
        verb = f"POLL {self._last_verb[of]}" if path.endswith("/last_operation") else call.method
        if call.is_write:
            self._last_verb[of] = verb
        asked = dict(urllib.parse.parse_qsl(query))
        self.requests.append(Request(verb, of, path, asked, call.headers, body, time.monotonic()))
        if lies := self._lies.get((of, verb)):
            lies.pop(0)(exchange)


@contextlib.contextmanager
def running(home: Path) -> Iterator[Front]:
    here, port, tls = Path(__file__).parent, free_port(), SelfSigned(home / "broker")
    python = need_venv(here / "requirements.txt") / "bin/python"
    command = [str(python), str(here / "independent_broker.py"), str(port), PASSWORD]
    with (
        (home / "broker.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        Proxy(f"http://127.0.0.1:{port}", tls=tls.server()) as proxy,
    ):
        front = Front(proxy, tls.certificate.read_text(), f"http://127.0.0.1:{port}")

        def answers() -> bool:
            with contextlib.suppress(OSError):
                return front.things() == {}
            return False

        try:
            eventually(answers, what="the broker to listen")
            yield front
        finally:
            process.kill()
