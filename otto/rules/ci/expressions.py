"""The expressions of GitHub Actions, evaluated as far as what is known allows."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any


class _Vague:
    """A value that is not known. `if` on one says whether it could be true."""

    def __init__(self, *, may_be_true: bool) -> None:
        self._may_be_true = may_be_true

    def __bool__(self) -> bool:
        return self._may_be_true


UNKNOWN: Any = _Vague(may_be_true=True)
_TRUTHY, _FALSY = _Vague(may_be_true=True), _Vague(may_be_true=False)  # of these, that much is known
# By dotted name in lower case, such as "github.ref" or "success()". What is missing is unknown, unless
# something that it is a part of is None.
Facts = Mapping[str, Any]

_EMBEDDED = re.compile(r"\$\{\{((?:'[^']*+'|[^'}]|\}(?!\}))*+)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*+'|-?\d+(?:\.\d+)?|[a-z_][\w-]*|[=!<>]=|&&|\|\||\S")
_CONSTANTS = {"true": True, "false": False, "null": None}
_STATUS = re.compile(r"\b(success|always|failure|cancelled)\s*\(", re.IGNORECASE)


def secrets_in(text: str) -> Iterator[str]:
    """Their names in capitals. "*" is for a use that may read any, such as toJSON(secrets)."""
    for expression in _EMBEDDED.findall(text):
        tokens = ["", *_TOKEN.findall(expression.lower()), "", "", ""]
        for index, token in enumerate(tokens):
            if token != "secrets" or tokens[index - 1] == ".":
                continue
            opener, name, closer = tokens[index + 1 : index + 4]
            if opener == "." or (opener == "[" and name.startswith("'") and closer == "]"):
                yield name.strip("'").upper()
            else:
                yield "*"


def value_of(text: str, facts: Facts) -> Any:
    """Of a field that may hold `${{ }}`. Text comes back in lower case, since Actions ignores case."""
    parts = _EMBEDDED.split(text.strip().lower())
    values = [_evaluate(part, facts) if index % 2 else part for index, part in enumerate(parts)]
    if len(parts) == 3 and not parts[0] and not parts[2]:
        return values[1]
    return "".join(map(_text, values)) if all(map(_is_known, values)) else UNKNOWN


def may_hold(condition: str, facts: Facts) -> bool:
    """Whether a job's `if` could be true. One that names no status function implies success()."""
    if not _STATUS.search(condition) and facts.get("success()") is False:
        return False
    if not condition.strip():
        return True
    if "${{" not in condition:
        return bool(_evaluate(condition.lower(), facts))
    # Anything around the braces, even the line break that ends a block scalar, may turn it into text.
    return not _EMBEDDED.fullmatch(condition) or bool(value_of(condition, facts))


def _evaluate(expression: str, facts: Facts) -> Any:
    reader = _Reader(_TOKEN.findall(expression), facts)
    try:
        value = reader.either()
    except (ValueError, LookupError, RecursionError):
        return UNKNOWN
    return UNKNOWN if reader.tokens else value


class _Reader:
    """One method for each level of precedence, the loosest first."""

    def __init__(self, tokens: list[str], facts: Facts) -> None:
        self.tokens, self.facts = tokens[::-1], facts

    def either(self) -> Any:
        left = self._both()
        while self._takes("||"):
            right = self._both()
            if left is UNKNOWN:
                left = _TRUTHY if right and right is not UNKNOWN else UNKNOWN
            else:
                left = left or right
        return left

    def _both(self) -> Any:
        left = self._comparison()
        while self._takes("&&"):
            right = self._comparison()
            left = (UNKNOWN if right else _FALSY) if left is UNKNOWN else left and right
        return left

    def _comparison(self) -> Any:
        left = self._negation()
        while operator := self._takes("==", "!=", "<", "<=", ">", ">="):
            right = self._negation()
            if operator in ("==", "!=") and _is_known(left) and _is_known(right):
                left = _equal(left, right) == (operator == "==")
            else:
                left = UNKNOWN
        return left

    def _negation(self) -> Any:
        if not self._takes("!"):
            return self._operand()
        value = self._negation()
        return UNKNOWN if value is UNKNOWN else not value

    def _operand(self) -> Any:
        token = self.tokens.pop()
        if token == "(":
            value = self.either()
            self._needs(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if not token[0].isalpha():
            return float(token)
        return self._call(token) if self._takes("(") else self._property(token)

    def _call(self, name: str) -> Any:
        arguments = []
        while not self._takes(")"):
            arguments.append(self.either())
            self._takes(",")
        if not arguments:
            return self.facts.get(f"{name}()", UNKNOWN)
        if self.tokens[-1:] in (["."], ["["]):
            self._property("")
            return UNKNOWN
        return _apply(name, arguments) if all(map(_is_known, arguments)) else UNKNOWN

    def _property(self, name: str) -> Any:
        while opener := self._takes(".", "["):
            part = self.tokens.pop() if opener == "." else self.either()
            if opener == "[":
                self._needs("]")
            if self.facts.get(name, UNKNOWN) is not None:
                name = f"{name}.{part}"
        value = self.facts.get(name, UNKNOWN)
        return value.lower() if isinstance(value, str) else value

    def _takes(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else ""

    def _needs(self, token: str) -> None:
        if not self._takes(token):
            raise ValueError(f"{token} is missing")


def _apply(function: str, arguments: list[Any]) -> Any:
    match function, arguments:
        case "contains", [list(items), item]:
            return any(_equal(each, item) for each in items)
        case "contains", [text, part]:
            return _text(part) in _text(text)
        case "startswith", [text, part]:
            return _text(text).startswith(_text(part))
        case "endswith", [text, part]:
            return _text(text).endswith(_text(part))
        case "format", [str(template), *values]:
            return re.sub(r"\{(\d+)\}", lambda found: _text(values[int(found[1])]), template)
        case "fromjson", [str(text)]:
            value = json.loads(text)
            return _TRUTHY if value in ([], {}) else value
    return UNKNOWN


def _is_known(value: Any) -> bool:
    return not isinstance(value, _Vague)


def _equal(left: Any, right: Any) -> bool:
    """Values of different types are compared as numbers."""
    if type(left) is type(right):
        return bool(left == right)
    try:
        return float(left or 0) == float(right or 0)
    except (ValueError, TypeError):
        return False


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is None else str(value).lower()
