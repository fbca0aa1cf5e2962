"""Follows tests through renames, moves and edits."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import TypeVar

from otto.syntax.checks import gist_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.scripts import ScriptTest
from otto.syntax.tokens import is_mostly_in, split_name, vocabulary, words_of

Test = Part | ScriptTest
T = TypeVar("T", bound=Test)

_ALIKE = 0.4
_ALIKE_IN_PLACE = 0.25  # enough for a test that stands just where the old one stood
_ALIKE_WITH_ITS_CASE = 0.1  # enough for a test that has the old one's inputs and expectations
_OF_THE_CASE = 0.6  # the share of those that it must have
_COMMONEST = 50  # a trait that more new tests have is no lead to any of them

_IN_EVERY_TEST = vocabulary(
    "def self assert test it function func fn t T testing void public Test const let var expect async await "
    "if assert_eq assertEqual assertEquals toBe toEqual equal strictEqual "
    "do to eq assert_equal assertSame Assert AreEqual"
)

_KEYS: tuple[Callable[[Test], Hashable], ...] = (
    lambda test: (test.path, test.groups, test.name, test.source),
    lambda test: (test.path, test.groups, test.name, test.form),
    lambda test: (test.path, test.groups, test.name),
    lambda test: (test.groups, test.name, test.form),
    lambda test: (test.name, test.form),
    lambda test: (test.path, test.form),
    lambda test: test.form,
)


def find_successors(
    old: Sequence[T], new: Sequence[T], count_rows: Callable[[T], int] = lambda _: 0
) -> dict[T, T]:
    """For each old test that lives on, the new test that it has most likely become.

    A new table may take as many old tests as it has rows.
    """
    found: dict[T, T] = {}
    gone, come = list(old), list(new)
    for key in _KEYS:
        if not gone or not come:
            return found
        free: dict[Hashable, deque[T]] = defaultdict(deque)
        for test in come:
            free[key(test)].append(test)
        for test in gone:
            if same := free.get(key(test)):
                found[test] = same.popleft()
        taken = set(found.values())
        gone = [test for test in gone if test not in found]
        come = [test for test in come if test not in taken]
    before = _anchors(old, found)
    after = _anchors(new, {successor: successor for successor in found.values()})
    pairs = _likely_pairs(gone, come, list(found), before | after)
    heirs: Counter[T] = Counter()
    # First each new test takes one old test, and then a table takes more.
    for room in (lambda _: 1, cache(count_rows)):
        for test, successor in pairs:
            if test not in found and heirs[successor] < room(successor):
                found[test] = successor
                heirs[successor] += 1
    return found


def _anchors(tests: Sequence[T], known: dict[T, T]) -> dict[T, tuple[str, T | None]]:
    """Where each test stands: its file, and the last test before it that is on both sides."""
    found: dict[T, tuple[str, T | None]] = {}
    last: dict[str, T] = {}
    for test in tests:
        found[test] = (test.path, last.get(test.path))
        if test in known:
            last[test.path] = known[test]
    return found


def _likely_pairs(
    old: Sequence[T], new: Sequence[T], others: Sequence[T], places: Mapping[T, Hashable]
) -> list[tuple[T, T]]:
    """The likeliest first. The others only show what is common in these files."""
    paths = {test.path for test in (*old, *new)}
    neighbours = [test for test in others if test.path in paths][:_COMMONEST]
    traits = {test: _traits(test) for test in (*old, *new, *neighbours)}
    gists = {test: gist_of(found) for test, found in traits.items()}
    common = frozenset[str]().union(*(gists[test] for test in neighbours))
    weights = _weights(traits.values())
    sizes = {test: math.fsum(weights[trait] for trait in found) for test, found in traits.items()}
    having: dict[str, list[int]] = defaultdict(list)
    for at, test in enumerate(new):
        for lead in traits[test] | gists[test]:
            having[lead].append(at)
    names = Counter(test.name for test in (*old, *new))
    scored = []
    for old_at, test in enumerate(old):
        own_case = gists[test] - common  # its inputs and expectations
        leads = (having[lead] for lead in traits[test] | own_case)
        for at in {at for found in leads if len(found) <= _COMMONEST for at in found}:
            other = new[at]
            shared = math.fsum(weights[trait] for trait in traits[test] & traits[other])
            score = shared / math.sqrt(sizes[test] * sizes[other]) if shared else 0
            if test.name == other.name and names[test.name] == 2:
                score += _ALIKE
            elif places[test] == places[other] or test.name == other.name:
                score += _ALIKE - _ALIKE_IN_PLACE
            keeps_case = len(own_case) > 1 and is_mostly_in(own_case, gists[other], _OF_THE_CASE)
            if score >= (_ALIKE_WITH_ITS_CASE if keeps_case else _ALIKE):
                scored.append((-score, old_at, at))
    return [(old[old_at], new[at]) for _, old_at, at in sorted(scored)]


def _weights(traits: Iterable[frozenset[str]]) -> dict[str, float]:
    """What many tests have says little, and so does a small number. What two have weighs in full."""
    counts = Counter(trait for found in traits for trait in found)
    weights = {trait: 1 / math.log2(max(count, 2)) for trait, count in counts.items()}
    return weights | {digit: weights[digit] / 2 for digit in "0123456789" if digit in weights}


def _traits(test: Test) -> frozenset[str]:
    title = {f"title {word}" for word in split_name(test.name) if word not in ("test", "should")}
    return (words_of(test.form) - _IN_EVERY_TEST) | title
