"""The `.git` that a working copy is given, for the agent and the gates to use. Otto never reads it back."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from otto.workspace.command import init, update_refs
from otto.workspace.repository import RunRepository
from otto.workspace.survey import LITTER

ORIGIN = "refs/remotes/origin"


class AgentGit:
    """Made once where no sandbox sees it, and copied into the working copy at each checkout."""

    def __init__(self, repository: RunRepository, origin: str, tags: Mapping[str, str]) -> None:
        self._repository = repository
        self._path = Path(tempfile.mkdtemp(prefix="blank-", dir=repository.path)) / ".git"
        self._pointers: dict[str, str] = {}
        init(self._path)
        repository.lend_history(self._path, repository.borrowed)
        (self._path / "hooks").mkdir()
        (self._path / "info/exclude").write_text("".join(f"{name}\n" for name in LITTER))
        name, email = repository.author
        self.configure({"user.name": name, "user.email": email})
        # A sandbox may show the files under another owner, and git would take them all for edited.
        self.configure({"core.checkStat": "minimal", "core.trustctime": "false"})
        if origin:
            self.configure({"remote.origin.url": origin, "remote.origin.fetch": f"+refs/heads/*:{ORIGIN}/*"})
        if tags:
            update_refs(self._path, tags)
            repository.git("pack-refs", "--all", cwd=self._path)

    def configure(self, settings: Mapping[str, str]) -> None:
        for key, value in settings.items():
            self._repository.git("config", "--", key, value, cwd=self._path)

    def point(self, name: str, ref: str) -> None:
        """Set a symbolic ref, such as HEAD."""
        if self._pointers.get(name) != ref:
            self._repository.git("symbolic-ref", name, ref, cwd=self._path)
            self._pointers[name] = ref

    def install(self, root: Path, index: Path, refs: Mapping[str, str]) -> None:
        """`root` has no `.git`, and no job runs in it. If HEAD is among the refs, it is detached."""
        shutil.copytree(self._path, root / ".git")
        shutil.copyfile(index, root / ".git/index")
        orders = os.fsencode("".join(f"update {ref} {tip}\n" for ref, tip in refs.items()))
        self._repository.git("update-ref", "--no-deref", "--stdin", stdin=orders, cwd=root / ".git")

    def remove(self) -> None:
        shutil.rmtree(self._path.parent, ignore_errors=True)
