"""What an assertion claims, and how exactly, whichever library it is written for."""

from dataclasses import dataclass, replace
from typing import Literal

from otto.syntax.tokens import Tokens, is_value, outermost, split_at, split_name, vocabulary

# plain: something is true, which may say much or little. empty: it holds whatever the code does.
Strength = Literal["exact", "plain", "vague", "empty"]


@dataclass(frozen=True)
class Claim:
    strength: Strength
    operands: tuple[Tokens, ...]
    tokens: Tokens
    is_error: bool = False  # it expects one
    context: Tokens = ()  # what it is about, if that is not among its tokens


_VAGUE = vocabulary(
    "approx approximately almost close delta epsilon greater less above below least most within between "
    "gt ge gte lt le lte contain contains containing include includes match matches regex regexp in "
    "instance instanceof isinstance type typeof defined starts ends startswith endswith prefix suffix not "
    "ne any anything exist exists subset like some"
)
_EXACT = vocabulary("equal equals equality eq eql is be same exactly snapshot length len size")
_TRUTH = vocabulary("true false truthy falsy ok")
_RAISES = vocabulary("raises throws throw rejects warns thrown")
_WILDCARDS = vocabulary(
    "approx ANY anything objectContaining stringContaining arrayContaining stringMatching"
)
_ANY_ERROR = vocabulary("Exception BaseException Throwable")
_EQUAL, _UNEQUAL = vocabulary("== === is"), frozenset({"!=", "!==", "is not"})
_ORDER = frozenset({"<", "<=", ">", ">=", "in", "not in", "instanceof"})
_AND, _OR = vocabulary("and &&"), vocabulary("or ||")
_DEEPEST = 20


def claims_of_call(tokens: Tokens) -> list[Claim]:
    """For a chain such as `expect(a).not.toBe(b)` or `self.assertEqual(a, b)`."""
    verbs, operands = _take_apart(tokens)
    words = {word for verb in verbs for word in split_name(verb)}
    if len(steps := _steps(tokens)) > 1:
        return [Claim("plain", _take_apart(step)[1], step, context=steps[0]) for step in steps[1:]]
    if words & _RAISES and "not" not in words:
        return [_claim_of_error(verbs, operands, tokens)]
    if len(operands) > 1 and verbs[-1].lower().endswith("that") and operands[-1][1:2] == ("(",):
        words |= set(split_name(operands[-1][0]))  # Hamcrest's verb is its last operand
    if "same" in words:
        words -= {"instance"}
    if words & _VAGUE and "snapshot" not in words:
        return [Claim("vague", operands, tokens)]
    if words & _EXACT and not words & _TRUTH and len(operands) > 1:
        return [_claim_of_equality(operands, tokens)]
    if words & {"none", "null", "nil", "undefined", "empty", "snapshot"}:
        return [Claim("exact", operands, tokens)]
    conditions = [operand for operand in operands if not operand[0].startswith('"')]
    if conditions and words <= _TRUTH | vocabulary("assert self t to be is expect that debug prop require"):
        found = claims_of_condition(conditions[0], negated=bool(words & {"false", "falsy"}))
        return found if len(found) > 1 else [replace(claim, tokens=tokens) for claim in found]
    return [Claim("plain", operands, tokens)]


def claims_of_condition(tokens: Tokens, *, negated: bool = False) -> list[Claim]:
    """One for each part of it that must hold."""
    found = []
    waiting = [(tokens, negated, 0)]
    while waiting:
        piece, is_negated, depth = waiting.pop()
        piece = _unwrap(piece)
        choices = split_at(piece, _OR)
        parts = choices if len(choices) > 1 else split_at(piece, _AND)
        if depth > _DEEPEST or not piece:
            found.append(Claim("plain", (piece,), piece))
        elif len(parts) > 1 and (len(choices) > 1) == is_negated:
            waiting += [(part, is_negated, depth + 1) for part in reversed(parts)]
        elif len(parts) > 1:
            is_empty = any(_is_always(part, not is_negated) for part in parts)
            found.append(Claim("empty" if is_empty else "vague", tuple(parts), piece))
        elif piece[0] in ("not", "!"):
            waiting.append((piece[1:], not is_negated, depth + 1))
        else:
            found.append(_claim_of_comparison(piece, is_negated))
    return found


def _is_always(tokens: Tokens, outcome: bool) -> bool:
    """Whether a condition is a constant that comes out like this."""
    tokens = _unwrap(tokens)
    if len(tokens) == 3 and tokens[0] == tokens[2] and tokens[1] in _EQUAL:
        return outcome
    if len(tokens) != 1 or not is_value(tokens[0]):
        return False
    return (tokens[0] not in ("false", "null", "0", '""')) == outcome


def is_never(condition: Tokens) -> bool:
    return any(_is_always(part, False) for part in split_at(_unwrap(condition), _AND)) and (
        len(split_at(_unwrap(condition), _OR)) == 1
    )


def is_always(condition: Tokens) -> bool:
    return _is_always(condition, True)


def _claim_of_comparison(tokens: Tokens, negated: bool) -> Claim:
    marked = ("not", *tokens) if negated else tokens
    signs = [(at, token) for at, token in outermost(tokens) if token in _EQUAL | _UNEQUAL | _ORDER]
    if not signs:
        if _is_always(tokens, not negated):
            return Claim("empty", (tokens,), marked)
        verbs, operands = _take_apart(tokens)
        words = set(split_name(verbs[-1])) if verbs and tokens[-1] == ")" else set()
        if words & {"equal", "equals", "eq"} and not negated:
            return Claim("exact", (*operands, tokens), marked)
        return Claim("vague" if words & _VAGUE else "plain", (tokens,), marked)
    # The brackets of a generic type look like signs of order.
    at, sign = next(((at, sign) for at, sign in signs if sign not in _ORDER), signs[0])
    right = tokens[at + 1 :]
    if sign == "is" and right[:1] == ("not",):
        sign, right = "is not", right[1:]
    if sign in (_UNEQUAL if negated else _EQUAL):
        return _claim_of_equality((tokens[:at], right), marked)
    return Claim("vague", (tokens[:at], right), marked)


def _claim_of_equality(operands: tuple[Tokens, ...], tokens: Tokens) -> Claim:
    if any(token in _WILDCARDS for operand in operands for token in operand):
        return Claim("vague", operands, tokens)
    if len(operands) == 2 and operands[0] == operands[1] and all(map(is_value, operands[0])):
        return Claim("empty", operands, tokens)
    return Claim("exact", operands, tokens)


def _claim_of_error(verbs: list[str], operands: tuple[Tokens, ...], tokens: Tokens) -> Claim:
    takes_the_call = verbs[0] in ("expect", "assert", "t", "should") or verbs == ["throws"]
    details = operands[1:] if takes_the_call else operands
    is_any = not details or (details[0][0] in _ANY_ERROR and not any(map(is_value, tokens)))
    return Claim("vague" if is_any else "exact", operands, tokens, is_error=True)


def _steps(chain: Tokens) -> list[Tokens]:
    """In `get(path).expect(200).expect("text")`: the request, and each thing that is expected of it."""
    marks = list(outermost(chain))
    calls = [
        (start, end + 1)
        for (start, name), (_, opener), (end, _) in zip(marks, marks[1:], marks[2:], strict=False)
        if name in ("expect", "andExpect") and opener == "(" and ")" in chain[:start]
    ]
    if not calls:
        return []
    return [chain[: calls[0][0]], *(chain[start:end] for start, end in calls)]


def _take_apart(chain: Tokens) -> tuple[list[str], tuple[Tokens, ...]]:
    """Its names, and the arguments of all its calls. What stands before `.should` is an argument too."""
    operands: list[Tokens] = []
    should = next((at for at, token in outermost(chain) if token == "should" and at > 1), None)
    if should:
        operands, chain = [chain[: should - 1]], chain[should:]
    verbs, opened = [], 0
    for at, token in outermost(chain):
        if token.isidentifier():
            verbs.append(token)
        elif token in ("(", "[", "{"):
            opened = at
        elif token in (")", "]", "}"):
            operands += split_at(chain[opened + 1 : at], (",",))
    # Go's assertions take the test first.
    return verbs, tuple(operand for operand in operands if operand != ("t",))


def _unwrap(tokens: Tokens) -> Tokens:
    for _ in range(_DEEPEST):
        if tokens[:1] != ("(",) or len(list(outermost(tokens))) != 2:
            break
        tokens = tokens[1:-1]
    return tokens
