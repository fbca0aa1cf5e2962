"""Compares the tests before and after a change."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import PurePosixPath

from otto.model.source import Loss, SupportEdit, TestChanges, TestEdit
from otto.syntax.assertions import Helpers, find_assertions
from otto.syntax.cases import find_parts
from otto.syntax.chains import ways_to_assert
from otto.syntax.checks import TestCheck
from otto.syntax.datafiles import rows_of_data
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.losses import Balance, weigh
from otto.syntax.parse import language_of
from otto.syntax.revisions import Gains, Revision
from otto.syntax.rows import find_rows, names_of_tables
from otto.syntax.rule_tester import without_added_cases
from otto.syntax.scripts import Script, ScriptTest, is_script, read_script
from otto.syntax.successors import Test, find_successors
from otto.syntax.support import edit_around_tests, edit_of_other_file, patched_names, silencing_losses
from otto.syntax.tokens import Tokens, called_in, one_line, source_of, statements_of, tokens_of, words_of


class _Side:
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


def compare_tests(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> TestChanges:
    """Both have the changed files of the tests, by path, where they exist."""
    before, after = _Side(old), _Side(new)
    successors = find_successors(before.tests, after.tests, after.count_rows)
    taken = set(successors.values())
    pairs: list[tuple[Test | None, Test | None]] = [(test, successors.get(test)) for test in before.tests]
    pairs += [(None, test) for test in after.tests if test not in taken]
    tests = {pair: _revise_test(*pair, before, after) for pair in pairs if _is_touched(*pair)}
    origins = _origins(before, after, successors)
    rests = {path: _revise_rest(origin, path, before, after) for path, origin in origins.items()}
    gains = Gains([*tests.values(), *(revision for found in rests.values() for revision in found)])
    edits = _test_edits(tests, {revision: weigh(revision, gains) for revision in tests.values()}, after)
    kept = {test for test in (*successors, *taken) if isinstance(test, Part)}
    support = []
    for path, origin in origins.items():
        losses = tuple(loss for revision in rests[path] for loss in weigh(revision, gains).losses)
        support.append(_support_edit(origin, path, before, after, kept, losses))
    return TestChanges(tuple(edits), tuple(filter(None, support)))


def _is_touched(old: Test | None, new: Test | None) -> bool:
    if not old or not new or (old.path, old.groups, old.name) != (new.path, new.groups, new.name):
        return True
    return old.source != new.source and old.form != new.form


def _revise_test(old: Test | None, new: Test | None, before: _Side, after: _Side) -> Revision:
    if old and new and old.form == new.form:
        return Revision(old.path, (), ())
    had = before.checks([old]) if old else []
    has = after.checks([new]) if new else []
    if not (old and new):
        had, has = _or_statements(had, old), _or_statements(has, new)
    path = next(part.path for part in (old, new) if part)
    if not new:
        return Revision(path, had, has)
    return Revision(path, had, has, new.form, bool(old and _has_only_shrunk(old, new)))


def _has_only_shrunk(old: Test, new: Test) -> bool:
    return not any(words_of([token]) - {"pass", "_"} for token in Counter(new.form) - Counter(old.form))


def _or_statements(checks: list[TestCheck], test: Test | None) -> list[TestCheck]:
    """A test with no assertion still checks that its calls return."""
    if any(check.counts and check.kind == "assertion" and not check.is_guard for check in checks):
        return checks
    statements = _statements(test)
    calls = [check for check in statements if called_in(check.tokens)]
    return [*(calls or statements), *(check for check in checks if check.kind == "row")]


def _statements(test: Test | None) -> list[TestCheck]:
    if isinstance(test, ScriptTest):
        return test.statements
    nodes = (statements_of(test.body) if test.body else test.nodes[-1:]) if test else []
    without = {test.title} if test and test.title else set()
    return [TestCheck("assertion", one_line(source_of(node)), tokens_of([node], without)) for node in nodes]


def _origins(before: _Side, after: _Side, successors: Mapping[Test, Test]) -> dict[str, str]:
    """Each changed path, and the path that the file had before."""
    gone = [path for path in sorted(before.files) if path not in after.files]
    come = [path for path in sorted(after.files) if path not in before.files]
    moves = Counter((old.path, new.path) for old, new in successors.items())
    leads = [move for move, _ in moves.most_common()]
    by_content = {after.files[path]: path for path in come}
    by_name = {PurePosixPath(path).name: path for path in come}
    leads += [(path, by_content.get(before.files[path], "")) for path in gone]
    leads += [(path, by_name.get(PurePosixPath(path).name, "")) for path in gone]
    origins = {path: path for path in sorted({*before.files, *after.files})}
    for old, new in leads:
        is_free = old in origins and origins.get(new) == new
        if (
            is_free
            and old not in after.files
            and new not in before.files
            and language_of(old) == language_of(new)
        ):
            origins[new] = old
            del origins[old]
    return origins


def _revise_rest(origin: str, path: str, before: _Side, after: _Side) -> list[Revision]:
    """One revision for each helper that changed, and one for all else that is no test."""
    if origin in before.scripts or path in after.scripts:
        return [Revision(path, before.script(origin).checks, after.script(path).checks)]
    if not language_of(path):
        return _revise_data(path, before.files.get(origin, b""), after.files.get(path, b""))
    old = [part for part in before.parts[origin] if part.role not in ("test", "import")]
    new = [part for part in after.parts[path] if part.role not in ("test", "import")]
    if [part.source for part in old] == [part.source for part in new]:
        return []
    words = tuple(words_of(token for part in after.parts[path] for token in part.form))
    # A helper that is gone is missed by its callers, and is counted there.
    old_helpers, new_helpers = ([part for part in side if _is_called(part)] for side in (old, new))
    successors = find_successors(old_helpers, new_helpers)
    taken = set(successors.values())
    revisions = [
        Revision(path, before.checks([was]), after.checks([now]), now.form, _has_only_shrunk(was, now))
        for was, now in successors.items()
        if was.form != now.form
    ]
    # A check that moved into a helper lives on only if something calls that helper.
    added = after.checks([part for part in new_helpers if part not in taken and after.uses(part)])
    had = before.checks([part for part in old if not _is_called(part)])
    has = after.checks([part for part in new if not _is_called(part)])
    return [*revisions, Revision(path, had, has, words), Revision(path, (), added, words)]


def _is_called(part: Part) -> bool:
    """A function, or a class."""
    is_class = part.role == "value" and re.match(
        r"(?:export )?(?:class|impl|enum|trait)\b", source_of(part.nodes[-1])
    )
    return part.role == "helper" or bool(is_class)


def _revise_data(path: str, old: bytes, new: bytes) -> list[Revision]:
    had, has = rows_of_data(path, old), rows_of_data(path, new)
    # Data that cannot be read either fails its tests or is meant to be broken.
    return [] if had is None or has is None else [Revision(path, had, has)]


def _test_edits(
    revisions: Mapping[tuple[Test | None, Test | None], Revision],
    balances: Mapping[Revision, Balance],
    after: _Side,
) -> list[TestEdit]:
    owners = {revision: pair for pair, revision in revisions.items()}
    edits = []
    inherited = set()
    for (old, new), revision in revisions.items():
        if not old:
            continue
        balance = balances[revision]
        hosts = [owners[host] for host in balance.hosts if host in owners]
        # A test that lives on was split only if new tests took its checks.
        heirs = [heir for elder, heir in hosts if heir and not (new and elder)]
        if not new and (balance.losses or not heirs):
            is_repeated = (old.path, old.groups, old.form) in after.forms
            losses = () if is_repeated else balance.losses
            edits.append(TestEdit(old.case, None, losses=losses))
            continue
        if new:
            edits.append(_edit(old, new, balance.losses))
        edits += [_edit(old, heir) for heir in heirs]
        inherited.update(heirs)
    return edits + [_edit(None, new) for old, new in revisions if new and not old and new not in inherited]


def _edit(old: Test | None, new: Test, losses: tuple[Loss, ...] = ()) -> TestEdit:
    newly_skips = _count_skips(new) > (_count_skips(old) if old else 0)
    if old and old.form == new.form:
        return TestEdit(old.case, new.case, newly_skips=newly_skips)
    if old and _is_inverted(new) and not _is_inverted(old):
        losses += (Loss("inverted", new.path, (new.name,)),)
    known = {check.key for check in _statements(old)}
    changed = [check for check in _statements(new) if check.key not in known]
    calls = frozenset(name for check in changed for name in called_in(check.tokens))
    calls -= new.ways_to_assert if isinstance(new, ScriptTest) else ways_to_assert(new)
    return TestEdit(old.case if old else None, new.case, old is not None, losses, calls, newly_skips)


def _is_inverted(test: Test) -> bool:
    if isinstance(test, ScriptTest):
        return False
    inverts = dialect_of(test.path).inverts
    return bool(inverts and inverts.search(test.head))


def _count_skips(test: Test) -> int:
    if isinstance(test, ScriptTest):
        return test.skips
    skip = dialect_of(test.path).skip
    count = 0
    for part in (*test.scope.around, test):
        # Spaces stand only between two names.
        spaced = " ".join('""' if token.startswith('"') else token for token in part.tokens)
        count += len(skip.findall(re.sub(r"(?<!\w) | (?!\w)", "", spaced)))
    return count


def _support_edit(
    origin: str, path: str, before: _Side, after: _Side, kept: set[Part], losses: tuple[Loss, ...]
) -> SupportEdit | None:
    old_content, new_content = before.files.get(origin), after.files.get(path)
    if not language_of(path):
        if old_content == new_content and origin == path:
            return None
        edit = edit_of_other_file(path, old_content, new_content)
        former = edit_of_other_file(origin, old_content, new_content)
        was, now = before.script(origin), after.script(path)
        only_tests = bool(now.tests) and (old_content is None or was.rest == now.rest)
        return replace(edit, names=edit.names | former.names, losses=losses, only_adds_cases=only_tests)
    old, new = before.parts[origin], after.parts[path]
    around = edit_around_tests(path, old, new, old_content or b"", kept)
    old_sources, new_sources = {part.source for part in old}, {part.source for part in new}
    patches = patched_names(new, [part for part in new if part.source not in old_sources])
    patches -= patched_names(old, [part for part in old if part.source not in new_sources])
    losses += silencing_losses(path, old, new)
    if not (around or patches or losses):
        return None
    edit = around or SupportEdit(path, frozenset(), disturbs=False)
    if patches:
        edit = replace(edit, names=frozenset(), disturbs=True, patches=patches)
    elif edit.disturbs:
        rest = edit_around_tests(path, *without_added_cases(old, new), old_content or b"", kept)
        edit = replace(edit, only_adds_cases=not (rest and rest.disturbs))
    return replace(edit, losses=losses)
