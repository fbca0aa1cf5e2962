"""The whole state that the APIs answer from: the site, its repositories and the logs of their jobs."""

import secrets
from collections.abc import Iterator
from pathlib import Path

from otto.sim.repo import Repo
from otto.sim.site import Site
from otto.sim.state import Issue
from otto.sim.store import Files
from otto.sim.tracker import issues_in


class Hosting(Site):
    log_url: str  # known once it is served

    def __init__(self, root: Path, *, enterprise: bool, frozen: bool) -> None:
        super().__init__(root, enterprise=enterprise, frozen=frozen)
        self.repos: dict[str, Repo] = {}  # by every name that they have had, in lower case
        self.logs: dict[str, tuple[float, bytes]] = {}  # by a link's path: when it expires, and the content

    def create(self, name: str, files: Files | None = None, default_branch: str = "main") -> Repo:
        """Without `files` the repository is empty: it has no commit."""
        with self.lock:
            repo = self.repos[name.lower()] = Repo(self, self.repos, name, default_branch)
            if files is not None:
                repo.commit(default_branch, files, "Initial commit")
            return repo

    def all_issues(self) -> Iterator[Issue]:
        return issues_in(self.repos.values())

    def log_link(self, log: str) -> str:
        return self.signed_link(f"logs/{secrets.token_hex(8)}.txt", log.encode(), seconds=60)

    def signed_link(self, name: str, data: bytes, *, seconds: float) -> str:
        """An address on the other host, which takes no token."""
        path = f"/{secrets.token_hex(4)}/{name}"
        self.logs[path] = self.time() + seconds, data
        return f"{self.log_url}{path}?expires={seconds:g}&jwt={secrets.token_hex(8)}"
