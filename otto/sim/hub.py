"""A stand-in GitHub on loopback: REST, GraphQL and git over one state, with a clock of its own.

with Hub(folder) as hub:
    repo = hub.create("acme/shop", files={"README.md": "# Shop"})
    issue = repo.open_issue("Add a cart")
    ...  # point a client at hub.url, with hub.token
    assert hub.writes == []
"""

import base64
import itertools
import json
import secrets
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.utils import formatdate
from hashlib import sha256
from pathlib import Path
from typing import Self

from otto.sim import graph, rest, smart
from otto.sim.faults import Faults
from otto.sim.repo import Repo
from otto.sim.server import Server
from otto.sim.state import OWNER, Issue, Permission, Quota, SimComment, Token, User
from otto.sim.store import Files
from otto.sim.wire import DROP, Refusal, Request, Response

Hook = Callable[[Request], object]  # a Response (or DROP) replaces the hub's own; all else is ignored


class Hub:
    def __init__(self, root: Path, latency: float = 0.0, *, enterprise: bool = False, frozen: bool = False):
        """The clock follows the real one and jumps on `sleep`. If `frozen`, it only jumps."""
        self.root = root.absolute()
        self.latency = latency
        self.enterprise = enterprise  # an older Enterprise Server: no blockers, sub-issues or quota
        self.limits = {"core": 5000, "graphql": 5000}
        self.lock = threading.RLock()
        self.closed = threading.Event()
        self.requests: list[Request] = []
        self.log_requests: list[Request] = []  # those to the other host, which holds the logs of jobs
        self.before: list[Hook] = []
        self.after: list[Hook] = []
        self.faults = Faults(self)
        self.repos: dict[str, Repo] = {}  # by every name that they have had, in lower case
        self.users: dict[str, User] = {}
        self.tokens: dict[str, Token] = {}
        self.apps: dict[str, Token] = {}  # by App id: the token of which each minted one is a copy
        self.comments: dict[int, tuple[Issue, SimComment]] = {}
        self.token_life = 3600.0
        self._quotas: dict[tuple[str, str], Quota] = {}
        self._logs: dict[str, tuple[float, str]] = {}
        self._ids = itertools.count(5_000_000_001)  # past 32 bits, as real ones are
        self._start = time.time() if frozen else None
        self._slept = 0.0
        self._crashes: list[BaseException] = []
        self._servers: list[Server] = []
        self.token = self.token_for(OWNER, "admin")

    def __enter__(self) -> Self:
        self._servers = [Server(self._handle), Server(self._handle_log)]
        self.url = self._servers[0].url
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        for server in self._servers:
            server.close()
        if self._crashes:  # a client took it for a 500, and may have carried on
            raise self._crashes[0]

    def time(self) -> float:
        return (self._start or time.time()) + self._slept

    def sleep(self, seconds: float, /) -> None:
        with self.lock:
            self._slept += seconds

    def now(self) -> int:
        return int(self.time())

    def next_id(self) -> int:
        return next(self._ids)

    def create(self, name: str, files: Files | None = None, default_branch: str = "main") -> Repo:
        """Without `files` the repository is empty: it has no commit."""
        with self.lock:
            repo = self.repos[name.lower()] = Repo(self, name, default_branch)
            if files is not None:
                repo.commit(default_branch, files, "Initial commit")
            return repo

    def all_issues(self) -> Iterator[Issue]:
        return (issue for repo in set(self.repos.values()) for issue in repo.issues.values())

    def user(self, login: str, role: Permission | None = None) -> User:
        """An account, made on first mention. A login that ends in [bot] is a bot."""
        with self.lock:
            user = self.users.get(login.lower()) or User(1001 + len(self.users), login)
            user.role = role or user.role
            self.users[login.lower()] = user
            return user

    def token_for(self, login: str, role: Permission | None = None, *, lacks: Iterable[str] = ()) -> str:
        """`lacks` names permissions, such as "checks", "workflows" or "issues:write"."""
        user = self.user(login, role)
        if user.is_bot:
            secret = f"ghs_{user.id}_" + ".".join(secrets.token_urlsafe(size) for size in (27, 240, 64))
        else:
            secret = f"github_pat_{secrets.token_hex(41)}" if lacks else f"ghp_{secrets.token_hex(18)}"
        self.tokens[secret] = Token(user, frozenset(lacks))
        return secret

    def install_app(self, slug: str = "otto", *, lacks: Iterable[str] = ()) -> int:
        """Install an App everywhere and give its id. Any key will do: signatures are not checked."""
        user = self.user(f"{slug}[bot]")
        self.apps[str(user.id)] = Token(user, frozenset(lacks))
        return user.id

    def revoke(self, token: str) -> None:
        del self.tokens[token]

    def expire_app_tokens(self) -> None:
        with self.lock:
            for token in self.tokens.values():
                if token.user.is_bot:
                    token.expires_at = 0

    def quota(self, login: str = OWNER, resource: str = "core") -> Quota:
        quota = self._quotas.get((login, resource))
        if not quota or quota.reset <= self.time():
            quota = self._quotas[login, resource] = Quota(0, self.now() + 3600)
        return quota

    def log_link(self, log: str) -> str:
        path = f"/logs/{secrets.token_hex(8)}.txt"
        self._logs[path] = self.time() + 60, log
        return self._servers[1].url + path

    @property
    def calls(self) -> list[Request]:
        return [request for request in self.requests if request.kind != "git"]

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
        until, log = self._logs.get(request.path, (0, ""))
        request.status = 401 if "authorization" in request.headers else 200 if self.time() < until else 403
        body = log.encode() if request.status == 200 else b""
        return Response(request.status, body, {"Content-Type": "text/plain"})


def _run(hooks: list[Hook], request: Request) -> Response | None:
    return next((said for hook in list(hooks) if isinstance(said := hook(request), Response)), None)


def _classify(request: Request) -> None:
    if smart.PATH.fullmatch(request.path):
        request.kind, request.updates = "git", smart.updates(request)
        return
    if request.path in ("/graphql", "/api/graphql"):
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
