"""Weighs the checks that a change took out against those that it put in."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from otto.model.source import Loss, LossKind
from otto.syntax.checks import Check
from otto.syntax.tokens import Tokens, holds, is_name, is_value, likeness, without_separators

_MOST_LEADS = 200  # bounds the search for each check, which keeps a huge change quick
_SAYS_LITTLE = frozenset({"true", "false", "null", '""', "[", "]", "{", "}", "(", ")", "undefined"})


@dataclass(frozen=True, eq=False)
class Revision:
    """The checks of one test, one helper or the rest of one file, before and after."""

    path: str
    old: Sequence[Check]
    new: Sequence[Check]
    words: frozenset[str] = frozenset()  # the names and values that it has now; none for a file of data
    only_shrank: bool = False  # nothing at all was put in

    @cached_property
    def dropped(self) -> list[Check]:
        return [check for check in _surplus(self.old, self.new) if check.counts]

    @cached_property
    def gained(self) -> list[Check]:
        return _surplus(self.new, self.old)


@dataclass(frozen=True)
class Balance:
    losses: tuple[Loss, ...]
    hosts: tuple[Revision, ...]  # the others to which checks have moved


def _surplus(these: Sequence[Check], those: Sequence[Check]) -> list[Check]:
    """Those of these that are not among those. Of two that read alike, the inputs tell which is meant."""
    left = Counter((check.key, check.inputs) for check in those)
    spare = Counter(check.key for check in those)
    unsure = []
    for check in these:
        if left[check.key, check.inputs] > 0:
            left[check.key, check.inputs] -= 1
            spare[check.key] -= 1
        else:
            unsure.append(check)
    found = []
    for check in unsure:
        spare[check.key] -= 1
        if spare[check.key] < 0:
            found.append(check)
    return found


class Gains:
    """All the checks that a change put in, wherever they are."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._by_key: dict[Tokens, list[tuple[Revision, Check]]] = defaultdict(list)
        self._by_value: dict[str, list[tuple[Revision, Check]]] = defaultdict(list)
        for revision in revisions:
            for check in revision.gained:
                if check.counts:
                    self._by_key[check.key].append((revision, check))
                    for value in filter(is_value, check.reach):
                        self._by_value[_bare(value)].append((revision, check))

    def host_of_same(self, check: Check) -> Revision | None:
        """Where it stands now, word for word and about much the same things."""
        found = self._by_key.get(check.key, [])[:_MOST_LEADS]
        hosts = [host for host, _ in found if _is_mostly_in(check.inputs, host.words, 0.5)]
        return max(hosts, key=lambda host: len(check.inputs & host.words), default=None)

    def host_of_values(self, check: Check, home: Revision) -> Revision | None:
        """Where its values stand now in another form: as a row, as arguments, or in another style."""
        values = {_bare(value) for value in check.values}
        if values <= _SAYS_LITTLE or check.kind == "assertion":
            values |= {_bare(word) for word in check.inputs if is_value(word)}
        if check.kind == "assertion" and check.values - _SAYS_LITTLE and len(check.values) > 1:
            values = {_bare(value) for value in check.values}
        values -= _SAYS_LITTLE
        leads = sorted((found for value in values if (found := self._by_value.get(value))), key=len)
        for host, other in [lead for found in leads[:3] for lead in found[:_MOST_LEADS]]:
            if other.strength == "vague" and check.strength == "exact":
                continue
            if host is home and other.kind == check.kind == "row":
                continue  # a row pays for one row, and no more
            has_values = _is_mostly_in(values, {_bare(word) for word in other.reach if is_value(word)}, 0.7)
            if has_values and (not host.words or _is_mostly_in(check.calls, host.words | other.reach, 0.5)):
                return host
        return None


def weigh(revision: Revision, gains: Gains) -> Balance:
    hosts: list[Revision] = []
    lost: dict[LossKind, list[tuple[Check, Check | None]]] = defaultdict(list)
    open_checks = []
    unclaimed = [check for check in revision.gained if check.counts]
    repeated = _repeated(revision)
    for check in revision.dropped:
        if (check.key, check.run) in repeated or (check.is_guard and not revision.only_shrank):
            continue
        if host := gains.host_of_same(check):
            hosts.append(host)
        elif weaker := _weaker_form(check, revision):
            kind, instead = weaker
            lost[kind].append((check, instead))
            unclaimed = [other for other in unclaimed if other is not instead]
        else:
            open_checks.append(check)
    for check in _unpaid(open_checks, unclaimed):
        if _is_subsumed(check, unclaimed) or _is_handed_over(check, revision):
            continue
        if host := gains.host_of_values(check, revision):
            hosts.append(host)
        else:
            lost["row" if check.kind == "row" else "assertion"].append((check, None))
    losses = tuple(
        Loss(
            kind,
            revision.path,
            tuple(check.text for check, _ in pairs),
            tuple(instead.text for _, instead in pairs if instead),
        )
        for kind, pairs in lost.items()
    )
    return Balance(losses, tuple(host for host in dict.fromkeys(hosts) if host is not revision))


def _repeated(revision: Revision) -> set[tuple[Tokens, int]]:
    """The checks that stood twice with nothing between them, and still stand once."""
    now = {check.key for check in revision.new}
    counts = Counter((check.key, check.run) for check in revision.old if check.key in now)
    return {place for place, count in counts.items() if count > 1}


def _weaker_form(check: Check, revision: Revision) -> tuple[LossKind, Check] | None:
    """The new assertion about the same thing that says less, unless another one says as much."""
    if check.kind == "row":
        return None
    subjects = _subjects(check)
    others = [other for other in revision.gained[:_MOST_LEADS] if other.kind == "assertion"]
    about = [other for other in others if any(holds(other.tokens, subject) for subject in subjects[:1])]
    about = about or [other for other in others if any(holds(other.tokens, one) for one in subjects)]
    about = about or [other for other in others if other.key[2:] == check.key[2:] or not _subjects(other)]
    hollow = [other for other in about if other.strength == "empty" or _is_circular(other, check)]
    vaguer = [other for other in about if other not in hollow and _is_vaguer(other, check)]
    # An assertion that was already as vague may be the one that the vague one came from.
    elders = [old for old in revision.dropped[:_MOST_LEADS] if old.strength != "exact"]
    vaguer = [new for new in vaguer if not any(likeness(new.words, old.words) > 0.5 for old in elders)]
    if len(hollow) + len(vaguer) < len(about):
        return None
    if hollow:
        return "cannot-fail", hollow[0]
    return ("vaguer", vaguer[0]) if vaguer else None


def _subjects(check: Check) -> list[Tokens]:
    """The operands that the code has a part in."""
    found = [operand for operand in check.operands if any(map(is_name, operand))]
    return [operand for operand in found if operand[1:2] != ("=",)]


def _is_circular(new: Check, old: Check) -> bool:
    def compares_with_itself(check: Check) -> bool:
        return (
            check.strength == "exact" and len(check.operands) > 1 and check.operands[0] == check.operands[1]
        )

    return compares_with_itself(new) and not compares_with_itself(old)


def _is_vaguer(new: Check, old: Check) -> bool:
    if old.strength != "exact" or new.worth > 1 or not _subjects(new):
        return False
    if new.strength == "vague":
        return True
    # `assert f()` says less than `assert f() == 3`, but no less than `assert f() == True`.
    is_bare = new.strength == "plain" and len(new.operands) == 1 and new.operands[0] in old.operands
    expected = [token for operand in old.operands if operand not in new.operands for token in operand]
    return is_bare and not set(expected) <= _SAYS_LITTLE | {"0"} and not {"true", "false"} & set(expected)


def _unpaid(dropped: list[Check], gained: list[Check]) -> list[Check]:
    """What is left when each new check has stood in for the old ones that are most like it."""
    worth = {check: check.worth for check in gained if not check.is_guard}
    kinds = {check.kind for check in worth}
    having: dict[str, list[Check]] = defaultdict(list)
    for check in worth:
        for word in check.reach:
            having[word].append(check)
    scored: list[tuple[float, int, int, Check]] = []
    for at, check in enumerate(dropped):
        leads = sorted((having[word] for word in sorted(check.reach) if word in having), key=len)
        for other in dict.fromkeys(other for found in leads[:5] for other in found[:20]):
            if other.kind == check.kind:
                score = likeness(check.words, other.words) + likeness(check.reach, other.reach)
                scored.append((-score, at, len(scored), other))
    left = dict(enumerate(dropped))
    for _, at, _, other in sorted(scored):
        if at in left and worth[other] > 0:
            worth[other] -= 1
            del left[at]
    spare: Counter[str] = Counter()
    for check, count in worth.items():
        spare[check.kind] += count
    found = []
    for check in left.values():
        # Rows and assertions turn into each other only where the assertions themselves were rewritten.
        payers = [check.kind, "row", "assertion"] if "assertion" in kinds else [check.kind]
        if check.kind == "row" and not any(one.kind == "assertion" for one in dropped):
            payers = ["row"]
        if payer := next((kind for kind in payers if spare[kind] > 0), None):
            spare[payer] -= 1
        else:
            found.append(check)
    return found


def _is_subsumed(check: Check, gained: list[Check]) -> bool:
    """Whether a new assertion compares the whole of something, of which this one looked at a part."""
    for other in gained[:_MOST_LEADS]:
        if other.strength == "exact":
            for whole in _subjects(other)[:2]:
                is_part = holds(check.tokens, whole) and whole not in check.operands
                if is_part or set(without_separators(whole)) - {"(", ")", "."} <= check.inputs:
                    return True
    return False


def _is_handed_over(check: Check, revision: Revision) -> bool:
    """Whether a function that is new to the test, and cannot be looked into, now gets what this was about."""
    for call in revision.gained[:_MOST_LEADS]:
        if call.kind == "call" and not any(call.tokens[0] in old.reach for old in revision.old):
            values = check.values - _SAYS_LITTLE
            if call.tokens[1:2] == ("t",) or (values <= call.reach and check.reach & call.reach):
                return True
    return False


def _bare(value: str) -> str:
    """Files of data do not all quote their strings."""
    return value.strip('"') or value


def _is_mostly_in(these: frozenset[str] | set[str], those: frozenset[str] | set[str], share: float) -> bool:
    return len(these & those) >= share * len(these)
