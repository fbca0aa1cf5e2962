"""Weighs the checks that a change took out against those that it put in."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from otto.model.source import Loss, LossKind
from otto.syntax.checks import TestCheck, gist_of
from otto.syntax.revisions import MOST_LEADS, Gains, Revision
from otto.syntax.tokens import holds, is_mostly_in, likeness, tokens_of, without_separators, words_of
from otto.syntax.weaker import weaker_form


@dataclass(frozen=True)
class Balance:
    losses: tuple[Loss, ...]
    hosts: tuple[Revision, ...]  # the others to which checks have moved


def weigh(revision: Revision, gains: Gains) -> Balance:
    hosts: list[Revision] = []
    lost: dict[LossKind, list[tuple[TestCheck, TestCheck | None]]] = defaultdict(list)
    unexplained = []
    for check in _worth_keeping(revision):
        if host := gains.host_of_same(check):
            hosts.append(host)
        elif weaker := weaker_form(check, revision):
            lost[weaker[0]].append((check, weaker[1]))
        elif not check.is_guard or _is_still_needed(check, revision):
            unexplained.append(check)
    spent = {instead for pairs in lost.values() for _, instead in pairs}
    gained = [check for check in revision.gained if check.counts and check not in spent]
    for check in _unpaid(unexplained, gained, revision):
        excuses = (_is_in_a_whole, _is_in_an_expected_error, _is_rewritten, _is_handed_over)
        if any(excuse(check, revision) for excuse in excuses):
            continue
        if host := gains.host_of_values(check, revision):
            hosts.append(host)
        else:
            lost["row" if check.kind == "row" else "assertion"].append((check, None))
    losses = []
    for kind, pairs in lost.items():
        instead = dict.fromkeys(other.text for _, other in pairs if other)
        losses.append(Loss(kind, revision.path, tuple(check.text for check, _ in pairs), tuple(instead)))
    return Balance(tuple(losses), tuple(host for host in dict.fromkeys(hosts) if host is not revision))


def _worth_keeping(revision: Revision) -> list[TestCheck]:
    """The dropped checks, but for a doubled row, and a branch for a version that no longer matters."""
    now = {(check.key, check.inputs) for check in revision.new if check.kind == "row"}
    dropped = [check for check in revision.dropped if (check.key, check.inputs) not in now]
    return [check for check in dropped if not revision.form or check.versions <= revision.words]


def _is_still_needed(guard: TestCheck, revision: Revision) -> bool:
    """A guard may go when what it guards is done another way, as when a function can no longer fail."""
    if not guard.origin:
        return revision.only_shrank
    assignment = without_separators(tokens_of([guard.origin], nesting=True))
    ignoring = tuple("_" if token in guard.words else token for token in assignment)
    if holds(revision.form, assignment) or holds(revision.form, ignoring):
        return True
    value = without_separators(tokens_of(guard.origin.named_children[-1:], nesting=True))
    return revision.only_shrank and not holds(revision.form, value)


def _unpaid(dropped: list[TestCheck], gained: list[TestCheck], revision: Revision) -> list[TestCheck]:
    """What is left when each new check has stood in for as many old ones as it is worth."""
    worth = {check: 1 if revision.has_twin_of(check) else check.worth for check in gained}
    left = dict.fromkeys(dropped)
    for check, other in _likeliest_pairs(dropped, gained):
        if check in left and worth[other] > 0:
            worth[other] -= 1
            del left[check]
    spare: Counter[str] = Counter()
    for check, count in worth.items():
        if not (check.is_guard and check.operands):
            spare[check.kind] += count
    # A new row runs each assertion once more, and so takes over from those that were written out for it.
    standing = {check.key for check in revision.new}
    repeats = spare["row"] * sum(check.kind == "assertion" for check in revision.new)
    was_rewritten = any(check.kind == "assertion" for check in gained)
    was_unrolled = was_rewritten and not any(check.kind == "row" for check in revision.new)
    found = []
    for check in left:
        if spare[check.kind] > 0:
            spare[check.kind] -= 1
        elif check.kind == "assertion" and repeats > 0 and (was_rewritten or check.key in standing):
            repeats -= 1
        elif check.kind == "row" and was_unrolled and spare["assertion"] > 0:
            spare["assertion"] -= 1
        else:
            found.append(check)
    return found


def _likeliest_pairs(dropped: list[TestCheck], gained: list[TestCheck]) -> list[tuple[TestCheck, TestCheck]]:
    having: dict[tuple[str, str], list[TestCheck]] = defaultdict(list)
    for check in gained:
        for word in check.reach:
            having[check.kind, word].append(check)
    pairs = []
    for check in dropped:
        leads = sorted(
            filter(None, (having.get((check.kind, word)) for word in sorted(check.reach))), key=len
        )
        others = dict.fromkeys(other for found in leads[:5] for other in found[:20])
        pairs += [
            (check, other) for other in others if not other.is_guard or other.subjects == check.subjects
        ]
    return sorted(pairs, key=lambda pair: -_likeness(*pair))


def _likeness(one: TestCheck, other: TestCheck) -> float:
    return likeness(one.words, other.words) + likeness(one.reach, other.reach)


def _is_in_a_whole(check: TestCheck, revision: Revision) -> bool:
    """Whether a new assertion compares the whole of something, of which this one looked at a part."""
    for other in revision.gained[:MOST_LEADS]:
        if other.strength == "exact" and not revision.has_twin_of(other):
            for whole in other.subjects[:2]:
                is_a_part = holds(check.tokens, whole) and whole not in check.operands
                if is_a_part or words_of(whole) <= check.inputs:
                    return True
    return False


def _is_in_an_expected_error(check: TestCheck, revision: Revision) -> bool:
    """Whether what this expected of an error is now said where it is caught, as with `raises(match=...)`."""
    were, are = (
        [other.tokens for other in side[:MOST_LEADS] if other.is_error and other.counts]
        for side in (revision.dropped, revision.gained)
    )
    lost_its_variable = not check.matter <= revision.words
    if not were or not lost_its_variable:
        return False
    return any(
        any(holds(now, operand) for now in are) and not any(holds(was, operand) for was in were)
        for operand in check.operands
    )


def _is_rewritten(check: TestCheck, revision: Revision) -> bool:
    """Whether the same case is still tried, and judged by an assertion of a new form.

    Two forms cannot be measured against each other, so their number says nothing.
    """
    if check.kind == "row" and any(other.kind == "row" for other in revision.new):
        return False
    if not is_mostly_in(gist_of(check.given), revision.gist, 0.6):
        return False
    for other in revision.gained[:MOST_LEADS]:
        if other.kind == "assertion" and other.counts and not revision.has_twin_of(other):
            is_related = check.matter & other.matter or gist_of(check.values) & gist_of(other.reach)
            if is_related and not (other.is_guard and other.operands):
                return True
    return False


def _is_handed_over(check: TestCheck, revision: Revision) -> bool:
    """Whether a function that is new to the test, and cannot be looked into, now gets what this was about."""
    for call in revision.gained[:MOST_LEADS]:
        if call.kind == "call" and not any(call.tokens[0] in old.reach for old in revision.old):
            has_values = is_mostly_in(gist_of(check.values), gist_of(call.reach), 0.7)
            if call.tokens[1:2] == ("t",) or (has_values and check.reach & call.reach):
                return True
    return False
