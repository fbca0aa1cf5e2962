"""Signed commits. The operator's key is used here, by Otto's own git, and by no job."""

import os
import re
from functools import cached_property
from pathlib import Path

from otto.model.errors import Outage
from otto.workspace.command import operator_settings, run
from otto.workspace.repository import RunRepository

TIMEOUT = 60  # a key may wait for a passphrase that nobody is there to type
_SETTINGS = r"^(commit\.gpgsign|user\.(name|email|signingkey)|gpg\..*)$"
_REMEDY = (
    "Unlock the key for Otto's user, or give Otto a git configuration that does not sign: "
    "point GIT_CONFIG_GLOBAL at it."
)


class OperatorKey:
    """What the operator's own git is set to sign with."""

    @cached_property
    def _settings(self) -> dict[str, str]:
        return operator_settings(_SETTINGS)

    def committer(self, author: tuple[str, str]) -> tuple[str, str] | None:
        """None if git is not set to sign. GitHub holds a signature against the committer's keys."""
        if self._settings.get("commit.gpgsign", "").lower() not in ("true", "yes", "on", "1"):
            return None
        return self._settings.get("user.name") or author[0], self._settings.get("user.email") or author[1]

    def files(self) -> list[Path]:
        """Where a key may lie outside the home, which no job sees anyway."""
        key = self._settings.get("user.signingkey", "") if self._settings.get("gpg.format") == "ssh" else ""
        names = dict.fromkeys(filter(None, (os.environ.get("GNUPGHOME"), key, key.removesuffix(".pub"))))
        return [Path(name) for name in names if name.startswith("/") and os.path.lexists(name)]

    def sign(self, repository: RunRepository, commit: str) -> str:
        """The same files, parents, author and message, as a signed commit."""
        committer = self.committer(repository.author)
        assert committer
        header, _, message = repository.objects.read(commit).partition(b"\n\n")
        text = header.decode(errors="replace")
        author = re.findall(r"^author (.*) <(.*)> (.*)$", text, re.M)[0]
        people = {"AUTHOR": author, "COMMITTER": (*committer, author[2])}
        env = {
            f"GIT_{role}_{key}": value
            for role, person in people.items()
            for key, value in zip(("NAME", "EMAIL", "DATE"), person, strict=True)
        }
        parents = [word for parent in _parents(header) for word in ("-p", parent)]
        result = run(
            *("commit-tree", "-S", repository.objects.tree(commit), *parents),
            cwd=repository.path,
            env=env,
            settings=self._settings,
            stdin=message,
            timeout=TIMEOUT,
        )
        if result.code:
            raise Outage(f"Your git is set to sign commits, and could not. {_REMEDY}\n{result.err[-1000:]}")
        return result.out.decode().strip()


def is_signed(repository: RunRepository, commit: str) -> bool:
    return b"\ngpgsig " in _header(repository, commit)


def fetch_twin(repository: RunRepository, twin: str, commit: str) -> None:
    """Fetch what GitHub made of `commit`. No ref leads to it, and it must have the same files and parents."""
    remote = repository.store.remote
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", f"--negotiation-tip={commit}")
    remote.insist("fetch from", "fetch", *options, "--", remote.url, twin, cwd=repository.path)
    ours, theirs = (
        (repository.objects.tree(each), _parents(_header(repository, each))) for each in (commit, twin)
    )
    if ours != theirs:
        raise Outage(f"GitHub signed {twin[:7]}, which is not the change that Otto gave it.")


def _header(repository: RunRepository, commit: str) -> bytes:
    return repository.objects.read(commit).partition(b"\n\n")[0]


def _parents(header: bytes) -> list[str]:
    return [parent.decode() for parent in re.findall(rb"^parent (\w+)$", header, re.M)]
