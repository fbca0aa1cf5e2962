"""Running git so that neither the operator's settings nor a hang can change the outcome."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from otto.model.errors import Outage

OLDEST_GIT = (2, 38)  # merge-tree --write-tree
HUGE = 100 * 2**20  # GitHub refuses larger files, so none is ever held in memory
KEPT = ("GIT_SSL_", "GIT_PROXY_SSL_", "GIT_HTTP_PROXY_", "GIT_EXEC_PATH")
ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_REF_PARANOIA": "0",  # another Otto may move a ref of the mirror while git lists them
}
SETTINGS = {
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "core.bigFileThreshold": str(HUGE),
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "maintenance.auto": "false",
}


@dataclass(frozen=True)
class Result:
    code: int
    out: bytes
    err: str


def start(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, settings: Mapping[str, str] | None = None
) -> Any:
    """Start git on the repository `cwd`, unless `env` names another. Settings stay out of argv."""
    config = {**SETTINGS, **(settings or {})}
    ours = {**ISOLATED, "GIT_DIR": str(cwd), "GIT_CONFIG_COUNT": str(len(config)), **(env or {})}
    for number, (key, value) in enumerate(config.items()):
        ours |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    # GitPython can add variables but not take any away, so env(1) does that.
    stray = [name for name in os.environ if name.startswith("GIT_") and not name.startswith(KEPT)]
    unset = [f"-u{name}" for name in stray if name not in ours]
    if not cwd.is_dir():
        raise Outage(f"{cwd} was removed while Otto was using it. Run Otto again.")
    command = [*(["env", *unset] if unset else []), "git", *args]
    return gitpython()(cwd).execute(
        command, as_process=True, istream=subprocess.PIPE, env=ours, start_new_session=True
    )


def run(*args: str, stdin: bytes = b"", timeout: float = 1800, **options: Any) -> Result:
    handle = start(*args, **options)
    process = handle.proc
    try:
        out, err = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        return Result(-signal.SIGKILL, b"", f"git {args[0]} timed out after {timeout:g} s")
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return Result(process.returncode, out, err.decode(errors="replace").strip())


def operator_settings(pattern: str) -> dict[str, str]:
    """Those of the operator's own git settings whose keys match."""
    command = ["git", "config", "-z", "--get-regexp", pattern]
    out = gitpython()("/").execute(command, with_exceptions=False, env={"GIT_DIR": os.devnull})
    pairs = (entry.partition("\n") for entry in out.split("\0") if entry)
    return {key: value if separator else "true" for key, separator, value in pairs}


def split(out: bytes) -> list[str]:
    return os.fsdecode(out).split("\0")[:-1]


def join(records: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{record}\0" for record in records))


@cache
def gitpython() -> Any:
    """GitPython's `Git`, once git is known to be there and new enough."""
    needed = "Otto needs git {}.{} or later".format(*OLDEST_GIT)
    if not shutil.which("git"):
        raise Outage(f"{needed}, and there is none on PATH. Install git.")
    try:
        from git import Git  # importing it runs git
    except ImportError as error:
        raise Outage(f"{needed}, and the one on PATH does not start.") from error
    if Git().version_info < OLDEST_GIT:
        raise Outage(f"{needed}, and found {Git().version()}. Upgrade git.")
    return Git
