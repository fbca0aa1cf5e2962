"""The gateway's end on loopback. It serves only those who know the placeholder of this call."""

import json
import select
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from otto.agents.gateway.admission import NotRelayed, admit
from otto.agents.gateway.relay import KEY_HEADERS, Relay

LARGEST_REQUEST = 64 << 20
AT_ONCE = 16  # requests in memory; more wait their turn


@contextmanager
def serving(relay: Relay, placeholder: str, *, web: bool) -> Iterator[str]:
    """Yields the host and port."""
    with _Server(relay, placeholder, web) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, relay: Relay, placeholder: str, web: bool) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.relay, self.placeholder, self.web = relay, placeholder, web
        self.slots = threading.Semaphore(AT_ONCE)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The CLI sees its connection end, and says so itself."""


class _Handler(BaseHTTPRequestHandler):
    """One request on each connection."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 900
    server: _Server

    def do_POST(self) -> None:
        with suppress(ConnectionError), self.server.slots:
            try:
                self._forward()
            except NotRelayed as refusal:
                self._refuse(*refusal.args)

    def check(self) -> None:
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        if poll.poll(0) and not self.connection.recv(1, socket.MSG_PEEK):
            raise ConnectionError

    def begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {**headers, "transfer-encoding": "chunked", "connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def write(self, block: bytes) -> None:
        if block:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(block), block))

    def end(self) -> None:
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Otto's own log tells what matters."""

    def _forward(self) -> None:
        server, body = self.server, self._body()
        headers = {name.lower(): value for name, value in self.headers.items()}
        if not any(server.placeholder in headers.get(name, "") for name in KEY_HEADERS):
            raise NotRelayed(401, "This is Otto's gateway, and that is not the key of this call.")
        server.relay.forward(admit(self.path, headers, body, web=server.web), self)

    def _body(self) -> bytes:
        if not self.headers["transfer-encoding"]:
            return self._read(int(self.headers["content-length"] or 0), LARGEST_REQUEST)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, LARGEST_REQUEST - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise NotRelayed(413, f"Otto relays requests of up to {LARGEST_REQUEST >> 20} MiB.")
        return self.rfile.read(size)

    def _refuse(self, status: int, text: str) -> None:
        """In a shape that the clients of all four APIs can read."""
        error = {"type": "invalid_request_error", "code": status, "message": text}
        self.begin(status, {"content-type": "application/json", "x-should-retry": "false"})
        self.write(json.dumps({"type": "error", "error": error}).encode())
        self.end()
