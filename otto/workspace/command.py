"""Running git so that neither the operator's settings nor a hang can change the outcome."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from otto.model.errors import Outage

OLDEST_GIT = (2, 38)  # merge-tree --write-tree
HUGE = 100 * 2**20  # GitHub refuses larger files, so none is ever held in memory
TIMEOUT = 1800
REF = re.compile(r"(?!.*(\.\.|@\{|/\.|\.lock(/|\Z)|\.\Z))refs(/[^\x00-\x20\x7f~^:?*\[\\/]+)+")
REF_FORMAT = "--format=%(refname) %(objectname)"
# Of the operator's GIT_ variables, only those about the network and about git's own place count.
KEPT = ("GIT_SSL_", "GIT_PROXY_SSL_", "GIT_HTTP_PROXY_", "GIT_EXEC_PATH")
CONFIG_FILES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_REF_PARANOIA": "0",  # another Otto may move a ref of the mirror while git lists them
}
SETTINGS = {
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "core.bigFileThreshold": str(HUGE),
    "core.ignoreCase": "false",  # whatever `git init` finds out about the file system
    "core.precomposeUnicode": "false",
    "core.logAllRefUpdates": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "maintenance.auto": "false",
}


@dataclass(frozen=True)
class GitOutput:
    code: int
    out: bytes
    err: str


def start(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, settings: Mapping[str, str] | None = None
) -> Any:
    """Start git on the repository `cwd`, unless `env` names another."""
    return _start(
        args, cwd, {**ISOLATED, "GIT_DIR": str(cwd), **(env or {})}, SETTINGS | dict(settings or {})
    )


def run(*args: str, stdin: bytes = b"", timeout: float = TIMEOUT, **options: Any) -> GitOutput:
    return _finish(start(*args, **options), args[0], stdin, timeout)


def run_as_operator(
    *args: str, cwd: Path, env: Mapping[str, str], settings: Mapping[str, str], stdin: bytes = b""
) -> GitOutput:
    """Run git in a clone of the operator's, where their settings say what is ignored and what is trusted."""
    config_files = {name: os.environ[name] for name in CONFIG_FILES if name in os.environ}
    return _finish(_start(args, cwd, {**config_files, **env}, settings), args[0], stdin, TIMEOUT)


def _start(args: Sequence[str], cwd: Path, env: Mapping[str, str], settings: Mapping[str, str]) -> Any:
    # Settings may hold the token, so they stay out of argv.
    ours = {**env, "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        ours |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    if not cwd.is_dir():
        raise Outage(f"{cwd} was removed while Otto was using it. Run Otto again.")
    command = ["git", *args]
    # GitPython can add variables but not take any away, so env(1) does that.
    stray = [name for name in os.environ if name.startswith("GIT_") and not name.startswith(KEPT)]
    if unset := [f"-u{name}" for name in stray if name not in ours]:
        command = ["env", *unset, *command]
    return gitpython()(cwd).execute(
        command, as_process=True, istream=subprocess.PIPE, env=ours, start_new_session=True
    )


def _finish(handle: Any, verb: str, stdin: bytes, timeout: float) -> GitOutput:
    process = handle.proc
    try:
        out, err = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        return GitOutput(-signal.SIGKILL, b"", f"git {verb} timed out after {timeout:g} s")
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return GitOutput(process.returncode, out, err.decode(errors="replace").strip())


def init(git_dir: Path, *options: str) -> None:
    """Make a repository with no hooks and no samples."""
    git_dir.mkdir(parents=True, exist_ok=True)
    result = run(
        "init", "--quiet", "--template=", *options, cwd=git_dir.parent, env={"GIT_DIR": str(git_dir)}
    )
    if result.code:
        raise Outage(f"git could not make a repository in {git_dir}: {result.err[-1000:]}")


def update_refs(git_dir: Path, refs: Mapping[str, str | None]) -> None:
    """Set refs that Otto can do without, or delete them (None). If one is locked, all stay as they are."""
    if refs:
        orders = [f"update {ref} {tip}\n" if tip else f"delete {ref}\n" for ref, tip in refs.items()]
        run("update-ref", "--stdin", cwd=git_dir, stdin=os.fsencode("".join(orders)))


def parse_refs(out: bytes) -> dict[str, str]:
    """The output of `for-each-ref` with REF_FORMAT, as tips by name."""
    rows = (row.partition(" ") for row in os.fsdecode(out).split("\n")[:-1])
    return {ref: tip for ref, _, tip in rows}


def operator_settings(pattern: str) -> dict[str, str]:
    """Those of the operator's own git settings whose keys match."""
    command = ["git", "config", "-z", "--get-regexp", pattern]
    out = gitpython()("/").execute(command, with_exceptions=False, env={"GIT_DIR": os.devnull})
    pairs = (entry.partition("\n") for entry in out.split("\0") if entry)
    return {key: value if separator else "true" for key, separator, value in pairs}


def split(out: bytes) -> list[str]:
    """The records of git's output under `-z`."""
    return os.fsdecode(out).split("\0")[:-1]


def join(records: Iterable[str]) -> bytes:
    """Records as git reads them under `-z`."""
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
