"""The `.git` that a working copy is given, for the agent and the gates to use. Otto never reads it back."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from otto.files.removal import remove
from otto.workspace import lfs
from otto.workspace.command import init, update_refs
from otto.workspace.repository import RunRepository
from otto.workspace.survey import LITTER

ORIGIN = "refs/remotes/origin"


class AgentGit:
    """Made once in `folder`, which no sandbox sees, and copied into the working copy at each checkout."""

    def __init__(
        self, repository: RunRepository, folder: Path, branch: str, objects: Sequence[Path], *, uses_lfs: bool
    ) -> None:
        self._repository, self._branch = repository, branch
        self._path = folder / ".git"
        init(self._path, f"--initial-branch={branch}")
        repository.lend_history(self._path, objects)
        (self._path / "hooks").mkdir()
        (self._path / "info/exclude").write_text("".join(f"{name}\n" for name in LITTER))
        name, email = repository.author
        settings = {"user.name": name, "user.email": email}
        if origin := repository.store.origin:
            settings["remote.origin.url"] = origin
            settings["remote.origin.fetch"] = f"+refs/heads/*:{ORIGIN}/*"
        if uses_lfs:
            settings |= lfs.FOR_THE_AGENT
        for key, value in settings.items():
            repository.git("config", "--", key, value, cwd=self._path)
        if base := next(iter(repository.store.branches), None):
            repository.git("symbolic-ref", f"{ORIGIN}/HEAD", f"{ORIGIN}/{base}", cwd=self._path)
        if tags := repository.store.tags:
            update_refs(self._path, tags)
            repository.git("pack-refs", "--all", cwd=self._path)

    def install(self, root: Path, head: str, index: Path) -> None:
        """Replace whatever `.git` is in `root`."""
        refs = {f"{ORIGIN}/{name}": tip for name, tip in self._repository.store.branches.items()}
        refs[f"refs/heads/{self._branch}"] = head
        orders = "".join(f"update {ref} {tip}\n" for ref, tip in refs.items())
        self._repository.git("update-ref", "--stdin", stdin=os.fsencode(orders), cwd=self._path)
        remove(root / ".git")
        shutil.copytree(self._path, root / ".git")
        shutil.copyfile(index, root / ".git/index")
