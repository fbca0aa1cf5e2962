"""One side of a change to tests."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from otto.syntax.assertions import Helpers, find_assertions
from otto.syntax.cases import find_parts
from otto.syntax.checks import TestCheck
from otto.syntax.dialects.dialect import Part
from otto.syntax.parse import language_of
from otto.syntax.rows import find_rows, names_of_tables
from otto.syntax.scripts import Script, ScriptTest, is_script, read_script
from otto.syntax.successors import Test
from otto.syntax.tokens import Tokens, words_of


class Side:
    """The changed files, as they were or as they are."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.parts: dict[str, tuple[Part, ...]] = defaultdict(tuple)
        for path in sorted(files):
            self.parts[path] = find_parts(path, files[path])
        everything = [part for parts in self.parts.values() for part in parts]
        self.scripts = {
            path: read_script(path, files[path])
            for path in sorted(files)
            if not language_of(path) and is_script(path, files[path])
        }
        self.tests: list[Test] = [part for part in everything if part.role == "test"]
        self.tests += [test for script in self.scripts.values() for test in script.tests]
        self.helpers = Helpers(everything)
        self.tables = cache(lambda path: names_of_tables(self.parts[path]))

    def script(self, path: str) -> Script:
        return self.scripts.get(path, Script((), (), ()))

    def count_rows(self, test: Test) -> int:
        return 0 if isinstance(test, ScriptTest) else len(find_rows(test, self.tables(test.path)))

    @cached_property
    def forms(self) -> set[tuple[str, tuple[str, ...], Tokens]]:
        return {(test.path, test.groups, test.form) for test in self.tests}

    def uses(self, helper: Part) -> bool:
        return not helper.name or self._mentions[helper.name] > (helper.name in words_of(helper.tokens))

    @cached_property
    def _mentions(self) -> Counter[str]:
        """In how many parts each word stands."""
        return Counter(
            word for parts in self.parts.values() for part in parts for word in words_of(part.tokens)
        )

    def checks(self, parts: Sequence[Test]) -> list[TestCheck]:
        found = []
        for part in parts:
            if isinstance(part, ScriptTest):
                found += part.checks
            else:
                found += find_assertions(part, self.helpers) + find_rows(part, self.tables(part.path))
        return found
