"""A run's own repository. It borrows the store's objects; what the run adds goes when the run ends."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from otto.ports import Clock
from otto.workspace.command import run
from otto.workspace.objects import Objects
from otto.workspace.store import BARE, Store, lay_out

# Git dies on a file that is not in its declared encoding, so files are kept as git stores them.
ATTRIBUTES = {"info/attributes": "* !working-tree-encoding\n"}


class Repository:
    def __init__(self, store: Store, scratch: Path, author: tuple[str, str], clock: Clock) -> None:
        self.store = store
        self.author = author
        self._clock = clock
        scratch.mkdir(parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix="git-", dir=scratch))
        self.objects = Objects(self.path, store)
        lay_out(self.path, {**BARE, **ATTRIBUTES, "objects/info/alternates": f"{store.root}/objects\n"})
        if store.shallow_ends:
            lay_out(self.path, {"shallow": store.shallow_ends})

    def git(self, *args: str, fine: tuple[int, ...] = (0,), online: bool = False, **options: Any) -> bytes:
        result = (self.store.remote.run if online else run)(*args, **{"cwd": self.path, **options})
        if result.code not in fine:
            raise self.store.failure(args[0], result.err)
        return result.out

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        name, email = (re.sub(r"[<>\n\0]", "", text).strip() for text in self.author)
        person = f"{name} <{email}> {int(self._clock.time())} +0000"
        commits = dict.fromkeys(self.objects.header(f"{parent}^{{commit}}")[0] for parent in parents)
        lines = [
            f"tree {self.objects.root(tree).id}",
            *(f"parent {commit}" for commit in commits),
            f"author {person}",
            f"committer {person}\n",
            message.replace("\0", "").rstrip("\n") + "\n",
        ]
        return self.objects.write("commit", "\n".join(lines).encode(errors="replace"))
