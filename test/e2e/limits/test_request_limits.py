"""The broker API under a body that never ends, and under a crowd."""

import base64
import contextlib
import http.client
import select
import socket
import threading

import pytest

from caps import KIB
from harness.operator import free_port

INSTANCE = "/v2/service_instances/limits"
HEADERS = {
    "Authorization": "Basic " + base64.b64encode(b"u:p").decode(),
    "X-Broker-API-Version": "2.17",
}


@pytest.fixture
def port(capped_operator, api_proxy, namespace, tmp_path):
    port = free_port()
    (tmp_path / "username").write_text("u")
    (tmp_path / "password").write_text("p")
    capped_operator(
        "--controllers=services",
        f"--broker-bind-address=127.0.0.1:{port}",
        f"--broker-credentials={tmp_path}",
        f"--broker-namespace={namespace}",
        kubeconfig=api_proxy.kubeconfig,
    )
    return port


def connect(port):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))


def test_a_body_is_read_up_to_its_limit(port):
    for size, status, words in (256 * KIB, 400, b"service_id"), (4096 * KIB, 413, b"262144 bytes"):
        with connect(port) as client:
            client.request("PUT", f"{INSTANCE}?accepts_incomplete=true", "{}".ljust(size), HEADERS)
            reply = client.getresponse()
            assert reply.status == status and words in reply.read()

    with connect(port) as client:
        client.request("PUT", INSTANCE, headers=HEADERS | {"Transfer-Encoding": "chunked"})
        with contextlib.suppress(ConnectionError):
            while not select.select([client.sock], [], [], 0)[0]:
                client.send(b"10000\r\n%s\r\n" % (b" " * 64 * KIB))
        assert client.getresponse().status == 413


def test_a_crowd_never_displaces_a_request_that_is_worked_on(port, api_proxy):
    arrived, release = threading.Event(), threading.Event()

    def hold(exchange):
        if "/serviceinstances/osb-" in exchange.call.path:
            arrived.set()
            release.wait(60)

    api_proxy.intercept = hold
    with connect(port) as patient, contextlib.ExitStack() as stack:
        patient.request("GET", INSTANCE, headers=HEADERS)
        assert arrived.wait(60)
        for _ in range(600):
            stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
        with connect(port) as newcomer:
            newcomer.request("GET", "/v2/catalog", headers=HEADERS)
            assert newcomer.getresponse().status == 200
        release.set()
        assert patient.getresponse().status == 404
