"""The files of a working copy that an agent had its hands on, found without git."""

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


def survey(root: Path, wanted: Container[str], untouched: Container[str]) -> dict[str, Stamp]:
    """The files and links under `root`, litter aside unless `wanted`. A nested `.git` counts as one file.

    It enters no `untouched` folder. Git is safe here afterwards: pipes and sockets, on which
    it would hang, are gone, and what was locked is open again.
    """

    def skip(path: str) -> bool:
        return path == ".git" or (path not in wanted and bool(_IN_LITTER.search(path)))

    def enter(path: str) -> bool:
        return not path.endswith("/.git") and path not in untouched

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
