"""Otto's view of one repository: the Workspace of otto.ports."""

import re
import tempfile
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from otto.model.errors import OttoError, Outage, UsageError
from otto.model.evidence import Change
from otto.ports import Clock
from otto.workspace.command import HUGE, split
from otto.workspace.copy import WorkingCopy
from otto.workspace.remote import Remote
from otto.workspace.repository import ABSENT, GITLINK, REF, Entry, Repository, folders_of, literal
from otto.workspace.store import Store

LEASE = "refs/otto/lease"
STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


class Mirror:
    """`root` lasts between runs and may be shared by several. `scratch` is this run's alone."""

    def __init__(
        self,
        root: Path,
        scratch: Path,
        url: str,
        token: Callable[[], str],
        author: tuple[str, str],
        clock: Clock,
    ) -> None:
        self.remote = Remote(url, token, clock.sleep)
        self.lease_tip: str | None = None  # as last seen: "" if there was none, None before the first look
        self._root, self._scratch = root.resolve(), scratch.resolve()
        self._author, self._clock = author, clock
        self._opening = threading.Lock()
        self._repository: Repository | None = None

    @property
    def repository(self) -> Repository:
        with self._opening:
            try:
                self._repository = self._repository or Repository(
                    Store(self._root, self.remote), self._scratch, self._author, self._clock
                )
            except OSError as error:
                raise Outage(f"Otto cannot keep its mirror in {self._root}: {error}.") from error
            return self._repository

    def close(self) -> None:
        """Let the next run tidy the mirror. Without this, that waits until this object is collected."""
        if self._repository:
            self._repository.store.close()

    def fetch(self, *refs: str) -> dict[str, str]:
        tips = self.repository.store.fetch({LEASE, *filter(REF.fullmatch, refs)})
        self.lease_tip = tips.get(LEASE, "")
        return {ref: tips[ref] for ref in refs if ref in tips}

    def copy(self, name: str, commit: str, branch: str = "work") -> WorkingCopy:
        if not REF.fullmatch(f"refs/heads/{branch}"):
            raise UsageError(f"{branch!r} cannot be the name of a branch.")
        repository = self.repository
        folder = tempfile.mkdtemp(prefix=re.sub(r"\W", "-", name)[:40] + "-", dir=self._scratch)
        copy = WorkingCopy(repository, Path(folder), branch)
        try:
            copy.checkout(commit)
        except BaseException:
            copy.remove()
            raise
        return copy

    def changes(self, old: str, new: str) -> tuple[Change, ...]:
        fields = split(
            self.repository.git("diff-tree", "-r", "-z", "--no-renames", "--end-of-options", old, new, "--")
        )
        rows = {path: head.split() for head, path in zip(fields[::2], fields[1::2], strict=True)}
        sizes = self._sizes(
            {blob for _, mode, _, blob, status in rows.values() if status != "D" and mode != GITLINK}
        )
        return tuple(
            Change(path, STATUS.get(status, "modified"), mode, sizes.get(blob, 0))
            for path, (_, mode, _, blob, status) in rows.items()
        )

    def diff(self, old: str, new: str, paths: Collection[str] = ()) -> str:
        # Git would load a huge file only to call it binary.
        huge = [c.path for c in self.changes(old, new) if c.size > HUGE and (not paths or c.path in paths)]
        chosen = (*literal(*paths), *(f":(top,literal,exclude){path}" for path in huge))
        # With no work tree and no index, git finds no .gitattributes that could call text binary.
        out = self.repository.git(
            "diff-tree", "-p", "--no-renames", "--end-of-options", old, new, "--", *chosen
        )
        return out.decode(errors="replace") + "".join(
            f"File {path!r} is too large to show\n" for path in huge
        )

    def read(self, commit: str, path: str) -> bytes | None:
        if not _inside(path):
            return None
        rows = split(self.repository.git("ls-tree", "-lz", "--end-of-options", commit, *literal(path)))
        if not rows or rows[0].split()[1] != "blob":
            return None
        blob, size = rows[0].split()[2:4]
        if int(size) > HUGE:
            raise OttoError(f"{path} is over 100 MB, which is more than GitHub accepts.")
        return self.repository.git("cat-file", "blob", blob)

    def paths(self, commit: str, under: str = "") -> list[str]:
        under = under.strip("/")
        return list(self.repository.entries(commit, *([under] if under else [])))

    def edit(self, commit: str, files: Mapping[str, bytes]) -> str:
        if outside := [path for path in files if not _inside(path)]:
            raise UsageError(f"{outside[0]!r} is not a path inside the repository.")
        before = self.repository.entries(commit, *files)
        entries = {}
        for path, content in files.items():
            mode = "100755" if before.get(path, ABSENT).mode == "100755" else "100644"
            entries[path] = Entry(mode, self.repository.line("hash-object", "-w", "--stdin", stdin=content))
        return self.repository.amend(commit, entries)

    def overlay(self, commit: str, source: str, paths: Collection[str]) -> str:
        wanted = {path.rstrip("/") for path in paths}
        entries = dict.fromkeys(self.repository.entries(commit), ABSENT) | self.repository.entries(source)
        chosen = {p: entry for p, entry in entries.items() if not wanted.isdisjoint((p, *folders_of(p)))}
        return self.repository.amend(commit, chosen)

    def merge(self, ours: str, theirs: str) -> tuple[str, tuple[str, ...]]:
        options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
        fields = split(self.repository.git("merge-tree", *options, ours, theirs, fine=(0, 1)))
        if not fields:
            raise Outage(f"git cannot merge {theirs} into {ours}: both must be commits that were fetched.")
        return fields[0], tuple(filter(None, fields[1:]))

    def merge_base(self, one: str, other: str) -> str | None:
        return self.repository.line("merge-base", "--end-of-options", one, other, fine=(0, 1)) or None

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        return self.repository.commit(tree, list(parents), message)

    def message(self, commit: str) -> str:
        raw = self.repository.git("cat-file", "-p", commit)
        return raw.partition(b"\n\n")[2].decode(errors="replace").rstrip("\n")

    def _sizes(self, blobs: Collection[str]) -> dict[str, int]:
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        sizes = self.repository.git("cat-file", "--batch-check=%(objectsize)", stdin=asked) if blobs else b""
        return dict(zip(blobs, map(int, sizes.split()), strict=True))


def _inside(path: str) -> bool:
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))
