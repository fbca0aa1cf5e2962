import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.sandbox.rig import Rig


@pytest.fixture
def kind():
    return "bwrap"


@pytest.fixture
def rig(kind):
    # Not tmp_path, which no other user may enter.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        root = Path(folder).resolve()
        root.chmod(0o755)
        yield Rig(root, kind)


@pytest.fixture
def mark():
    """A length of sleep by which one test knows its own processes."""
    return f"600.{int.from_bytes(os.urandom(4))}"


class Recorder(BaseHTTPRequestHandler):
    """A web server, or an operator's proxy whose tunnels are an echo."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.requestline, dict(self.headers), body))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.rfile.readline() if self.command == "CONNECT" else b"served")

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
