"""HTTP/1.1, plain or over TLS, with a thread per connection."""

import logging
import socket
import socketserver
import ssl
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from .wire import Reply, Request

Application = Callable[[Request], Reply | None]
_BODY_LIMIT = 100 * 1024 * 1024


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, host: str, port: int, application: Application, tls: ssl.SSLContext | None
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.application = application
        self._tls = tls
        super().__init__((host, port), _Handler)

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self._tls else 'http'}://{host}:{port}"

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            if self._tls is None:
                super().finish_request(request, client_address)
                return
            # The handshake runs here, so that a slow client holds up only its own thread.
            with self._tls.wrap_socket(request, server_side=True) as secured:
                super().finish_request(secured, client_address)
        except OSError as error:
            logging.debug("connection from %s: %s", client_address[0], error)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    server_version = "osm-sim"
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        body = self._read_body()
        reply = None
        if body is not None:
            request = Request(self.command, self.path, self.headers, body, self.client_address[:2])
            reply = self.server.application(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if reply.status != 204:
            self.send_header("Content-Length", str(len(reply.data)))
        self.end_headers()
        if reply.status != 204:
            self.wfile.write(reply.data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read_body(self) -> bytes | None:
        """None if the request cannot be served. A chunked body counts as empty, as in the NBI."""
        try:
            if "chunked" in self.headers.get("Transfer-Encoding", ""):
                self._skip_chunks()
                return b""
            length = int(self.headers.get("Content-Length", "0"))
        except ValueError:
            self.send_error(400, "Malformed body length")
            return None
        if not 0 <= length <= _BODY_LIMIT:
            self.send_error(413 if length > 0 else 400)
            return None
        body = self.rfile.read(length)
        return body if len(body) == length else None

    def _skip_chunks(self) -> None:
        while size := int(self.rfile.readline(80).partition(b";")[0], 16):
            if not 0 < size <= _BODY_LIMIT:
                raise ValueError(size)
            self.rfile.read(size + len(b"\r\n"))
        while self.rfile.readline(8192).strip():
            pass

    def log_message(self, format: str, *args: Any) -> None:
        logging.debug(format, *args)
