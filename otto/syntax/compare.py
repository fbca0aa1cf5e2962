"""Compares the tests before and after a change."""

import re
from collections.abc import Mapping

from otto.model.source import Loss, TestChanges, TestEdit
from otto.syntax.chains import ways_to_assert
from otto.syntax.checks import TestCheck
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.losses import Balance, weigh
from otto.syntax.rest import find_origins, revise_rest, support_edit
from otto.syntax.revisions import Gains, Revision, has_only_shrunk
from otto.syntax.scripts import ScriptTest
from otto.syntax.side import Side
from otto.syntax.successors import Test, find_successors
from otto.syntax.tokens import called_in, one_line, source_of, statements_of, tokens_of


def compare_tests(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> TestChanges:
    """Both have the changed files of the tests, by path, where they exist."""
    before, after = Side(old), Side(new)
    successors = find_successors(before.tests, after.tests, after.count_rows)
    taken = set(successors.values())
    pairs: list[tuple[Test | None, Test | None]] = [(test, successors.get(test)) for test in before.tests]
    pairs += [(None, test) for test in after.tests if test not in taken]
    tests = {pair: _revise_test(*pair, before, after) for pair in pairs if _is_touched(*pair)}
    origins = find_origins(before, after, successors)
    rests = {path: revise_rest(origin, path, before, after) for path, origin in origins.items()}
    gains = Gains([*tests.values(), *(revision for found in rests.values() for revision in found)])
    edits = _test_edits(tests, {revision: weigh(revision, gains) for revision in tests.values()}, after)
    kept = {test for test in (*successors, *taken) if isinstance(test, Part)}
    support = []
    for path, origin in origins.items():
        losses = tuple(loss for revision in rests[path] for loss in weigh(revision, gains).losses)
        support.append(support_edit(origin, path, before, after, kept, losses))
    return TestChanges(tuple(edits), tuple(filter(None, support)))


def _is_touched(old: Test | None, new: Test | None) -> bool:
    if not old or not new or (old.path, old.groups, old.name) != (new.path, new.groups, new.name):
        return True
    return old.source != new.source and old.form != new.form


def _revise_test(old: Test | None, new: Test | None, before: Side, after: Side) -> Revision:
    if old and new and old.form == new.form:
        return Revision(old.path, (), ())
    had = before.checks([old]) if old else []
    has = after.checks([new]) if new else []
    if not (old and new):
        had, has = _or_statements(had, old), _or_statements(has, new)
    path = next(part.path for part in (old, new) if part)
    if not new:
        return Revision(path, had, has)
    return Revision(path, had, has, new.form, bool(old and has_only_shrunk(old.form, new.form)))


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


def _test_edits(
    revisions: Mapping[tuple[Test | None, Test | None], Revision],
    balances: Mapping[Revision, Balance],
    after: Side,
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
    old_case = old.case if old else None
    return TestEdit(old_case, new.case, old is not None, losses, calls, newly_skips, _is_inverted(new))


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
