"""A run's own repository. It borrows the store's objects; what the run adds goes when the run ends."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from otto.model.errors import Outage
from otto.ports import Clock
from otto.workspace.command import init, join, run, split
from otto.workspace.objects import FOLDER, GITLINK, ObjectReader, TreeEntry
from otto.workspace.store import MirrorStore

# Git dies on a file that is not in its declared encoding, so files are kept as git stores them.
ATTRIBUTES = "* !working-tree-encoding\n"
KINDS = {FOLDER: "tree", GITLINK: "commit"}


class Difference(NamedTuple):
    old: TreeEntry
    new: TreeEntry


class RunRepository:
    def __init__(self, store: MirrorStore, scratch: Path, author: tuple[str, str], clock: Clock) -> None:
        self.store = store
        self.author = author
        self._clock = clock
        scratch.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix="git-", dir=scratch))
        init(self.path, "--bare")
        self.lend_history(self.path, [store.root / "objects"])
        self.objects = ObjectReader(self.path, store)
        self.borrowed = (self.path / "objects", store.root / "objects")  # by each working copy

    def lend_history(self, git_dir: Path, folders: Sequence[Path]) -> None:
        """Let a new repository read these folders of objects as this one does."""
        alternates = "".join(f"{folder}\n" for folder in folders)
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(alternates))
        (git_dir / "info").mkdir()
        (git_dir / "info/attributes").write_text(ATTRIBUTES)
        if self.store.shallow_ends:
            (git_dir / "shallow").write_text(self.store.shallow_ends)

    def git(self, *args: str, fine: Collection[int] = (0,), online: bool = False, **options: Any) -> bytes:
        """Git's output. An exit status that is not `fine` raises. Only `online` has the token."""
        options.setdefault("cwd", self.path)
        result = self.store.remote.run(*args, **options) if online else run(*args, **options)
        if result.code not in fine:
            raise self.store.failure(args[0], result.err)
        return result.out

    @cached_property
    def empty_tree(self) -> str:
        return self.git("mktree").decode().strip()

    def has(self, commit: str) -> bool:
        """Whether that commit is here, with its files."""
        name = f"{commit}^{{commit}}^{{tree}}"
        return bool(self.git("rev-parse", "--verify", "-q", "--end-of-options", name, fine=(0, 1)))

    def differences(self, old: str, new: str) -> dict[str, Difference]:
        """The files that differ between two commits or trees, by path."""
        fields = split(self.git("diff-tree", "-r", "-z", self.objects.tree(old), self.objects.tree(new)))
        found = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
            found[path] = Difference(TreeEntry(old_mode, old_id), TreeEntry(new_mode, new_id))
        return found

    def write_blobs(self, contents: Collection[bytes]) -> list[str]:
        try:
            with tempfile.TemporaryDirectory(dir=self.path) as folder:
                names = []
                for number, content in enumerate(contents):
                    file = Path(folder, str(number))
                    file.write_bytes(content)
                    names.append(f"{file.relative_to(self.path)}\n")
                ids = self.git(
                    "hash-object", "-w", "--no-filters", "--stdin-paths", stdin="".join(names).encode()
                )
        except OSError as error:
            raise Outage(f"Otto cannot write to {self.path}: {error}.") from error
        return ids.decode().split()

    def write_trees(self, listings: Sequence[Mapping[str, TreeEntry]]) -> list[str]:
        rows = []
        for listing in listings:
            for name, entry in listing.items():
                rows.append(f"{entry.mode} {KINDS.get(entry.mode, 'blob')} {entry.id}\t{name}")
            rows.append("")  # ends the tree
        return self.git("mktree", "-z", "--batch", stdin=join(rows)).decode().split()

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        name, email = self.author
        person = {"NAME": name, "EMAIL": email, "DATE": f"@{int(self._clock.time())} +0000"}
        env = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()
        }
        arguments = [self.objects.tree(tree)]
        for parent in parents:
            arguments += ["-p", self.objects.header(f"{parent}^{{commit}}").id]
        text = message.replace("\0", "").rstrip("\n") + "\n"
        return (
            self.git("commit-tree", *arguments, stdin=text.encode(errors="replace"), env=env).decode().strip()
        )
