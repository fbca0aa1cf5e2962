"""Which of the machine's files a job sees. The rule for the deepest path wins."""

import math
import os
import re
import shutil
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Literal

from otto.model.jobs import ProcessSpec
from otto.sandbox.environment import Operator, without_dot_dot
from otto.sandbox.supervisor import PYTHON, SUPERVISOR

Access = Literal["hide", "read", "write"]

ESSENTIAL = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib"]
OPTIONAL = ["/opt", "/nix/store", "/var/lib/ca-certificates", "/sys/devices/system/cpu", "/sys/fs/cgroup"]
# Folders that many programs share. None is ever one toolchain, whatever points at it.
SHARED = ["/", "/tmp", "/var", "/var/tmp", "/run", "/home", "/Users", "/proc", "/dev"]
SHARED_AT_HOME = [".", ".local", ".local/share", ".config", ".cache", ".cargo", ".claude", ".codex", ".ssh"]
# One of these marks a folder that holds a toolchain and nothing of the operator's own.
MARKS = ("pyvenv.cfg", "conda-meta", "shims", "Cellar", "pkg/tool", "lib/modules", "include/node")
LOGINS = (".env", ".npmrc", ".netrc", ".condarc", "pip.conf", "etc/npmrc", "credentials.toml", "var")
# Where an operator keeps applications, with their settings. The rest of /usr is the package manager's.
ADDED_BY_HAND = ["/opt", "/usr/local"]
# Installed code, which is not searched for private files: that would take seconds.
CODE = {"bin", "sbin", "shims", "lib", "lib64", "libexec", "include", "share", "node_modules", "Cellar"}
MAX_LINKS = 40


def exists(path: Path) -> bool:
    return os.access(path, os.F_OK)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def links_on_the_way(path: Path, left: int = MAX_LINKS) -> Iterator[tuple[Path, Path]]:
    """Each link that opening `path` follows, with what it says."""
    for step in reversed([path, *path.parents]):
        if left and os.path.islink(step):  # noqa: PTH114 - Path raises when a folder cannot be entered
            link = real(step.parent) / step.name
            yield link, link.readlink()
            yield from links_on_the_way(link.parent / link.readlink() / path.relative_to(step), left - 1)
            return


def entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def is_private(path: Path | os.DirEntry[str]) -> bool:
    """Whether not everybody may read it. A job may, since it owns what Otto's user does."""
    return not path.is_symlink() and not path.stat().st_mode & stat.S_IROTH


def private_files(folder: Path, levels: float = math.inf, skipping: Collection[str] = ()) -> Iterator[Path]:
    """Private folders too, without what is in them."""
    for entry in entries(folder):
        with suppress(OSError):
            if entry.name in skipping:
                continue
            if is_private(entry):
                yield Path(entry)
            elif levels > 1 and entry.is_dir(follow_symlinks=False):
                yield from private_files(Path(entry), levels - 1, skipping)


class FileView:
    def __init__(self, operator: Operator, hidden: Sequence[Path]) -> None:
        self.rules: dict[Path, Access] = {}
        self.links: dict[Path, Path] = {}
        home = real(operator.home)
        self._shared = {
            *home.parents,
            *(home / at for at in SHARED_AT_HOME),
            *(real(Path(p)) for p in SHARED),
        }
        self._hidden = {real(path) for path in (*hidden, home)} - {real(Path(p)) for p in ("/", *ESSENTIAL)}
        self._private = self._hidden - self._shared - {Path("/opt"), Path("/usr/local")}
        self._followed: set[Path] = set()
        self._own: list[Path] = []
        self._path = operator.variables["PATH"]
        self.rules.update(dict.fromkeys(self._hidden, "hide"))
        for path in map(Path, ESSENTIAL + OPTIONAL):
            self._show(path)
        for path in map(Path, ADDED_BY_HAND):  # first, so that a private toolchain there is shown again
            self.hide(private_files(path, levels=4, skipping=CODE))
        for path in (*operator.files, Path(sys.base_prefix), SUPERVISOR):
            self._show_installation(path)
        self._show_program(PYTHON)
        for folder in map(Path, dict.fromkeys(self._path.split(":"))):
            self._show_path_entry(folder)

    def of(self, job: ProcessSpec) -> "FileView":
        """This view, with the job's working copy, home and program."""
        view = copy(self)
        view.rules, view.links, view._followed = dict(self.rules), dict(self.links), set(self._followed)
        place = job.place
        own: dict[Path, Access] = dict.fromkeys(filter(exists, place.reads), "read")
        own |= {place.home: "write", place.path: "write"}
        for path, access in own.items():
            view.links.update(links_on_the_way(path))
            view.rules[real(path)] = access
        # What a job could have written must not decide what the next one sees.
        view._own = [real(place.path), real(place.home)]
        if job.argv and (program := shutil.which(job.argv[0], path=self._path)) and program.startswith("/"):
            view._show_program(Path(program))
            if program == without_dot_dot(sys.executable):
                view._show(SUPERVISOR.parents[1])  # an editable install keeps Otto outside its virtualenv
        view.hide(private_files(Path("/etc")))
        view.hide(private_files(Path("/usr/local/etc")))
        view.hide([Path("/etc/environment")])
        return view

    def access(self, path: Path) -> Access:
        return next((self.rules[at] for at in (path, *path.parents) if at in self.rules), "hide")

    def hide(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if exists(path) and self.access(real(path)) == "read":
                self.rules.setdefault(real(path), "hide")

    def _is_the_jobs(self, path: Path) -> bool:
        return any(path.is_relative_to(own) for own in self._own)

    def _show(self, path: Path) -> None:
        target = real(path)
        if exists(target) and target not in self._shared:
            self.links.update(links_on_the_way(path))
            if self.access(target) == "hide" and target not in self._hidden:
                self.rules[target] = "read"
            self.hide(target / name for name in LOGINS)

    def _show_installation(self, root: Path) -> None:
        """One that is private as a whole was installed under a strict umask, so its modes tell nothing."""
        self._show(root)
        root = real(root)
        if exists(root) and self.access(root) == "read" and not is_private(root) and root.name not in CODE:
            self.hide(path for path in private_files(root, levels=2, skipping=CODE) if path.is_file())

    def _toolchain(self, folder: Path) -> Path | None:
        """The installation that a folder of programs belongs to, if it is plainly one."""
        if "node_modules" in folder.parts:
            return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
        for root in (folder.parent, folder.parent.parent):
            if root not in self._shared | self._hidden and any(exists(root / mark) for mark in MARKS):
                return root
        return None

    def _show_folder(self, folder: Path) -> None:
        if root := self._toolchain(folder):
            self._show_installation(root)
            if exists(root / "pyvenv.cfg"):
                self._show_program(root / "bin/python")
        elif self._private.isdisjoint([folder, *folder.parents]):
            self._show(folder)
            if folder.name == "bin" and folder.parent not in self._shared:
                for beside in ("lib", "lib64", "libexec", "include", "share"):
                    self._show(folder.parent / beside)
                self.hide(folder.parent / name for name in LOGINS)

    def _show_path_entry(self, folder: Path) -> None:
        target = real(folder)
        if str(target) in ESSENTIAL or not exists(target):
            return
        self._show_folder(target)
        if self.access(target) == "read":
            self.links.update(links_on_the_way(folder))
            for entry in entries(target):
                self._show_program(Path(entry))

    def _show_program(self, program: Path) -> None:
        """Show a program, what it links to, its interpreter, and the installations of them all."""
        if program in self._followed or not os.access(program, os.X_OK):
            return
        self._followed.add(program)
        links, target = dict(links_on_the_way(program)), real(program)
        if not target.is_file() or any(map(self._is_the_jobs, (*links, target))):
            return
        self.links.update(links)
        for folder in {at.parent for at in (*links, target) if at.is_file()} - self._followed:
            self._followed.add(folder)
            if re.search(r"/node_modules/|/\.local/share/.|/bin/$", f"{folder}/"):
                self._show_folder(folder)
        if self.access(target) == "hide":
            self._show(target)
        with suppress(OSError), target.open("rb") as file:
            if interpreter := re.match(rb"#!\s*(/\S+)", file.read(256)):
                self._show_program(Path(os.fsdecode(interpreter[1])))
