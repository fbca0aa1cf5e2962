"""The files of a working copy that an agent had its hands on, found without git."""

import hashlib
import re
import stat
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from otto.files.removal import remove
from otto.files.stamps import Stamp, walk

LITTER = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", "*.egg-info"),
    *(".venv", "node_modules", ".DS_Store"),
)
_LITTER_NAMES = "|".join(re.escape(name).replace(r"\*", "[^/]*") for name in LITTER)
_IN_LITTER = re.compile(rf"(\A|/)({_LITTER_NAMES})(/|\Z)")


def survey(root: Path, wanted: Container[str], only: Container[str] | None = None) -> dict[str, Stamp]:
    """The files and links under `root`, litter aside unless `wanted`. A nested `.git` counts as one file.

    Given `only`, it enters no other folders. Git is safe here afterwards: pipes and sockets, on which
    it would hang, are gone, and what was locked is open again.
    """

    def skip(path: str) -> bool:
        return path == ".git" or (path not in wanted and bool(_IN_LITTER.search(path)))

    def enter(path: str) -> bool:
        return not path.endswith("/.git") and (only is None or path in only)

    if root.is_symlink() or not root.is_dir():
        remove(root)
        root.mkdir()
    found = {}
    for path, stamp in walk(root, skip=skip, enter=enter).items():
        if stamp.is_file or stamp.is_link or path.endswith("/.git"):
            found[path] = stamp
        elif not stamp.is_folder:
            remove(root / path)
        if stamp.is_file and not stamp.mode & stat.S_IRUSR:
            with suppress(OSError):  # another user's
                (root / path).chmod(stamp.mode | stat.S_IRUSR)
    return found


def fingerprint(path: Path) -> str:
    """The same for two files exactly when git would store the same."""
    if path.is_symlink():
        return f"link {path.readlink()}"
    if not path.is_file():
        return "folder"
    kind = "program" if path.stat().st_mode & stat.S_IXUSR else "file"
    with path.open("rb") as file:
        return f"{kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"
