"""Clients that take too much of a served address. The API server is one that never answers."""

import contextlib
import http.client
import json
import select
import socket
import struct

import pytest

from caps import MIB, capped, environment
from harness.operator import Operator, free_port

CONNECTIONS = 512


@pytest.fixture
def served(tmp_path, eventually):
    with contextlib.ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
        cluster = {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": {"token": "operator"}}],
        }
        for name, text in {"config": json.dumps(config), "username": "u", "password": "p"}.items():
            (tmp_path / name).write_text(text)
        broker, console = free_port(), free_port()
        flags = [
            "--controllers=salt",
            f"--broker-bind-address=127.0.0.1:{broker}",
            f"--broker-credentials={tmp_path}",
            "--broker-namespace=broker",
            "--broker-idle-timeout=1h",
            f"--console-bind-address=127.0.0.1:{console}",
        ]
        operator = Operator(tmp_path, flags, tmp_path / "config", "address", environment(tmp_path))
        operator.broker, operator.console, operator.stack = broker, console, stack
        stack.callback(operator.stop)
        operator.start(wait=False)
        eventually(lambda: operator.probe("/healthz"))
        with capped(operator):
            yield operator


def dial(served, port, source="127.0.0.1"):
    return served.stack.enter_context(
        socket.create_connection(("127.0.0.1", port), 60, (source, 0))
    )


def ask(connection):
    connection.sendall(b"GET /v2/catalog HTTP/1.1\r\nHost: h\r\n\r\n")
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    reply.read()
    return reply.status


def closed(connections):
    """The positions of those that have something to read, which here is only ever their end."""
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLIN)
    ready = {fd for fd, _ in poll.poll(0)}
    return [at for at, connection in enumerate(connections) if connection.fileno() in ready]


def crowd(served, count):
    """Each has been answered, and so is kept for as long as the idle timeout."""
    connections = []
    for _ in range(count):
        connections.append(dial(served, served.broker))
        assert ask(connections[-1]) == 401
    return connections


def test_the_client_with_most_connections_makes_room_with_its_quietest(served, eventually):
    modest = dial(served, served.broker, source="127.0.0.2")
    assert ask(modest) == 401
    greedy = crowd(served, CONNECTIONS - 1)
    assert closed(greedy) == []

    assert ask(greedy[0]) == 401
    greedy += crowd(served, 100)
    eventually(lambda: closed(greedy) == list(range(1, 101)))
    assert ask(modest) == ask(greedy[0]) == 401


class Tab:
    def __init__(self, served, token):
        self.socket = dial(served, served.console)
        self.socket.sendall(
            b"GET /api/socket HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n"
            b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        self.file = served.stack.enter_context(self.socket.makefile("rb"))
        assert b" 101 " in b"".join(iter(self.file.readline, b"\r\n"))
        self.send(token=token)
        assert "welcome" in self.receive()

    def send_frame(self, text, final=True):
        head = struct.pack("!BBQI", 0x81 if final else 0x01, 0xFF, len(text), 0)
        self.socket.sendall(head + text)

    def send(self, **message):
        self.send_frame(json.dumps(message).encode())

    def receive(self):
        """A message, or the code that the socket was closed with."""
        while True:
            kind, size = self.file.read(2)
            body = self.file.read(int.from_bytes(self.file.read(2), "big") if size == 126 else size)
            if kind == 0x81:
                return json.loads(body)
            if kind == 0x88:
                return int.from_bytes(body[:2], "big")

    def watch(self, count, **more):
        """Starts that many calls, and gives the words of each refusal."""
        for id in range(count):
            self.send(id=id, verb="watch", resource="serviceinstances", **more)
        self.send(verb="ping")
        errors = [reply["error"] for reply in iter(self.receive, {})]
        return [error["message"] for error in errors if error["status"] == 429]


def test_one_user_cannot_take_all_of_the_consoles_calls(served):
    assert Tab(served, "greedy").watch(64) == []
    refusals = Tab(served, "greedy").watch(64)
    assert len(refusals) == 32 and "96 calls at once from a user" in refusals[0]
    assert Tab(served, "modest").watch(20) == []


def test_a_heavy_message_counts_as_many_calls_or_is_not_read(served):
    refusals = Tab(served, "user").watch(10, ballast=[{}] * 20_000)
    assert len(refusals) == 7 and "from a tab" in refusals[0]

    tab = Tab(served, "user")
    tab.send_frame(b'{"ballast":[' + b"{}," * 340_000 + b"{}]}")
    assert tab.receive() == 4400


def test_unfinished_messages_are_bounded_together(served, eventually):
    tabs = [Tab(served, "user") for _ in range(48)]
    for tab in tabs:
        with contextlib.suppress(ConnectionError):
            tab.send_frame(b" " * MIB, final=False)
    eventually(lambda: len(closed([tab.socket for tab in tabs])) >= 16)
    assert Tab(served, "other").watch(1) == []
