"""What all repositories share: the clock, the ids, the accounts, and their tokens and quotas."""

import itertools
import secrets
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from otto.sim.state import OWNER, Issue, Permission, Quota, SimComment, Token, Upload, User


class Site:
    url: str  # known once it is served

    def __init__(self, root: Path, *, enterprise: bool, frozen: bool) -> None:
        """The clock follows the real one and jumps on `sleep`. If `frozen`, it only jumps."""
        self.root = root.absolute()
        self.enterprise = enterprise  # an older Enterprise Server: no blockers, sub-issues or quota
        self.limits = {"core": 5000, "graphql": 5000}
        self.lock = threading.RLock()
        self.users: dict[str, User] = {}
        self.tokens: dict[str, Token] = {}
        self.apps: dict[str, Token] = {}  # by App id: the token of which each minted one is a copy
        self.comments: dict[int, tuple[Issue, SimComment]] = {}
        self.uploads: dict[str, Upload] = {}  # by the path of their address
        self.token_life = 3600.0
        self._quotas: dict[tuple[str, str], Quota] = {}
        self._ids = itertools.count(5_000_000_001)  # past 32 bits, as real ones are
        self._start = time.time() if frozen else None
        self._slept = 0.0
        self.token = self.token_for(OWNER, "admin")

    def time(self) -> float:
        return (self._start or time.time()) + self._slept

    def sleep(self, seconds: float, /) -> None:
        with self.lock:
            self._slept += seconds

    def now(self) -> int:
        return int(self.time())

    def next_id(self) -> int:
        return next(self._ids)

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
