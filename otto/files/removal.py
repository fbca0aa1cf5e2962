"""Removing what an untrusted program left behind."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def remove(path: Path) -> None:
    """Remove whatever is there, as far as this user may, without following a link. It never raises."""
    if os.path.islink(path) or not os.path.isdir(path):  # noqa: PTH112, PTH114 - Path's methods can raise
        with suppress(OSError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # read-only, as Go's module cache is, or deeper than Python can go
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, path.absolute()], stderr=subprocess.DEVNULL, check=False)
