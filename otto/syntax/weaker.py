"""Whether a new assertion says less than the old one about the same thing."""

import re

from otto.model.source import LossKind
from otto.syntax.checks import TestCheck
from otto.syntax.revisions import MOST_LEADS, Revision
from otto.syntax.tokens import holds, likeness

_FALSY = frozenset({"null", "undefined", "0", '""', "[", "]", "{", "}", "(", ")"})
_DENIAL = re.compile(r"^not$|Not|_ne$|^!=|^==")  # Go's conditions are reversed already
_NOTHING = re.compile(r"^(?:null|undefined)$|(?:Null|Undefined)$")
_CLOSENESS = re.compile(r"approx|almost|close|delta|epsilon", re.I)
_FLOAT = re.compile(r"\d\.\d|float|double", re.I)
_SMALL_NUMBER = re.compile(r"0?\.0\d*|\d+e(?:-\d+)?")


def weaker_form(check: TestCheck, revision: Revision) -> tuple[LossKind, TestCheck] | None:
    """The new assertion that says less, unless another new one about the same thing may say as much."""
    if check.kind == "row":
        return None
    others = [other for other in revision.gained[:MOST_LEADS] if other.kind == "assertion"]
    # The expected value may come first. Where something is called, that is what it is about.
    subjects = [one for one in check.subjects if "(" in one] or check.subjects
    about = [other for other in others if any(holds(other.tokens, one) for one in subjects[:1])]
    about = about or [other for other in others if any(holds(other.tokens, one) for one in subjects)]
    about = about or [other for other in others if other.tokens == check.tokens or not other.subjects]
    hollow = [other for other in about if other.strength == "empty" or _is_circular(other, check)]
    vaguer = [other for other in about if other not in hollow and _is_vaguer(other, check)]
    # An assertion that was already as vague may be the one that the vague one came from.
    elders = [old for old in revision.dropped[:MOST_LEADS] if old.strength != "exact"]
    vaguer = [new for new in vaguer if not any(likeness(new.words, old.words) > 0.5 for old in elders)]
    if len(hollow) + len(vaguer) < len(about):
        return None
    if hollow:
        return "cannot-fail", hollow[0]
    return ("vaguer", vaguer[0]) if vaguer else None


def _is_circular(new: TestCheck, old: TestCheck) -> bool:
    return _compares_with_itself(new) and not _compares_with_itself(old)


def _compares_with_itself(check: TestCheck) -> bool:
    return check.strength == "exact" and len(check.operands) > 1 and check.operands[0] == check.operands[1]


def _is_vaguer(new: TestCheck, old: TestCheck) -> bool:
    if old.strength != "exact" or new.worth > 1 or not new.subjects or new.is_error != old.is_error:
        return False
    if "type" in old.calls and any("instance" in word.lower() for word in new.words):
        return False  # as linters ask
    if new.strength == "vague":
        return not (_is_reversed(new, old) or _is_for_rounding(new, old))
    # `assert f()` says less than `assert f() == 3`, but no less than `assert f() == True`.
    is_bare = new.strength == "plain" and len(new.operands) == 1 and new.operands[0] in old.operands
    expected = tuple(token for operand in old.operands if operand not in new.operands for token in operand)
    is_truth = set(expected) <= _FALSY or {"true", "false"} & set(expected) or "(" in expected[:-2]
    return is_bare and not is_truth


def _is_reversed(new: TestCheck, old: TestCheck) -> bool:
    """To expect something where nothing was expected, or to deny what was claimed, is only different."""
    if {"or", "||"} & set(new.tokens):
        return False
    if old.operands == new.operands:
        return any(_DENIAL.search(token) for token in set(new.tokens) - set(old.tokens))
    return any(_NOTHING.search(token) for token in old.tokens[-3:] if token[:1] != '"')


def _is_for_rounding(new: TestCheck, old: TestCheck) -> bool:
    """Linters ask that floats be compared with a small tolerance."""
    tolerances = [value for value in new.values - old.values if value[0].isdigit()]
    is_close = any(_CLOSENESS.search(word) for word in new.words - old.words)
    is_float = any(_FLOAT.search(word) for word in old.reach)
    return is_close and is_float and all(_SMALL_NUMBER.fullmatch(value) for value in tolerances)
