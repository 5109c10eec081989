"""Peers that hang or trickle, and a resolver that does not answer, all on loopback."""

import contextlib
import random
import selectors
import socket
import struct
import threading
import time

ENDLESS_REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"


class Background:
    """Calls `step` in a thread for the length of a `with`."""

    def __enter__(self):
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()
        self.close()

    def _run(self):
        while not self._over.is_set():
            self.step()


class Tarpit(Background):
    """Any number of ports that accept requests and never finish an answer."""

    def __init__(self):
        self.called = set()
        self.most_at_once = 0
        self._selector = selectors.DefaultSelector()
        self._open, self._dripping = set(), set()
        self._dripped_at = 0

    def add(self, trickles):
        listener = socket.create_server(("127.0.0.1", 0))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        self._selector.register(listener, selectors.EVENT_READ, (address, trickles))
        return address

    def step(self):
        for key, _ in self._selector.select(0.1):
            if key.fileobj in self._open:
                self._read(key.fileobj, *key.data)
            else:
                client = key.fileobj.accept()[0]
                self._open.add(client)
                self._selector.register(client, selectors.EVENT_READ, key.data)
        self.most_at_once = max(self.most_at_once, len(self._open))

        if time.monotonic() > self._dripped_at + 1:
            self._dripped_at = time.monotonic()
            for client in self._dripping:
                with contextlib.suppress(OSError):
                    client.send(b" ")

    def _read(self, client, address, trickles):
        with contextlib.suppress(OSError):
            if client.recv(65536):
                self.called.add(address)
                if trickles and client not in self._dripping:
                    client.send(ENDLESS_REPLY)
                    self._dripping.add(client)
                return
        self._selector.unregister(client)
        self._open.remove(client)
        self._dripping.discard(client)
        client.close()

    def close(self):
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        self._selector.close()


class Resolver(Background):
    """Knows healthy.test as 127.0.0.1, denies the names gone-*, and ignores all others."""

    def __init__(self, directory):
        self.asked = set()
        address = f"127.53.{random.randrange(256)}.{random.randrange(1, 255)}"
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((address, 53))
        self._socket.settimeout(0.1)

        (directory / "resolv.conf").write_text(f"nameserver {address}\nsearch .\n")
        (directory / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: dns\n")
        mounts = [
            f'mount --bind "$0/{name}" /etc/{name}' for name in ("resolv.conf", "nsswitch.conf")
        ]
        script = " && ".join([*mounts, 'exec "$@"'])
        # What follows these words asks this resolver and no other.
        self.launcher = ["unshare", "--mount", "sh", "-c", script, str(directory)]

    def step(self):
        try:
            query, client = self._socket.recvfrom(512)
        except TimeoutError:
            return
        end = query.index(0, 12) + 5
        label, wants_ipv4 = query[13 : 13 + query[12]].decode(), query[end - 4 : end - 2] == b"\0\1"
        self.asked.add(f"{label}.test")

        known = label == "healthy"
        if known or label.startswith("gone-"):
            record = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1)
            records = [record] if known and wants_ipv4 else []
            head = struct.pack("!5H", 0x8180 if known else 0x8183, 1, len(records), 0, 0)
            self._socket.sendto(b"".join([query[:2], head, query[12:end], *records]), client)

    def close(self):
        self._socket.close()
