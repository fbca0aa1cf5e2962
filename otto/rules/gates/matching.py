"""Which of a runner's results belong to a test that the parser found."""

import posixpath
import re
from collections.abc import Iterable

from otto.model.observations import Family
from otto.model.source import TestCase

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_REPORTED_ELSEWHERE = ("_test.go", ".rs", ".java", ".kt", *_TYPESCRIPT)  # a result may not name the file


class FamilyIndex:
    def __init__(self, families: Iterable[Family]) -> None:
        self._by_name: dict[str, list[Family]] = {}
        self._by_path: dict[str, list[Family]] = {}
        self._by_place: dict[tuple[str, tuple[str, ...]], list[Family]] = {}
        for family in families:
            path, groups, name = family
            self._by_place.setdefault((path, groups), []).append(family)
            self._by_name.setdefault(name, []).append(family)
            self._by_path.setdefault(path, []).append(family)

    def find(self, case: TestCase) -> list[Family]:
        """Those of its name in its own place. Failing that anywhere, since a class may inherit a test."""
        same_name = self._by_name.get(case.name, [])
        here = [family for family in same_name if is_in_file(family, case.path)]
        if case.pattern:
            here += [family for family in self._by_path.get(case.path, []) if _fits(case.pattern, family)]
        in_its_groups = [family for family in here if _has_groups(family, case)]
        inherits = case.path.endswith((".py", ".java")) and bool(case.groups)
        return list(dict.fromkeys(in_its_groups or here or (same_name if inherits else [])))

    def in_file(self, file: str) -> list[Family]:
        if file in self._by_path or not file.endswith(_REPORTED_ELSEWHERE):
            return self._by_path.get(file, [])
        places = (families for families in self._by_place.values() if is_in_file(families[0], file))
        return [family for families in places for family in families]


def is_in_file(family: Family, file: str) -> bool:
    path, groups, _ = family
    folder, name = posixpath.split(file)
    stem = name.partition(".")[0]
    if path == file:
        return True
    if file.endswith(".go"):
        return posixpath.normpath(path) == posixpath.normpath(folder)
    if file.endswith(".rs"):
        module = posixpath.basename(folder) if stem == "mod" else stem
        return file.startswith(posixpath.dirname(path)) and module in groups
    if file.endswith(_TYPESCRIPT) and path.endswith("js"):  # compiled before it ran
        return posixpath.basename(path).rpartition(".")[0] == name.rpartition(".")[0]
    # A JUnit report may name only the class.
    return not path and any(stem in re.split(r"[.$/]", group) for group in groups)


def _fits(pattern: str, family: Family) -> bool:
    return bool(re.fullmatch(pattern, family[2], re.DOTALL))


def _has_groups(family: Family, case: TestCase) -> bool:
    """A runner may put more groups in front, such as the modules above a file."""
    groups = family[1]
    if not case.groups:
        return not groups or case.path.endswith(".rs")
    return groups[-len(case.groups) :] == case.groups
