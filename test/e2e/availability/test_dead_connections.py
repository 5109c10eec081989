"""Connections to the API server that stay open and carry nothing, as behind a broken proxy."""

import contextlib
import os
import socket
import socketserver
import threading
import time

import pytest
import yaml
from availability_kit import INSTANCE, leads

pytestmark = pytest.mark.slow


class Wire(socketserver.BaseRequestHandler):
    dead = False
    last_request = b""

    def handle(self):
        self.server.wires.add(self)
        with socket.create_connection(self.server.peer) as peer:
            threading.Thread(target=self.pump, args=(peer, self.request), daemon=True).start()
            self.pump(self.request, peer)
            self.server.wires.remove(self)
            with contextlib.suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)

    def pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not self.dead:
                    if source is self.request and b" HTTP/1.1\r\n" in data:
                        self.last_request = data.partition(b"\r\n")[0]
                    sink.sendall(data)


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, peer):
        super().__init__(("127.0.0.1", 0), Wire)
        self.peer, self.wires = peer, set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


@pytest.fixture
def relay(api_proxy):
    with Relay(api_proxy.server_address) as relay:
        config = yaml.safe_load(api_proxy.kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = f"http://127.0.0.1:{relay.server_address[1]}"
        api_proxy.kubeconfig.write_text(yaml.safe_dump(config))
        yield relay


@pytest.mark.parametrize("watches_too", [False, True])
def test_they_are_replaced_within_a_minute_and_the_lease_is_kept(
    relay, api_proxy, operator, tenant, eventually, watches_too
):
    def is_served(*names):
        for name in names:
            tenant.instance(name, "absent")
        for name in names:
            tenant.saying(INSTANCE, name, "absent")

    process = operator("--leader-elect", kubeconfig=api_proxy.kubeconfig)
    is_served(*(f"before-{number}" for number in range(8)))
    dead = {
        wire for wire in list(relay.wires) if watches_too or b"watch=1" not in wire.last_request
    }
    assert {b"/leases" in wire.last_request for wire in dead} == {True, False}
    for wire in dead:
        wire.dead = True

    began = time.monotonic()
    is_served("after")
    served = time.monotonic() - began
    eventually(lambda: not dead & relay.wires, 90, "the dead connections to be closed")
    closed = time.monotonic() - began
    print(f"{len(dead)} dead: served in {served:.0f} s, closed in {closed:.0f} s", os.getloadavg())
    assert max(served, closed) < 60
    assert leads(process)
