"""Follows tests through renames, moves and edits."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from otto.syntax.dialects.dialect import Part
from otto.syntax.tokens import split_name, vocabulary, words_of

_ALIKE = 0.5
_ALIKE_IN_PLACE = 0.25  # enough for a test that stands just where the old one stood
_COMMONEST = 50  # a trait that more new tests have is no lead to any of them

_IN_EVERY_TEST = vocabulary(
    "def self assert test it function func fn t T testing void public Test const let var expect async await "
    "if assert_eq assertEqual assertEquals toBe toEqual equal strictEqual"
)

_KEYS: tuple[Callable[[Part], Hashable], ...] = (
    lambda test: (test.scope.path, test.groups, test.name, test.source),
    lambda test: (test.scope.path, test.groups, test.name, test.form),
    lambda test: (test.scope.path, test.groups, test.name),
    lambda test: (test.groups, test.name, test.form),
    lambda test: (test.name, test.form),
    lambda test: (test.scope.path, test.form),
    lambda test: test.form,
)


def find_successors(old: Sequence[Part], new: Sequence[Part]) -> dict[Part, Part]:
    """For each old test that lives on, the one new test that it has most likely become."""
    found: dict[Part, Part] = {}
    gone, come = list(old), list(new)
    for key in _KEYS:
        if not gone or not come:
            return found
        free: dict[Hashable, deque[Part]] = defaultdict(deque)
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
    return found | _pair_by_likeness(gone, come, lambda one, other: before[one] == after[other])


def _anchors(tests: Sequence[Part], known: dict[Part, Part]) -> dict[Part, tuple[str, Part | None]]:
    """Where each test stands: its file, and the last test before it that is on both sides."""
    found: dict[Part, tuple[str, Part | None]] = {}
    last: dict[str, Part] = {}
    for test in tests:
        found[test] = (test.scope.path, last.get(test.scope.path))
        if test in known:
            last[test.scope.path] = known[test]
    return found


def _pair_by_likeness(
    old: Sequence[Part], new: Sequence[Part], same_place: Callable[[Part, Part], bool]
) -> dict[Part, Part]:
    traits = {test: _traits(test) for test in (*old, *new)}
    counts = Counter(trait for found in traits.values() for trait in found)
    # What many tests have says little. What only two have is what a pair has, so it weighs in full.
    weights = {trait: 1 / math.log2(max(count, 2)) for trait, count in counts.items()}
    sizes = {test: math.fsum(weights[trait] for trait in found) for test, found in traits.items()}
    having: dict[str, list[int]] = defaultdict(list)
    for at, test in enumerate(new):
        for trait in traits[test]:
            having[trait].append(at)
    scored = []
    for old_at, test in enumerate(old):
        leads = {at for trait in traits[test] if len(having[trait]) <= _COMMONEST for at in having[trait]}
        for at in leads:
            shared = math.fsum(weights[trait] for trait in traits[test] & traits[new[at]])
            score = shared / math.sqrt(sizes[test] * sizes[new[at]])
            if same_place(test, new[at]) or test.name == new[at].name:
                score += _ALIKE - _ALIKE_IN_PLACE
            if score >= _ALIKE:
                scored.append((-score, old_at, at))
    found: dict[Part, Part] = {}
    taken = set()
    for _, old_at, at in sorted(scored):
        if old[old_at] not in found and at not in taken:
            found[old[old_at]] = new[at]
            taken.add(at)
    return found


def _traits(test: Part) -> frozenset[str]:
    title = {f"title {word}" for word in split_name(test.name) if word not in ("test", "should")}
    return (words_of(test.form) - _IN_EVERY_TEST) | title
