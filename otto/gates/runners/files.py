"""Opening a file that untrusted code has written."""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path


def read_untrusted(root: Path, path: str, limit: int) -> bytes:
    """At most `limit` bytes of a plain file. Nothing if it is anything else, or a link leads to it."""
    *folders, name = path.split("/")
    with suppress(OSError), ExitStack() as stack:
        at = os.open(root, os.O_DIRECTORY)
        stack.callback(os.close, at)
        for folder in folders:
            at = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=at)
            stack.callback(os.close, at)
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=at)
        stack.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode):
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                return file.read(min(limit, status.st_size))
    return b""
