"""Whether a test only calls the change's new code, and checks nothing of what that gives.

It reads words and brackets, and so any language. When in doubt, it takes a statement for a check.
"""

import re
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache

from otto.model.source import TestCase
from otto.syntax.cases import find_parts
from otto.syntax.parse import Language, language_of

_CHECK = re.compile(
    r"(?i:assert|expect|should|check|verify|refute|must|wont_|equal|raises|throws|snapshot)"
    r"|\b(if|unless|match|switch|case|require|REQUIRE\w*|is|ok)\b|\b[A-Z_]*(TEST|EQ)[A-Z_]*\(|\bt\.\w+\("
)
_PRINTS = re.compile(r"(?i)print|puts|echo")
_STRING = r""""(?:\\.|[^"\\\n])*"|(?<![&<])'(?:\\.|[^'\\\n])*'"""
# Nothing more is done with its result.
_BARE_CALL = re.compile(r"\s*(?:await )?(?:\w+\.)*(?P<name>\w+)\((?!.*\)\s*[^\s,)\]}]).*\)\s*", re.DOTALL)
# There an emptied function always returns. In the others it may panic, so that even a bare call fails.
_NEVER_PANICS = ("python", "javascript", "go", "java")
_VARIABLE = re.compile(r"\b[A-Za-z_]\w*\b(?!\s*(?:[(.!]|::|->))")
_ASSIGNED = re.compile(r"\s*(?:(?:let|mut|var|const) )*\$?(\w+(?:, *\w+)*) *:?=(?![=~>])")
_NO_VARIABLES = frozenset({"let", "mut", "var", "const", "new", "true", "false", "True", "False", "None"})

_parts = lru_cache(maxsize=4)(find_parts)  # a file may have a thousand new tests


def case_only_calls(case: TestCase, content: bytes, new_names: Set[str]) -> bool:
    parts = _parts(case.path, content)
    helpers = {part.name: part.source for part in parts if part.role in ("helper", "value") and part.name}
    setups = [part.source for part in parts if part.role == "hook"]
    source = next((part.source for part in parts if part.role == "test" and part.case == case), "")
    is_compared = bool(re.search(r"(?i)// *(unordered )?output:", source))  # an example of Go's
    source = re.sub(rf"\b{re.escape(case.name)}\b", "", source, count=1)  # its title checks nothing
    source, language = "\n".join([*setups, source]), language_of(case.path)
    return only_calls(source, new_names, language, helpers=helpers, printing_checks=is_compared)


def example_only_calls(documentation: str, new_names: Set[str]) -> bool:
    """For the doctests in one piece of documentation."""
    if ">>> " in documentation:
        examples = re.findall(r">>> (.*(?:\n\s*\.\.\. .*)*)(\n[ \t]*(?!>>>|\"\"\"|''')\S)?", documentation)
        lines = [f"assert({source})" if output else source for source, output in examples]
        return only_calls("\n".join(lines), new_names, "python")
    code = re.sub(r"(?m)^\s*//[/!] ?(# )?", "", documentation)
    return only_calls("\n".join(re.findall(r"(?s)```.*?\n(.*?)```", code)), new_names, "rust")


def only_calls(
    source: str,
    new_names: Set[str],
    language: Language | None = None,
    *,
    helpers: Mapping[str, str] = {},
    printing_checks: bool = False,
) -> bool:
    """It uses a new name, and no check sees that or any variable that was in a statement with it."""
    source = _code_of(source, language)
    touched = {*new_names, *(name for name, text in helpers.items() if _words(text) & new_names)}
    checkers = {
        name for name, text in helpers.items() if _CHECK.search(_without(new_names, _code_of(text, language)))
    }
    uses_a_result, no_checks = False, set(new_names)
    variables = set(_VARIABLE.findall(source)) - _NO_VARIABLES
    for statement in _statements(source):
        used = _words(statement)
        if used & touched:
            if assigned := _ASSIGNED.match(statement):
                no_checks |= _words(assigned[1])
            rest = _without(no_checks, statement)
            if used & checkers or _CHECK.search(rest) or (printing_checks and _PRINTS.search(rest)):
                return False
            if not (language in _NEVER_PANICS and _is_for_its_effect(statement, new_names, touched)):
                uses_a_result = True
            touched |= used & variables
        elif re.search(r"(?i)raises|throws|expectException|should_panic", statement):
            return False  # It checks the statements after it.
    return uses_a_result


def _code_of(source: str, language: Language | None) -> str:
    """Without strings and comments, and without Rust's `expect`, which only unwraps."""
    comment = "# " if language == "python" else "(?://|# )"
    code = re.sub(rf"(?m){_STRING}|(?:^|\s){comment}.*", " ", source)
    return code.replace(".expect(", ".unwrap(") if language == "rust" else code


def _is_for_its_effect(statement: str, new_names: Set[str], touched: Set[str]) -> bool:
    """Such a call cannot crash a test. If that fails later, as on an empty log, it misses the effect."""
    call = _BARE_CALL.fullmatch(statement)
    return call is not None and call["name"] in new_names and _words(statement) & touched == {call["name"]}


def _without(names: Set[str], text: str) -> str:
    """A new function is no check, even if it is called `verify`. Nor is its result, as `checksum`."""
    return re.sub(r"\w+", lambda word: "x" if word[0] in names else word[0], text)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _statements(source: str) -> Iterator[str]:
    """One ends with its line, unless a bracket is open there or the next line continues a chain of calls."""
    start, opened = 0, list[str]()
    for match in re.finditer(r"[(\[{]|[)\]}]|;|\n(?!\s*(?:\.|->))", source):
        if match[0] in "([{":
            opened.append(match[0])
        elif match[0] in ")]}":
            opened[-1:] = []
        elif opened[-1:] in ([], ["{"]) and not _is_in_a_check(source[start : match.start()]):
            yield source[start : match.start()]
            start = match.end()
    yield source[start:]


def _is_in_a_check(text: str) -> bool:
    """As within the braces of `assert_eq!(Point {`, or of `expect(() => {`."""
    return text.count("(") > text.count(")") and bool(_CHECK.search(text))
