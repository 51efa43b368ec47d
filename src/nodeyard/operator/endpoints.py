"""The HTTP server for probes and metrics."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nodeyard.errors import NodeyardError


@contextmanager
def serving(address: tuple[str, int], probes: Mapping[str, Callable[[], bool]]) -> Iterator[int]:
    """Serves /metrics, and each probe at its path. Gives the port."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(HTTPStatus.OK, generate_latest(), CONTENT_TYPE_LATEST)
            elif path not in probes:
                self._reply(HTTPStatus.NOT_FOUND)
            else:
                self._reply(HTTPStatus.OK if probes[path]() else HTTPStatus.SERVICE_UNAVAILABLE)

        def _reply(self, status: HTTPStatus, body: bytes = b"", media: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", media)
            self.end_headers()
            self.wfile.write(body or f"{status.phrase}\n".encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    host, port = address
    both_families = not host and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both_families or ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=both_families)
    except OSError as error:
        raise NodeyardError(f"could not listen on {host}:{port}: {error.strerror}") from error
    with ThreadingHTTPServer(address, Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener
        threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.shutdown()
