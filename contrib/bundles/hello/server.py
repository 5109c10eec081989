"""The service that this bundle deploys: answers each GET with a message."""

import base64
import hmac
import signal
import socket
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SETTINGS = Path("/etc/hello")


class Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        password = (SETTINGS / "password").read_bytes()
        expected = b"Basic " + base64.b64encode(b"hello:" + password)
        given = self.headers.get("Authorization", "").encode()
        if password and not hmac.compare_digest(given, expected):
            self.send_response(HTTPStatus.UNAUTHORIZED)
            self.send_header("WWW-Authenticate", 'Basic realm="hello"')
            body = b"Log in as hello.\n"
        else:
            self.send_response(HTTPStatus.OK)
            body = (SETTINGS / "message").read_bytes() + b"\n"
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    Server(("", 8080), Handler).serve_forever()
