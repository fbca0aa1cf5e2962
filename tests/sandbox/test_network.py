"""Every connection here goes to a loopback server that the test started. Other addresses are only judged."""

import socket
from ipaddress import IPv4Network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.errors import UsageError
from otto.sandbox.network import NetworkRules, parse, parse_all
from otto.sandbox.proxy import upstream
from tests.sandbox.rig import PYTHON, write

# Fetches each URL as any program would, or through the proxy even if it is on loopback.
FETCH = """
import os, sys, urllib.request
if sys.argv[1] == "proxied": os.environ["no_proxy"] = os.environ["NO_PROXY"] = ""
for url in sys.argv[2:]:
    try: print(urllib.request.urlopen(url, b"sent").read().decode())
    except OSError as error: print(getattr(error, "code", "unreachable"))
"""
# Sends its input to the proxy, and prints the answer.
RAW = """
import os, socket, sys
proxy = socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].rpartition(":")[2])))
proxy.sendall(sys.stdin.buffer.read())
sys.stdout.buffer.write(proxy.makefile("rb").read())
"""


def fetch(*urls, how="plainly"):
    return [PYTHON, "-ISc", FETCH, how, *urls]


def rules(hosts, services=(), mirrors=()):
    return NetworkRules.of(hosts, parse_all(services), parse_all(mirrors))


@pytest.fixture
def lookups(monkeypatch):
    """No name under .test is really looked up. `rebound.test` is loopback; the others are unknown."""
    asked, resolve = [], socket.getaddrinfo

    def stand_in(host, *rest, **options):
        if not host.endswith(".test"):
            return resolve(host, *rest, **options)
        asked.append(host)
        if host != "rebound.test":
            raise socket.gaierror
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", stand_in)
    return asked


@pytest.mark.parametrize(
    ("entry", "target", "listed"),
    [
        ("PyPI.test.", "pypi.test:443", True),
        ("pypi.test", "files.pypi.test:443", False),
        ("pypi.test:443", "pypi.test:22", False),
        ("*.pypi.test", "a.b.pypi.test:443", True),
        ("*.pypi.test", "notpypi.test:443", False),
        ("bücher.test", "xn--bcher-kva.test:443", True),
        ("https://pypi.test/simple", "pypi.test:443", True),
        ("", "pypi.test:443", False),
    ],
)
def test_an_entry_lists_its_own_hosts_only(entry, target, listed):
    assert rules({entry}).lists(parse(target)) is listed


LOCAL = st.one_of(st.ip_addresses(network=IPv4Network(net)) for net in ("127.0.0.0/8", "169.254.0.0/16"))


@settings(derandomize=True, max_examples=50)
@given(
    LOCAL.map(str) | LOCAL.map("::ffff:{}".format) | st.sampled_from(["::1", "::", "0.0.0.0", "fe80::1%1"])
)
def test_a_local_address_needs_its_exact_host_and_port(address):
    target, found = ("name.test", 8080), ["192.0.2.1", address]
    for hosts in (None, {"name.test"}, {"*.test:8080"}, {"name.test:80"}):
        assert not rules(hosts).admits(target, found)
        assert not rules(hosts).admits((address, 8080), [])
        assert rules(hosts).admits(target, found[:1])
    assert rules({"name.test:8080"}).admits(target, found)
    assert rules(None, mirrors=["http://name.test:8080/simple"]).admits(target, found)


@settings(derandomize=True, max_examples=100)
@given(st.text() | st.text("a.:[]/*@1 \r\n"))
def test_any_text_is_an_address_or_none(text):
    address = parse(text)
    assert address is None or (address[0].isascii() and address[0].split() == [address[0]])


def test_the_operators_no_proxy_is_kept():
    environ = {"HTTPS_PROXY": "proxy.test:3128", "no_proxy": ".inner.test"}
    assert upstream(environ, "https", ("pypi.test", 443)).hostname == "proxy.test"
    assert upstream(environ, "https", ("git.inner.test", 443)) is None


def test_the_machines_loopback_is_closed_even_to_an_open_network(rig, server, lookups):
    assert rig.says(fetch(f"http://{server.address}"), hosts=None) == "unreachable\n"

    names = {f"{host}:{server.server_port}" for host in ("127.0.0.1", "localhost", "127.1", "rebound.test")}
    finished = rig.run(fetch(*(f"http://{name}" for name in names), how="proxied"), hosts=None)

    assert rig.output.split() == ["403"] * 4
    assert (finished.reached, finished.refused) == (set(), names)
    assert server.seen == []


@pytest.mark.parametrize(
    ("kind", "named_by"), [("bwrap", "hosts"), ("bwrap", "service"), ("bwrap", "mirror"), ("srt", "hosts")]
)
def test_a_named_loopback_server_is_at_the_same_address_inside(rig, server, named_by):
    hosts = frozenset([server.address] if named_by == "hosts" else [])
    rig.services = [server.address] if named_by == "service" else []
    if named_by == "mirror":
        write(rig.home / ".npmrc", f"registry=http://{server.address}/")

    assert rig.says(fetch(f"http://{server.address}/a?b"), hosts=hosts) == "served\n"
    assert [(line, body) for line, _, body in server.seen] == [("POST /a?b HTTP/1.1", b"sent")]


@pytest.mark.parametrize("hosts", [frozenset(), None], ids=["closed", "open"])
@pytest.mark.parametrize("kind", ["none", "bwrap", "user", "srt"])
def test_a_service_of_ottos_is_reached_with_or_without_the_proxy_variables(rig, server, hosts, monkeypatch):
    monkeypatch.setattr("otto.sandbox.bubblewrap.PROXY_PORT", server.server_port)
    rig.environ["http_proxy"] = f"http://{server.address}"  # a request that went there would show its URL
    command = ["sh", "-c", '"$@"; env -i "$@"', "sh", *fetch(f"http://{server.address}/model")]

    assert rig.says(command, hosts=hosts, services=(server.address,)) == "served\n" * 2
    assert [line for line, _, _ in server.seen] == ["POST /model HTTP/1.1"] * 2


def test_a_service_keeps_its_name_for_a_program_that_knows_no_proxy(rig, server, lookups):
    rig.services = [f"rebound.test:{server.server_port}"]
    code = f"""import socket; database = socket.create_connection(("rebound.test", {server.server_port}))
database.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n"); database.shutdown(1); print(database.makefile().read())"""

    assert rig.says([PYTHON, "-ISc", code]).endswith("served\n")


def test_a_service_that_cannot_be_forwarded_is_refused_at_the_start(rig):
    rig.services = ["localhost:80"]
    with pytest.raises(UsageError, match="localhost:80"):
        rig.open()


def test_a_suite_can_serve_on_its_own_loopback(rig):
    code = "import socket as s; a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname())"
    assert rig.run([PYTHON, "-ISc", code]).code == 0


@pytest.mark.parametrize("kind", ["bwrap", "user", "srt"])
def test_later_jobs_reach_only_what_setup_reached(rig, server, lookups):
    rig.environ["http_proxy"] = f"http://me:secret@{server.address}"
    setup = rig.run(fetch("http://pypi.test/simple"), hosts=None)

    gate = rig.run(fetch("http://pypi.test/simple", "http://other.test/"), hosts=setup.reached)

    assert rig.output.split() == ["served", "403"]
    assert (setup.reached, gate.reached, gate.refused) == ({"pypi.test"}, {"pypi.test"}, {"other.test"})
    assert "other.test" not in lookups
    assert [line for line, _, _ in server.seen] == ["POST http://pypi.test/simple HTTP/1.1"] * 2
    assert server.seen[0][1]["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"


def test_a_tunnel_is_chained_through_the_operators_proxy(rig, server, lookups):
    rig.environ["HTTPS_PROXY"] = f"http://{server.address}"
    request = "CONNECT model.test:443 HTTP/1.1\r\n\r\nhello\n"

    said = rig.says([PYTHON, "-ISc", RAW], stdin=request, hosts=frozenset(["model.test"]))

    assert said == "HTTP/1.1 200 Connection established\n\nhello\n"
    assert [line for line, _, _ in server.seen] == ["CONNECT model.test:443 HTTP/1.1"]


def test_a_second_request_cannot_ride_on_an_allowed_one(rig, server, lookups):
    rig.environ["http_proxy"] = f"http://{server.address}"
    server.RequestHandlerClass = type("Open", (server.RequestHandlerClass,), {"protocol_version": "HTTP/1.1"})
    requests = (
        "GET http://pypi.test/ HTTP/1.1\r\nHost: other.test\r\n\r\nGET http://other.test/ HTTP/1.1\r\n\r\n"
    )

    rig.run([PYTHON, "-ISc", RAW], stdin=requests, hosts=frozenset(["pypi.test"]))

    assert [headers["Host"] for _, headers, _ in server.seen] == ["pypi.test"]


def test_a_body_in_chunks_is_passed_on_to_its_end(rig, server):
    def read_to_the_last_chunk(handler):
        server.seen.extend(iter(handler.rfile.readline, b"0\r\n"))
        handler.rfile.readline()

    server.RequestHandlerClass = type("Up", (server.RequestHandlerClass,), {"do_PUT": read_to_the_last_chunk})
    request = f"PUT http://{server.address}/ HTTP/1.1\r\n"
    request += "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"

    assert rig.run([PYTHON, "-ISc", RAW], stdin=request, hosts=frozenset([server.address])).code == 0
    assert server.seen == [b"2\r\n", b"ab\r\n"]


@pytest.mark.parametrize("sent", ["\r\n", "GET / HTTP/1.1\r\n\r\n", "CONNECT é:x HTTP/1.1\r\n\r\n"])
def test_nonsense_gets_a_400(rig, sent):
    assert rig.says([PYTHON, "-ISc", RAW], stdin=sent).startswith("HTTP/1.1 400")


def test_traffic_is_a_sign_of_life(rig, server, monkeypatch):
    monkeypatch.setattr("otto.sandbox.supervisor.Supervisor.cpu_seconds", lambda _: 0)
    rig.services = [server.address]
    code = f"""import socket, time; model = socket.create_connection({server.server_address})
while True: model.send(b"x"); time.sleep(0.1)"""

    assert rig.run([PYTHON, "-ISc", code], stall=1, timeout=1.5).cut == "timeout"
