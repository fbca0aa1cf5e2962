"""A run's private directory, which outlives the run only until the next one starts."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from otto.files.removal import remove


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A new directory under `parent`, locked while in use. Those that nobody has locked are swept."""
    parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as in_use:
        with _locked(parent, fcntl.LOCK_EX):  # so that nobody sees a directory before its lock
            others = list(parent.glob("run-*"))
            path = Path(tempfile.mkdtemp(prefix="run-", dir=parent)).resolve()
            in_use.enter_context(_locked(path, fcntl.LOCK_EX))
            in_use.callback(remove, path)
        for other in others:
            with (
                suppress(OSError),
                _locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):  # fails while its run lives
                remove(other)
        yield path


@contextmanager
def _locked(directory: Path, how: int) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
