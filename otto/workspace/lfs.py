"""Git LFS. It runs in Otto's bare repository, where it finds no `.lfsconfig` that an agent could write."""

import shutil
from collections.abc import Iterable

from otto.model.errors import Outage
from otto.workspace.remote import Remote
from otto.workspace.repository import RunRepository

FOR_THE_AGENT = {"filter.lfs.process": "git-lfs filter-process"}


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


def upload(repository: RunRepository, commits: Iterable[str | None]) -> None:
    """Send the large files of these commits ahead, so that no pushed pointer leads nowhere."""
    remote = repository.store.remote
    tips = [commit for commit in commits if commit]

    def attempt() -> None:
        result = remote.run("lfs", "push", "origin", *tips, cwd=repository.path, settings=settings(remote))
        if result.code:
            raise remote.failure("push large files to", result)

    if tips and (repository.path / "lfs").exists():
        repository.git("update-ref", "refs/heads/outgoing", tips[0])  # git-lfs fails if there is no ref
        remote.persist(attempt)
