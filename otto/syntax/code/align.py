"""Compares sequences, quickly also when they are long."""

from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

MOST_COMPARISONS = 2_000_000


def differing(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """The stretches of `old` and `new` that stand in each other's place."""
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    # difflib's time grows with the number of equal pairs, and with the length for each difference.
    counts, others = Counter(old), Counter(new)
    pairs = sum(count * others[each] for each, count in counts.items())
    differences = (counts - others).total() + (others - counts).total()
    if pairs * (1 + differences // 8) > MOST_COMPARISONS:
        stretches = [(0, len(old), 0, len(new))]
    else:
        opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        stretches = [(a, b, c, d) for tag, a, b, c, d in opcodes if tag != "equal"]
    return [(range(head + a, head + b), range(head + c, head + d)) for a, b, c, d in stretches]


def common_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    shortest = min(len(old), len(new))
    return next((at for at in range(shortest) if old[at] != new[at]), shortest)


def likeness(old: Counter[bytes], new: Counter[bytes]) -> float:
    """The share of their words that two pieces of code have in common."""
    return 2 * (old & new).total() / max(old.total() + new.total(), 1)
