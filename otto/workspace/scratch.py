"""A run's private directory, which outlives the run only until the next one starts."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from otto.files.locks import locked
from otto.files.removal import remove


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A new directory under `parent`, locked while in use. Those that nobody has locked are swept."""
    parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as in_use:
        with locked(parent):  # so that nobody sees a directory before its lock
            others = list(parent.glob("run-*"))
            path = Path(tempfile.mkdtemp(prefix="run-", dir=parent)).resolve()
            in_use.enter_context(locked(path))
            in_use.callback(remove, path)
        for other in others:
            with suppress(OSError), locked(other, wait=False):  # fails while its run lives
                remove(other)
        yield path
