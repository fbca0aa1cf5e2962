"""Whether `python3` will do for a project. Where it will not, pip searches the registry for many minutes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from otto.stacks.folder import Folder
from otto.stacks.python_needs import Manifest

_PIP_INSTALLS_THE_PROJECT = re.compile(
    r"(?:^|\(cd (?P<folder>[^&()]+) && )python3 -m venv \.venv && [^()]*\bpip install (?:-e )?'?\.(?![\w/.])"
)
_WRONG_PYTHON = "The project requires a different Python"
_EVERYWHERE = 9  # the minor version of the oldest python3 that a supported system has


@dataclass(frozen=True)
class Versions:
    """Of Python 3, by their minor numbers."""

    oldest: int = 0
    too_new: int | None = None

    def __str__(self) -> str:
        return f">=3.{self.oldest}" + (f",<3.{self.too_new}" if self.too_new else "")

    @property
    def are_particular(self) -> bool:
        return self.oldest > _EVERYWHERE or self.too_new is not None


def parse(stated: str) -> Versions:
    """As pip or Poetry would write them. Single releases that are excluded make no difference here."""
    if "|" in stated:
        return Versions()
    oldest, too_new = 0, None
    for operator, number, rest in re.findall(r"([<>=!~^]+) *3\.(\d{1,3})(\S?)", stated):
        minor, names_a_release = int(number), rest == "."
        is_one_minor = operator in ("==", "~") or (operator == "~=" and names_a_release)
        if operator in (">=", ">", "^", "~=") or is_one_minor:
            oldest = minor
        if operator == "<=" or is_one_minor or (operator == "<" and names_a_release):
            too_new = minor + 1
        elif operator == "<":
            too_new = minor
    return Versions(oldest, too_new)


def checks_before(setup: str, root: Folder) -> Iterator[str]:
    """For each project that pip is to install, a command that fails at once where pip would in the end."""
    if "--ignore-requires-python" in setup:
        return
    for match in _PIP_INSTALLS_THE_PROJECT.finditer(setup):
        path = (match["folder"] or "").strip("'")
        versions = parse(Manifest(root.below(path) if path else root).python)
        if versions.are_particular:
            below = f" < {versions.too_new}" if versions.too_new else ""
            fits = f"{versions.oldest} <= sys.version_info.minor{below}"
            yield f"""python3 -c 'import sys; sys.exit(None if {fits} else "{_WRONG_PYTHON}: {versions}")'"""


def has_failed(output: str) -> bool:
    return _WRONG_PYTHON in output
