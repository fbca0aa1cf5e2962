"""What a change did to the checks of each test, and where checks that it took out have turned up."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from otto.syntax.checks import TestCheck, gist_of
from otto.syntax.tokens import Tokens, is_mostly_in, words_of

MOST_LEADS = 200  # bounds the search for each check, which keeps a huge change quick
_TELLING_LENGTH = 20  # two tests do not have a string of this length in common by chance


@dataclass(frozen=True, eq=False)
class Revision:
    """The checks of one test, one helper or the rest of one file, before and after."""

    path: str
    old: Sequence[TestCheck]
    new: Sequence[TestCheck]
    form: Tokens = ()  # all that it has now; nothing for a file of data
    only_shrank: bool = False  # nothing at all was put in

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.form)

    @cached_property
    def dropped(self) -> list[TestCheck]:
        return [check for check in _surplus(self.old, self.new) if check.counts]

    @cached_property
    def gained(self) -> list[TestCheck]:
        return _surplus(self.new, self.old)

    @cached_property
    def gist(self) -> frozenset[str]:
        return gist_of(self.words.union(*(check.reach for check in self.gained)))

    def has_twin_of(self, gained: TestCheck) -> bool:
        """Whether this is a dropped check again, with other values or in another library's words."""
        return not self._old_marks.isdisjoint(gained.marks)

    @cached_property
    def _old_marks(self) -> set[Tokens]:
        return {mark for check in self.dropped for mark in check.marks}


def has_only_shrunk(old: Tokens, new: Tokens) -> bool:
    return words_of(Counter(new) - Counter(old)) <= {"pass", "_"}


def _surplus(these: Sequence[TestCheck], those: Sequence[TestCheck]) -> list[TestCheck]:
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
        self._by_key: dict[Tokens, list[Revision]] = defaultdict(list)
        self._by_gist: dict[str, list[tuple[Revision, TestCheck]]] = defaultdict(list)
        for revision in revisions:
            gained = [check for check in revision.gained if check.counts]
            for check in gained:
                self._by_key[check.key].append(revision)
                for word in gist_of(check.reach):
                    self._by_gist[word].append((revision, check))

    def host_of_same(self, check: TestCheck) -> Revision | None:
        """Where it stands now, word for word and with much the same inputs."""
        hosts = self._by_key.get(check.key, [])[:MOST_LEADS]
        given = gist_of(check.inputs)
        if not any(len(value) > _TELLING_LENGTH for value in check.values):
            hosts = [host for host in hosts if is_mostly_in(given, host.gist, 0.5)]
            hosts = [host for host in hosts if is_mostly_in(check.inputs, host.words, 0.3)]
        return max(hosts, key=lambda host: len(check.inputs & host.words), default=None)

    def host_of_values(self, check: TestCheck, home: Revision) -> Revision | None:
        """Where its values stand now in another form: as a row, as arguments, or in another style."""
        own = gist_of(check.values)
        gist = own if len(own) > 1 else gist_of(check.reach)
        leads = sorted((self._by_gist[word] for word in sorted(gist) if word in self._by_gist), key=len)
        for host, other in [lead for found in leads[:3] for lead in found[:MOST_LEADS]]:
            if host is home and other.kind == check.kind == "row":
                continue
            if other.strength == "vague" and check.strength == "exact":
                continue
            has_grown = own and own < gist_of(other.values)
            if other.kind == check.kind and host.has_twin_of(other) and not has_grown:
                continue  # that one has only changed, and stands for its old self
            # The values of a row may be spread over a test. Those of an assertion stay together.
            within = host.gist if check.kind == "row" and other.kind != "row" else gist_of(other.reach)
            has_values = is_mostly_in(own, within, 0.7) and is_mostly_in(gist, within | host.gist, 0.7)
            # With few values of its own, an assertion is known by its names.
            names = check.calls if len(own) > 1 else check.words & check.matter
            if has_values and (not host.words or is_mostly_in(names, host.words | other.reach, 0.6)):
                return host
        return None
