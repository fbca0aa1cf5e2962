"""A run's own repository. It borrows the store's objects; what the run adds goes when the run ends."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from otto.ports import Clock
from otto.workspace.command import join, run, split
from otto.workspace.scratch import remove
from otto.workspace.store import BARE, Store, lay_out

GITLINK = "160000"
# Git dies on a file that is not in its declared encoding, so files are kept as git stores them.
ATTRIBUTES = {"info/attributes": "* !working-tree-encoding\n"}
REF = re.compile(r"(?!.*(\.\.|@\{|/\.|\.lock(/|\Z)|\.\Z))refs(/[^\x00-\x20\x7f~^:?*\[\\/]+)+")


class Entry(NamedTuple):
    mode: str
    blob: str


ABSENT = Entry("0", "0" * 40)


class Repository:
    def __init__(self, store: Store, scratch: Path, author: tuple[str, str], clock: Clock) -> None:
        self.store = store
        self.author = author
        self._clock = clock
        scratch.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix="git-", dir=scratch))
        self.objects = (self.path / "objects", store.root / "objects")
        lay_out(self.path, {**BARE, **ATTRIBUTES, "objects/info/alternates": f"{self.objects[1]}\n"})

    def git(self, *args: str, fine: tuple[int, ...] = (0,), online: bool = False, **options: Any) -> bytes:
        result = (self.store.remote.run if online else run)(*args, **{"cwd": self.path, **options})
        if result.code not in fine:
            raise self.store.failure(args[0], result.err)
        return result.out

    def line(self, *args: str, **options: Any) -> str:
        return os.fsdecode(self.git(*args, **options)).strip()

    def entries(self, commit: str, *paths: str) -> dict[str, Entry]:
        """Every file of a commit, or those at or under `paths`."""
        out = self.git("ls-tree", "-rz", "--end-of-options", commit, *literal(*paths))
        rows = (row.split("\t", 1) for row in split(out))
        return {path: Entry(head[:6], head[-40:]) for head, path in rows}

    def commit(self, tree: str, parents: list[str], message: str) -> str:
        person = {
            "NAME": self.author[0],
            "EMAIL": self.author[1],
            "DATE": f"@{int(self._clock.time())} +0000",
        }
        env = {f"GIT_{role}_{key}": person[key] for role in ("AUTHOR", "COMMITTER") for key in person}
        links = [word for parent in parents for word in ("-p", parent)]
        text = message.replace("\0", "").rstrip("\n") + "\n"
        return self.line(
            "commit-tree", *links, f"{tree}^{{tree}}", stdin=text.encode(errors="replace"), env=env
        )

    def amend(self, commit: str, entries: Mapping[str, Entry]) -> str:
        """The tree of `commit` with these entries put in or taken out."""
        with self.index() as index:
            env = {"GIT_INDEX_FILE": str(index)}
            self.git("read-tree", "--end-of-options", commit, env=env)
            self.git("update-index", "-z", "--index-info", stdin=index_info(entries), env=env)
            return self.line("write-tree", env=env)

    @contextmanager
    def index(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self.path))
        try:
            yield folder / "index"
        finally:
            remove(folder)


def index_info(entries: Mapping[str, Entry]) -> bytes:
    return join(f"{entry.mode} {entry.blob}\t{path}" for path, entry in entries.items())


def literal(*paths: str) -> list[str]:
    return [f":(top,literal){path}" for path in paths]


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
