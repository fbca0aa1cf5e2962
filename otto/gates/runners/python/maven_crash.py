"""`mvn` in a forgiving run. Told to ignore failed tests, Surefire 2 also ignores a JVM that dies."""

from __future__ import annotations

import os
import re
import subprocess

from .commands import MAX_LINE, plain, show

_CRASH = re.compile(
    r"(\[ERROR\] )?(\S+\.SurefireBooterForkException|There was a timeout or other error in the fork)"
)


def run(command: list[str]) -> int:
    crashed = False
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while line := os.fsdecode(process.stdout.readline(MAX_LINE)):
            show(line)
            crashed |= bool(_CRASH.match(plain(line)))
    return process.returncode or int(crashed)
