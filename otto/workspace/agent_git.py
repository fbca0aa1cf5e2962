"""The `.git` that a working copy is given, for the agent and the gates to use. Otto never reads it back."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from otto.files.removal import remove
from otto.workspace import lfs
from otto.workspace.command import init, update_refs
from otto.workspace.repository import RunRepository
from otto.workspace.survey import LITTER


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
        if uses_lfs:
            settings |= lfs.FOR_THE_AGENT
        for key, value in settings.items():
            repository.git("config", "--", key, value, cwd=self._path)
        if tags := repository.store.tags:
            update_refs(self._path, tags)
            repository.git("pack-refs", "--all", cwd=self._path)

    def install(self, root: Path, head: str, index: Path) -> None:
        """Replace whatever `.git` is in `root`."""
        self._repository.git("update-ref", f"refs/heads/{self._branch}", head, cwd=self._path)
        remove(root / ".git")
        shutil.copytree(self._path, root / ".git")
        shutil.copyfile(index, root / ".git/index")
