"""A small threaded HTTP server on loopback, with keep-alive and one write for each reply."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from .protocols import Reply

Application = Callable[[str, str, dict[str, str], bytes], Reply | None]
"""Takes the method, target, lower-case headers and body. Returning None drops the connection."""


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, application: Application) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.application = application
        self.connections: set[socket.socket] = set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            # A client may be killed at any time.
            with suppress(ConnectionError):
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _respond(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = (
            self.server.application(self.command, self.path, headers, body) if len(body) == length else None
        )
        if reply is None:
            self.close_connection = True
            return
        lines = [
            f"HTTP/1.1 {reply.status} {_PHRASES.get(reply.status, 'Error')}",
            f"Content-Length: {len(reply.body)}",
        ]
        lines += [f"{name}: {value}" for name, value in reply.headers.items()]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + reply.body)

    do_GET = do_POST = do_PUT = do_DELETE = _respond

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since the sandbox has its own call log."""


_PHRASES = {status.value: status.phrase for status in HTTPStatus}


@contextmanager
def serving(port: int, application: Application) -> Iterator[str]:
    with _Server(port, application) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), name="sandbox", daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            for connection in list(server.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
