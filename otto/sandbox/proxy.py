"""A job's only way out: an HTTP proxy that keeps to the rules, and plain forwards to named services."""

import base64
import re
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from urllib.parse import SplitResult, unquote, urlsplit

from otto.sandbox.network import Address, NetworkRules, authority, is_local, parse
from otto.sandbox.output import BLOCK

MAX_CONNECTIONS = 256
MAX_HEADERS = 200
CONNECT_SECONDS = 30
HOP_HEADERS = {b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"}


class Rejected(Exception):
    """The status and the sentence that the client gets."""


def upstream(environ: Mapping[str, str], scheme: str, target: Address) -> SplitResult | None:
    """The operator's own proxy for this target, if there is one."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    def setting(name: str) -> str:
        return environ.get(f"{name}_proxy") or environ.get(f"{name.upper()}_PROXY", "")

    url = setting(scheme) or setting("all")
    if not url or is_local(target[0]) or proxy_bypass_environment(authority(target), {"no": setting("no")}):
        return None
    parent = urlsplit(url if "://" in url else f"http://{url}")
    if parent.scheme != "http":
        raise Rejected(502, f"Otto can chain to an http:// proxy only, not to {parent.scheme}://.")
    return parent


def login(parent: SplitResult | None) -> list[bytes]:
    """The header that the operator's proxy wants, if any."""
    if not parent or not parent.username:
        return []
    pair = unquote(f"{parent.username}:{parent.password or ''}").encode()
    return [b"Proxy-Authorization: Basic " + base64.b64encode(pair)]


def refusal(status: int, text: str) -> bytes:
    return f"HTTP/1.1 {status} {text}\r\nConnection: close\r\n\r\n{text}\n".encode()


def read_head(stream: BufferedReader) -> list[bytes]:
    head: list[bytes] = []
    while line := stream.readline(BLOCK).rstrip(b"\r\n"):
        head.append(line)
        if len(head) > MAX_HEADERS or b"\r" in line:
            raise ValueError
    return head


def blocks(stream: BufferedReader, size: float = float("inf")) -> Iterator[bytes]:
    while size > 0 and (block := stream.read1(int(min(size, BLOCK)))):
        size -= len(block)
        yield block


def body(stream: BufferedReader, headers: Mapping[bytes, bytes]) -> Iterator[bytes]:
    """One request's body and no more: a second request on the connection would not have been checked."""
    if b"transfer-encoding" not in headers:
        yield from blocks(stream, int(headers.get(b"content-length", 0)))
        return
    while (size := int(stream.readline(BLOCK).partition(b";")[0], 16)) > 0:
        yield b"%x\r\n" % size
        yield from blocks(stream, size + 2)
    read_head(stream)
    yield b"0\r\n\r\n"


class Proxy:
    """Serves one job. Its runner calls `accept`, and each connection gets threads of its own."""

    def __init__(self, rules: NetworkRules, environ: Mapping[str, str]) -> None:
        self.rules, self._environ = rules, environ
        # Where the supervisor listens in the sandbox, and the service behind it. None is the proxy itself.
        self.inside: dict[Address, Address | None] = {}
        self.listeners: list[socket.socket] = []
        self.reached: set[str] = set()
        self.refused: set[str] = set()
        self.last_traffic = 0.0
        self._open: set[socket.socket] = set()
        self._slots = threading.Semaphore(MAX_CONNECTIONS)

    def listen(self) -> int:
        """Serve on the machine's own loopback, for a job that has no network namespace from Otto."""
        return int(self.adopt(socket.create_server(("127.0.0.1", 0))).getsockname()[1])

    def adopt(self, listener: socket.socket) -> socket.socket:
        listener.set_inheritable(False)
        self.listeners.append(listener)
        return listener

    def accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            client, _ = listener.accept()
            client.setblocking(True)
            if not self._slots.acquire(blocking=False):
                client.close()
                return
            service = self.inside.get(listener.getsockname()[:2])
            try:
                threading.Thread(target=self._serve, args=(client, service), daemon=True).start()
            except RuntimeError:  # the machine is out of processes, and the runner must go on to end the job
                self._slots.release()
                client.close()

    def close(self) -> None:
        for listener in self.listeners:
            listener.close()
        for connection in self._open.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def _holding(self, connection: socket.socket) -> Iterator[BufferedReader]:
        self._open.add(connection)
        try:
            with connection, connection.makefile("rb") as stream:
                connection.settimeout(None)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield stream
        finally:
            self._open.discard(connection)

    def _serve(self, client: socket.socket, service: Address | None) -> None:
        with suppress(OSError), ExitStack() as stack:
            stack.callback(self._slots.release)
            asked = stack.enter_context(self._holding(client))
            try:
                if service:
                    server = socket.create_connection(service, CONNECT_SECONDS)
                    self._relay(client, blocks(asked), server, stack.enter_context(self._holding(server)))
                else:
                    self._request(client, asked, stack)
            except Rejected as rejected:
                client.sendall(refusal(*rejected.args))
            except ValueError:
                client.sendall(refusal(400, "Not a proxy request."))

    def _request(self, client: socket.socket, asked: BufferedReader, stack: ExitStack) -> None:
        first, *lines = read_head(asked)
        method, where, version = first.decode("ascii").split()
        tunnel, target = method == "CONNECT", parse(where)
        if not target or not target[1] or not (tunnel or where.lower().startswith("http://")):
            raise ValueError
        server, parent = self._connect(target, "https" if tunnel else "http")
        answer = stack.enter_context(self._holding(server))
        host = authority(target)
        if tunnel:
            if parent:
                head = [f"CONNECT {host} HTTP/1.1\r\nHost: {host}".encode(), *login(parent)]
                server.sendall(b"\r\n".join([*head, b"\r\n"]))
                reply = read_head(answer)
                if not reply or not re.match(rb"\S+\s+200(\s|$)", reply[0]):
                    raise Rejected(502, f"The operator's proxy refused {host}.")
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            self._relay(client, blocks(asked), server, answer)
            return
        url, host = urlsplit(where), host.removesuffix(":80")
        path = url.path or "/"
        if url.query:
            path += f"?{url.query}"
        if parent:
            path = f"http://{host}{path}"
        head = [f"{method} {path} {version}\r\nHost: {host}\r\nConnection: close".encode()]
        headers = {}
        for line in lines:
            name, _, value = line.partition(b":")
            name = name.strip().lower()
            headers[name] = value
            if name not in HOP_HEADERS:
                head.append(line)
        server.sendall(b"\r\n".join([*head, *login(parent), b"\r\n"]))
        self._relay(client, body(asked, headers), server, answer, half_close=False)

    def _connect(self, target: Address, scheme: str) -> tuple[socket.socket, SplitResult | None]:
        """A connection to the target, or to the operator's proxy, which is then returned too."""
        host, port = target
        listed, resolved = self.rules.lists(target), []
        if listed:
            with suppress(OSError):  # behind a proxy, only the proxy may know the name
                found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
                resolved = [str(address[0]) for *_, address in found]
        if not (listed and self.rules.admits(target, resolved)):
            if len(self.refused) < MAX_CONNECTIONS:
                # Recorded as network.allow would have to name it.
                name_is_enough = port in (80, 443) and not listed
                self.refused.add(authority((host, 0) if name_is_enough else target))
            raise Rejected(403, f"Otto's sandbox does not allow {authority(target)}. See network.allow.")
        parent = upstream(self._environ, scheme, target)
        # Connect to the addresses that were checked: a second look-up could give others.
        addresses = [(ip, port) for ip in resolved]
        if parent:
            addresses = [(parent.hostname or "", parent.port or 80)]
        for address in addresses:
            with suppress(OSError):
                server = socket.create_connection(address, CONNECT_SECONDS)
                self.reached.add(authority((host, 0)))  # listed with its port, it could be a local address
                return server, parent
        raise Rejected(502, f"Otto could not connect to {authority(target)}.")

    def _relay(
        self,
        client: socket.socket,
        sent: Iterator[bytes],
        server: socket.socket,
        answer: BufferedReader,
        half_close: bool = True,
    ) -> None:
        def copy(source: Iterator[bytes], sink: socket.socket, close: bool) -> None:
            with suppress(OSError, ValueError):
                for block in source:
                    self.last_traffic = time.monotonic()
                    sink.sendall(block)
            if close:
                with suppress(OSError):
                    sink.shutdown(socket.SHUT_WR)

        sending = threading.Thread(target=copy, args=(sent, server, half_close), daemon=True)
        sending.start()
        copy(blocks(answer), client, True)
        sending.join()
