"""Otto's view of one repository: the Workspace of otto.ports."""

import os
import re
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from otto.files.removal import remove
from otto.model.errors import OttoError, Outage, UsageError
from otto.model.evidence import Change
from otto.ports import Clock, Owner
from otto.workspace import lfs, outgoing, signing
from otto.workspace.command import HUGE, REF, split
from otto.workspace.copy import WorkingCopy
from otto.workspace.objects import ABSENT, FILE, FOLDER, GITLINK, PROGRAM, ObjectReader, TreeEntry
from otto.workspace.other_remotes import Login, OtherRemotes
from otto.workspace.remote import Remote
from otto.workspace.repository import RunRepository
from otto.workspace.store import MirrorStore
from otto.workspace.trees import amend

LEASE = "refs/otto/lease"


class Mirror:
    """`root` lasts between runs and may be shared by several. `scratch` is this run's alone.

    `renew` is called when GitHub refuses the token, before `token` is asked again. `for_reading` gives
    the login for a submodule on the same GitHub, by its repository's name.
    """

    def __init__(
        self,
        root: Path,
        scratch: Path,
        url: str,
        token: Callable[[], str],
        author: tuple[str, str],
        clock: Clock,
        renew: Callable[[], object] = lambda: None,
        for_reading: Callable[[str], Login] | None = None,
    ) -> None:
        self._others = OtherRemotes(token, renew, for_reading, clock.sleep)
        self.remote = Remote(url, token, renew, clock.sleep)
        self.lease_tip: str | None = None  # as last seen: "" if there was none, None before the first look
        self.holds_lease = False
        self._root, self._scratch = root.resolve(), scratch.resolve()
        self._author, self._clock = author, clock
        self._key = signing.OperatorKey()
        self._opened = ExitStack()

    @cached_property
    def store(self) -> MirrorStore:
        try:
            store = MirrorStore(self._root, self.remote, self._others)
        except OSError as error:
            raise Outage(f"Otto cannot keep its mirror in {self._root}: {error}.") from error
        self._opened.callback(store.close)
        return store

    @cached_property
    def repository(self) -> RunRepository:
        try:
            repository = RunRepository(self.store, self._scratch, self._author, self._clock)
        except OSError as error:
            raise Outage(f"Otto cannot write to {self._scratch}: {error}.") from error
        self._opened.callback(repository.objects.close)
        return repository

    @property
    def _objects(self) -> ObjectReader:
        return self.repository.objects

    def close(self) -> None:
        """Let the next run tidy the mirror. Without this, that waits until this object is collected."""
        self._opened.close()

    def fetch(self, *refs: str) -> dict[str, str]:
        """The lease comes along, which saves a request, unless this run holds it and wants other refs."""
        wanted = set(filter(REF.fullmatch, refs))
        if not (wanted and self.holds_lease):
            wanted.add(LEASE)
        tips = self.repository.store.fetch(wanted)
        if LEASE in wanted:
            self.lease_tip = tips.get(LEASE, "")
        return {ref: tips[ref] for ref in refs if ref in tips}

    def copy(self, name: str, commit: str, branch: str = "work") -> WorkingCopy:
        repository = self.repository
        label = re.sub(r"\W", "-", name)[:40]
        folder = Path(tempfile.mkdtemp(prefix=f"{label}-", dir=self._scratch))
        try:
            copy = WorkingCopy(repository, folder)
            copy.use_base(commit)
            copy.checkout(commit, branch=branch)
        except BaseException:
            remove(folder)
            raise
        return copy

    def copy_in(self, folder: Path, owner: Owner) -> WorkingCopy:
        return WorkingCopy(self.repository, folder, owner)

    def tree(self, commit: str) -> str:
        return self._objects.tree(commit)

    def search(self, commit: str, words: Collection[str]) -> list[str]:
        # To git an empty pattern matches everything, and a line break starts another pattern.
        patterns = "".join(f"{word}\n" for word in words if word and "\n" not in word)
        if not patterns:
            return []
        tree = self.tree(commit)
        options = ("-I", "-z", "--files-with-matches", "--word-regexp", "--fixed-strings", "-f", "-")
        found = self.repository.git("grep", *options, tree, "--", stdin=os.fsencode(patterns), fine=(0, 1))
        return [name.removeprefix(f"{tree}:") for name in split(found)]

    def changes(self, old: str, new: str) -> tuple[Change, ...]:
        changes = []
        for path, (before, after) in sorted(self.repository.differences(old, new).items()):
            size = 0 if after.mode in (ABSENT.mode, GITLINK) else self._objects.header(after.id).size
            if after == ABSENT:
                changes.append(Change(path, "deleted", after.mode, size))
            else:
                changes.append(Change(path, "added" if before == ABSENT else "modified", after.mode, size))
        return tuple(changes)

    def diff(self, old: str, new: str, paths: Collection[str] = ()) -> str:
        # Git would load a huge file only to call it binary.
        huge = [change.path for change in self.changes(old, new) if change.size > HUGE]
        if paths:
            huge = [path for path in huge if path in paths]
        chosen = [f":(top,literal){path}" for path in paths]
        left_out = [f":(top,literal,exclude){path}" for path in huge]
        # With no work tree and no index, git finds no .gitattributes that could call text binary.
        patch = self.repository.git(
            "diff-tree", "-p", "--no-renames", "--end-of-options", old, new, "--", *chosen, *left_out
        )
        remarks = "".join(f"File {path!r} is too large to show\n" for path in huge)
        return patch.decode(errors="replace") + remarks

    def read(self, commit: str, path: str) -> bytes | None:
        entry = self._objects.find(self.tree(commit), path)
        if entry.mode in (ABSENT.mode, FOLDER, GITLINK):
            return None
        if self._objects.header(entry.id).size > HUGE:
            raise OttoError(f"{path} is over 100 MB, which is more than GitHub accepts.")
        return self._objects.read(entry.id)

    def large_file(self, content: bytes) -> Path | None:
        return lfs.large_file(self.repository, content)

    def unpushed(self, base: str, commit: str) -> dict[str, list[str]]:
        return outgoing.unpushed(self.repository, base, commit)

    def paths(self, commit: str, under: str = "") -> list[str]:
        under = under.strip("/")
        entry = self._objects.find(self.tree(commit), under)
        if entry.mode != FOLDER:
            return [] if entry == ABSENT else [under]
        prefix = f"{under}/" if under else ""
        names = split(self.repository.git("ls-tree", "-r", "-z", "--name-only", entry.id))
        return sorted(prefix + name for name in names)

    def edit(self, commit: str, files: Mapping[str, bytes]) -> str:
        for path in files:
            if "\0" in path or any(name in ("", ".", "..", ".git") for name in path.lower().split("/")):
                raise UsageError(f"{path!r} is not a path inside the repository.")
        tree, entries = self.tree(commit), {}
        for path, blob in zip(files, self.repository.write_blobs(files.values()), strict=True):
            mode = PROGRAM if self._objects.find(tree, path).mode == PROGRAM else FILE
            entries[path] = TreeEntry(mode, blob)
        return amend(self.repository, tree, entries)

    def overlay(self, commit: str, source: str, paths: Collection[str]) -> str:
        theirs = self.tree(source)
        wanted = {path.rstrip("/") for path in paths} - {""}
        entries = {path: self._objects.find(theirs, path) for path in wanted}
        return amend(self.repository, self.tree(commit), entries)

    def merge(self, ours: str, theirs: str, base: str | None = None) -> tuple[str, tuple[str, ...]]:
        if base is not None:
            # Git 2.38 cannot be told the merge base, so both sides get a history in which it is the only one.
            root = self.commit(base, [], "Base")
            ours, theirs = self.commit(ours, [root], "Ours"), self.commit(theirs, [root], "Theirs")
        options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
        fields = split(self.repository.git("merge-tree", *options, ours, theirs, fine=(0, 1)))
        if not fields:
            raise Outage(f"git cannot merge {theirs} into {ours}: both must be commits that were fetched.")
        return fields[0], tuple(filter(None, fields[1:]))

    def merge_base(self, one: str, other: str) -> str | None:
        out = self.repository.git("merge-base", "--end-of-options", one, other, fine=(0, 1))
        return out.decode().strip() or None

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.merge_base(commit, ancestor) == ancestor

    def has(self, commit: str) -> bool:
        return self.repository.has(commit)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        return self.repository.commit(tree, parents, message)

    def signer(self) -> str | None:
        committer = self._key.committer(self._author)
        return committer[1] if committer else None

    def sign(self, commit: str) -> str:
        return self._key.sign(self.repository, commit)

    def is_signed(self, commit: str) -> bool:
        return signing.is_signed(self.repository, commit)

    def fetch_twin(self, twin: str, commit: str) -> None:
        signing.fetch_twin(self.repository, twin, commit)

    def log(self, commit: str, most: int) -> list[tuple[str, str]]:
        options = (f"--max-count={most}", "--no-merges", "--no-commit-header", "--format=%an%n%B%x00")
        records = (
            self.repository.git("rev-list", *options, commit, "--").decode(errors="replace").split("\0\n")
        )
        return [(author, message) for author, _, message in (each.partition("\n") for each in records[:-1])]

    def names(self, commit: str, folder: str) -> dict[str, str]:
        entries = self._objects.listing(self._objects.find(self.tree(commit), folder))
        return {name: entry.mode for name, entry in entries.items()}

    def message(self, commit: str) -> str:
        options = ("--max-count=1", "--no-commit-header", "--format=%B")
        text = self.repository.git("rev-list", *options, self._objects.header(commit).id, "--")
        return text.decode(errors="replace").rstrip("\n")
