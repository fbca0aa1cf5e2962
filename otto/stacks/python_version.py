"""Whether `python3` will do for a project. Where it will not, pip searches the registry for many minutes."""

import re
from dataclasses import dataclass

WRONG_PYTHON = "The project requires a different Python"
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


def check(versions: Versions) -> str | None:
    """A step of setup that fails at once, and says why."""
    if not versions.are_particular:
        return None
    fits = f"{versions.oldest} <= sys.version_info.minor" + (
        f" < {versions.too_new}" if versions.too_new else ""
    )
    return f"""python3 -c 'import sys; assert {fits}, "{WRONG_PYTHON}: {versions}"'"""


def has_failed(output: str) -> bool:
    return f"AssertionError: {WRONG_PYTHON}" in output
