"""Git LFS. It runs in Otto's bare repository, where it finds no `.lfsconfig` that an agent could write."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from otto.model.errors import Outage
from otto.workspace.remote import Remote
from otto.workspace.repository import RunRepository

FOR_THE_AGENT = {"filter.lfs.process": "git-lfs filter-process"}
LONGEST_POINTER = 1024


def is_used(repository: RunRepository, commit: str) -> bool:
    rule = r"^[^#]*[[:space:]]filter=lfs([[:space:]]|$)"
    used = bool(repository.git("grep", "-lE", rule, commit, "--", ":(glob)**/.gitattributes", fine=(0, 1)))
    if used and not shutil.which("git-lfs"):
        raise Outage("This repository keeps files in Git LFS, and git-lfs is not on PATH. Install git-lfs.")
    return used


def settings(remote: Remote) -> dict[str, str]:
    return {
        "remote.origin.url": remote.url,
        "lfs.locksverify": "false",
        "filter.lfs.process": 'cd "$GIT_DIR" && unset GIT_WORK_TREE GIT_INDEX_FILE && git-lfs filter-process',
        "filter.lfs.required": "true",
    }


def large_file(repository: RunRepository, pointer: bytes) -> Path | None:
    """The file that `upload` would send for this content, if it is a pointer and Otto has the file."""
    found = re.search(rb"oid sha256:([0-9a-f]{64})", pointer) if len(pointer) <= LONGEST_POINTER else None
    if not found:
        return None
    name = found[1].decode()
    file = repository.path / "lfs/objects" / name[:2] / name[2:4] / name
    return file if file.is_file() else None


def upload(repository: RunRepository, commits: Iterable[str | None]) -> None:
    """Send the large files of these commits ahead, so that no pushed pointer leads nowhere."""
    remote = repository.store.remote
    tips = [commit for commit in commits if commit]
    if tips and (repository.path / "lfs").exists():
        repository.git("update-ref", "refs/heads/outgoing", tips[0])  # git-lfs fails if there is no ref
        command = ("lfs", "push", "origin", *tips)
        remote.insist("push large files to", *command, cwd=repository.path, settings=settings(remote))
