"""Objects, schemas and catalogs that are malformed or past a limit, beside ones that are not."""

import contextlib
import http.server
import json
import secrets

import pytest

from caps import KIB, MIB, endless, serving
from harness.waiting import eventually
from osm_site import ready

INSTANCES = "/apis/lastop.dev/v1alpha1/serviceinstances?"


def resource(kind, name, **spec):
    head = {"apiVersion": "lastop.dev/v1alpha1", "kind": kind}
    return head | {"metadata": {"name": name}, "spec": spec}


def create(kubectl, *items):
    listing = {"apiVersion": "v1", "kind": "List", "items": items}
    kubectl("create", "-f", "-", input=json.dumps(listing))


def says(kubectl, kind, name, words):
    def check():
        item = kubectl.get(kind, name)
        status = item.get("status", {})
        said = " ".join([ready(item | {"status": status})["message"], *status.get("problems", [])])
        assert words in said, said
        return item

    return eventually(check)


def is_reconciled(kubectl, name):
    create(kubectl, resource("ServiceInstance", name, offering="absent"))
    return says(kubectl, "serviceinstance", name, "absent")


def bad_objects(namespace):
    def named(name, spec):
        metadata = {"name": name, "namespace": namespace, "uid": name, "resourceVersion": "1"}
        return b'{"metadata": %s, "spec": %s}' % (json.dumps(metadata).encode(), spec)

    return [
        named("large", b'"%s"' % (b"x" * 20 * MIB)),
        named("deep", b"[" * 100_000 + b"]" * 100_000),
        named("heavy", b"[" + b"{}," * 2 * MIB + b"{}]"),
        named("syntax", b"{,:,}"),
        named("bytes", b'"\xff\\u0000"'),
        named("number", b"1" * 400),
        named("mistyped", b'{"offering": 7, "parameters": []}'),
        b'{"metadata": 7}',
        b"{}",
    ]


def test_bad_items_and_events_stop_nothing_else(api_proxy, capped_operator, kubectl, namespace):
    bad, spoilt = bad_objects(namespace), set()

    def events(exchange):
        yield from (b'{"type": "ADDED", "object": %s}\n' % text for text in bad)
        yield b'{"type": "NOVEL"}\n[]\nwords\n'
        yield from exchange.lines()

    def intercept(exchange):
        call = exchange.call
        if not call.path.startswith(INSTANCES) or call.is_watch in spoilt:
            return
        spoilt.add(call.is_watch)
        if call.is_watch:
            exchange.relay(events(exchange))
        else:
            page = json.loads(exchange.forward().read())
            items = [*bad, *(json.dumps(item).encode() for item in page["items"])]
            metadata = json.dumps(page["metadata"]).encode()
            exchange.answer(200, b'{"metadata": %s, "items": [%s]}' % (metadata, b",".join(items)))

    create(kubectl, resource("ServiceInstance", "listed", offering="absent"))
    api_proxy.intercept = intercept
    running = capped_operator("--controllers=services", kubeconfig=api_proxy.kubeconfig)
    says(kubectl, "serviceinstance", "listed", "absent")
    is_reconciled(kubectl, "watched")

    api_proxy.cut(lambda call: call.path.startswith(INSTANCES))

    def skips():
        return [line["kind"] for line in running.records() if "than 8 MiB" in json.dumps(line)]

    eventually(lambda: skips() == ["ServiceInstance"] * 2)


@pytest.mark.parametrize("cut", [b'{"type": "ADDED", "object": {', b'{"type": "ADD'])
def test_an_event_that_never_closes_is_got_past(api_proxy, capped_operator, kubectl, cut):
    def garbled(exchange):
        for line in exchange.lines():
            yield cut + b"\n" if b'"garbled"' in line else line

    def intercept(exchange):
        if exchange.call.path.startswith(INSTANCES) and exchange.call.is_watch:
            exchange.relay(garbled(exchange))

    api_proxy.intercept = intercept
    running = capped_operator("--controllers=services", kubeconfig=api_proxy.kubeconfig)
    is_reconciled(kubectl, "garbled")
    is_reconciled(kubectl, "next")
    assert "an event is not whole JSON" in running.logs()


def test_an_object_that_is_vast_as_a_tree_says_so_until_it_is_mended(capped_operator, kubectl):
    capped_operator("--controllers=services")
    parameters = {"many": [{}] * 80_000}
    create(kubectl, resource("ServiceInstance", "heavy", offering="absent", parameters=parameters))
    item = says(kubectl, "serviceinstance", "heavy", "more than 16 MiB of memory")
    assert ready(item)["reason"] == "Unreadable"

    kubectl.patch("serviceinstance", "heavy", {"spec": {"parameters": None}})
    says(kubectl, "serviceinstance", "heavy", "absent")


def test_schemas_patterns_and_catalogs(capped_operator, kubectl, namespace):
    prefix = f"limits-{secrets.token_hex(3)}"

    def bundle(name, **parameter):
        plans = [{"name": "only", "parameters": [{"name": "word", "type": "string", **parameter}]}]
        definition = json.dumps({"name": f"{prefix}-{name}", "plans": plans})
        image = {"image": "localhost/absent", "imagePullPolicy": "Never"}
        return resource("ServiceBundle", f"{prefix}-{name}", definition=definition, **image)

    def broker(name, peer):
        return resource("ServiceBroker", f"{prefix}-{name}", url=f"http://{peer}/{name}")

    catalogs = {
        "endless": lambda: endless(b'{"services": "', b"x"),
        "heavy": lambda: [b'{"services": [', b"{}," * 2 * MIB, b"{}]}"],
        "many": lambda: [json.dumps({"services": [{}] * 50_000}).encode()],
    }

    class Broker(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            with contextlib.suppress(OSError):
                self.wfile.writelines(catalogs[self.path.split("/")[1]]())

    with serving(Broker) as peer:
        capped_operator("--controllers=catalog,services")
        order = {"offering": f"{prefix}-costly", "parameters": {"word": "a" * 80 + "!"}}
        create(
            kubectl,
            bundle("fits", title="x" * 60 * KIB),
            bundle("schema", title="x" * 200 * KIB),
            bundle("pattern", pattern="a" * 40 * KIB),
            bundle("costly", pattern="^(a+)+$"),
            resource("ServiceInstance", "costly", plan="only", **order),
            *(broker(name, peer) for name in catalogs),
        )
        for kind, name, words in [
            ("servicebundle", "schema", "larger than 64 KiB"),
            ("servicebundle", "pattern", "word: a pattern is longer than 4096 bytes"),
            ("servicebroker", "endless", f"the reply of {peer} is larger than 8192 KiB"),
            ("servicebroker", "heavy", "the broker's reply: its JSON would take more than 64 MiB"),
            ("servicebroker", "many", "more than 1000 services"),
        ]:
            says(kubectl, kind, f"{prefix}-{name}", words)
        says(kubectl, "serviceinstance", "costly", "word cannot be checked within the limits")
        assert "problems" not in kubectl.wait_ready("servicebundle", f"{prefix}-fits")["status"]
