"""A stand-in GitHub on loopback: REST, GraphQL and git over one state, with a clock of its own.

with Hub(folder) as hub:
    repo = hub.create("acme/shop", files={"README.md": "# Shop"})
    issue = repo.open_issue("Add a cart")
    ...  # point a client at hub.url, with hub.token
    assert hub.writes == []
"""

import base64
import json
import threading
import traceback
from contextlib import suppress
from email.utils import formatdate
from hashlib import sha256
from pathlib import Path
from typing import Self

from otto.sim import graph, rest, smart, uploads
from otto.sim.faults import Faults, Hook
from otto.sim.hosting import Hosting
from otto.sim.server import Server
from otto.sim.state import Token
from otto.sim.wire import DROP, Refusal, Request, Response


class Hub(Hosting):
    """Serves the state, and keeps every request for a test to read."""

    def __init__(self, root: Path, latency: float = 0.0, *, enterprise: bool = False, frozen: bool = False):
        super().__init__(root, enterprise=enterprise, frozen=frozen)
        self.latency = latency
        self.closed = threading.Event()
        self.requests: list[Request] = []
        self.log_requests: list[Request] = []  # those to the other host, which holds logs and attachments
        self.before: list[Hook] = []
        self.after: list[Hook] = []
        self.faults = Faults(self, self.before, self.after, self.closed)
        self._crashes: list[BaseException] = []
        self._servers: list[Server] = []

    def __enter__(self) -> Self:
        self._servers = [Server(self._handle), Server(self._handle_log)]
        self.url, self.log_url = (server.url for server in self._servers)
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        for server in self._servers:
            server.close()
        if self._crashes:  # a client took it for a 500, and may have carried on
            raise self._crashes[0]

    @property
    def calls(self) -> list[Request]:
        return [request for request in self.requests if request.kind in ("rest", "graphql")]

    @property
    def writes(self) -> list[Request]:
        """Attempts, whatever came of them, pushes included."""
        return [request for request in self.requests if request.is_write]

    @property
    def pushes(self) -> list[Request]:
        return [request for request in self.requests if request.updates]

    def _handle(self, request: Request) -> Response:
        try:
            _classify(request)
            token = self.tokens.get(_secret(request))
            request.login, request.time = token.user.login if token else None, self.time()
            self.requests.append(request)
            if self.latency:
                self.closed.wait(self.latency)
            answer = _run(self.before, request)
            if not answer:
                answer = self._serve(request)
                request.status, request.served = answer.status, True
                answer = _run(self.after, request) or answer
        except BaseException as error:  # a test's failed assertion in a hook need not be an Exception
            if not self.closed.is_set():
                self._crashes.append(error)
            answer = Response(500, {"message": traceback.format_exc()})
        request.status = answer.status
        if answer is DROP:
            return DROP
        return Response(
            answer.status, answer.body, {"Date": formatdate(self.time(), usegmt=True), **answer.headers}
        )

    def _serve(self, request: Request) -> Response:
        token = self.tokens.get(_secret(request))
        if token and token.expires_at <= self.time():
            token = None
        if request.kind == "git":
            return smart.serve(self, request, token)
        with self.lock:
            if request.kind == "web":
                return uploads.serve(self, request, _secret(request))
            try:
                if token:
                    return self._metered(request, token)
                return rest.serve_app(self, request, _secret(request))
            except Refusal as refusal:
                return refusal.answer

    def _metered(self, request: Request, token: Token) -> Response:
        resource = "graphql" if request.kind == "graphql" else "core"
        quota, limit = self.quota(token.user.login, resource), self.limits[resource]
        free = self.enterprise or request.path == "/rate_limit"
        if quota.used >= limit and not free:
            return self.faults.limited(request, reset=quota.reset)
        if request.kind == "graphql":
            answer, cost = graph.serve(self, request, token)
        else:
            answer = _conditional(request, rest.serve(self, request, token))
            cost = int(answer.status != 304)
        if not free:
            quota.used += cost
        if not self.enterprise:
            left = max(0, limit - quota.used)
            facts = {"limit": limit, "remaining": left, "used": quota.used, "reset": quota.reset}
            answer.headers |= {f"x-ratelimit-{name}": str(value) for name, value in facts.items()}
            answer.headers["x-ratelimit-resource"] = resource
        return answer

    def _handle_log(self, request: Request) -> Response:
        self.log_requests.append(request)
        until, data = self.logs.get(request.path, (0, b""))
        is_signed = self.time() < until and request.query.keys() == {"expires", "jwt"}
        request.status = 401 if "authorization" in request.headers else 200 if is_signed else 403
        body = data if request.status == 200 else b""
        return Response(request.status, body, {"Content-Type": "text/plain"})


def _run(hooks: list[Hook], request: Request) -> Response | None:
    return next((said for hook in list(hooks) if isinstance(said := hook(request), Response)), None)


def _classify(request: Request) -> None:
    if smart.PATH.fullmatch(request.path):
        request.kind, request.updates = "git", smart.updates(request)
        return
    if request.path.startswith(uploads.PREFIX):
        request.kind = "web"
    elif request.path in ("/graphql", "/api/graphql"):
        request.kind, request.path = "graphql", "/graphql"
    elif request.path.startswith("/api/v3/"):
        request.prefix, request.path = "/api/v3", request.path.removeprefix("/api/v3")
    with suppress(ValueError):
        request.body = json.loads(request.data)


def _secret(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return "" if request.kind == "git" else value


def _conditional(request: Request, answer: Response) -> Response:
    if request.method != "GET" or answer.status != 200:
        return answer
    body = answer.encoded()
    tag = f'W/"{sha256(_secret(request).encode() + body).hexdigest()}"'  # a new token, new tags
    if request.headers.get("if-none-match") == tag:
        return Response(304, None, {"ETag": tag})
    return Response(200, body, {**answer.headers, "ETag": tag})
