"""What git's HTTP client sends, and what Otto makes of a server that only ever says no."""

import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from otto.model.errors import Outage
from otto.workspace import remote
from tests.workspace.origin import MAIN, TOKEN, write


class Naysayer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        if not self.server.open.is_set():
            self.server.open.wait()
            return
        self.send_response(self.server.status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"No to {TOKEN} and {self.headers['Authorization']}\n".encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Naysayer) as server:
        server.seen, server.status, server.open = [], 404, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.open.set()
        server.shutdown()


def basic(token):
    return b64encode(f"x-access-token:{token}".encode()).decode()


def test_a_refused_token_is_read_anew_once(server, open_mirror):
    server.status = 401
    mirror = open_mirror(f"{server.url}/acme/shop.git", iter(["first", "second"]).__next__)
    with pytest.raises(Outage, match="refused the token"):
        mirror.fetch(MAIN)
    assert [header for _, header in server.seen] == [f"Basic {basic('first')}", f"Basic {basic('second')}"]


@pytest.mark.parametrize(
    ("status", "tries"), [(403, 1), (404, 1), (429, remote.ATTEMPTS), (503, remote.ATTEMPTS)]
)
def test_only_what_may_pass_is_retried_and_the_token_shows_nowhere(
    tmp_path, server, open_mirror, status, tries
):
    server.status = status
    with pytest.raises(Outage, match="could not fetch") as failure:
        open_mirror(f"{server.url}/acme/corrupt.git").fetch(MAIN)

    assert len(server.seen) == tries
    kept = [path.read_text() for path in tmp_path.glob("[ms]*/**/*") if path.is_file()]
    assert not any(TOKEN in text or basic(TOKEN) in text for text in [str(failure.value), *kept])


def test_a_server_that_hangs_meets_a_deadline(server, open_mirror):
    server.open.clear()
    mirror = open_mirror(f"{server.url}/acme/shop.git")
    result = mirror.remote.run("ls-remote", mirror.remote.url, cwd=mirror.repository.path, timeout=0.1)
    assert isinstance(mirror.remote.failure("reach", result), remote.PassingFailure)
    assert "timed out" in result.err


def test_the_operators_proxy_serves_but_not_their_url_rewrites(tmp_path, monkeypatch, server, open_mirror):
    url = f"{server.url}/acme/shop.git"
    rewrite = f'[url "{server.url}/elsewhere/"]\ninsteadOf = {server.url}/acme/\n'
    write(tmp_path, {".gitconfig": f"[http]\nproxy = {server.url}\n{rewrite}"})
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(Outage):
        open_mirror(url).fetch(MAIN)
    assert server.seen[0][0].startswith(url)  # only a proxy is asked for a whole URL
