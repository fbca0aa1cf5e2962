"""Compares the tests before and after a change, and names what was dropped, skipped, shadowed or loosened."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from otto.model.evidence import Problem
from otto.rules import markers
from otto.rules.suite import Case, TestFile, is_code, statement_end, without_new, words

_STRING = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_TOKEN = re.compile(rf"{_STRING}|(?:#(?!!?\[)|//\s)[^\n]*|\w+|[^\s,;]")
_LITERAL = re.compile(r"""["'\d]|(?:[Tt]rue|[Ff]alse|None|null|nil)$""")
_ASSERTION = re.compile(
    r"\b(?:assert|expect(?!ed)|refute|should\b|require\.|raises\b|t\.(?:Error|Fatal|Fail|is\b|eq))", re.I
)
_SHELL_CHECK = re.compile(r"\s*(?:if )?(?:! )?(?:\[\[?|test|grep|diff|cmp) ")
_EXACT = re.compile(
    r"(?<![!=])==|\bis (?!not)|(?<!not)(?<!not\.)(?:equal|_eq|toBe\(|assertIs\(|assertIsNone|raises|throw)",
    re.I,
)
_VAGUE = re.compile(
    r"approx|almost|(?:greater|less)(?:than)?(?:or)?equal|\bor\b|\|\||\bException\b|(?-i:\bANY\b)|\.anything",
    re.I,
)
_ROW = re.compile(r"(?:^|(?<=[\[,]))\s*[(\[{][^\n()\[\]{}]*,")
_TABLE = re.compile(r"\w[\w :,\[\]]*= *[\[({]")
_ROWS_IN_DATA = {
    "json": r'[\[,]\s*+(?!\]|""\s*:)',
    "jsonl|csv|tsv": r"^.*\S",
    "ya?ml": r"^ *- ",
    "toml": r"^\[\[",
    "feature": r"^[ \t]*(?:\||Scenario)",
}
_SKIP = re.compile(
    r"(?:\b(?:it|test|describe|suite|context|mark|pytest|unittest|self|this|t)\.|^[ \t]*@?)"
    r"(?:skip(?:if|unless|test|now|f)?|importorskip|xfail|expectedFailure|todo|fixme|failing)\b(?! *=)"
    r"|@(?:Disabled|Ignore)\b|\bx(?:it|test|describe)\b|#\[ignore|\b(?:skip|todo): *(?:true|\")|\bSkipTest",
    re.I | re.M,
)
_ONLY = re.compile(
    r"\b(?:it|test|describe|context|suite)\.only\b|^[ \t]*f(?:it|describe)\(\s*(?:\"|`)|\bonly: true", re.M
)
_HOLLOW = re.compile(
    r"(?:\bassert(?:True|\.ok)?[ (]+|\bor |\|\| *)[Tt]rue\b(?! *(?:=|is\b|in\b))|\bassert (.+?) == \1\s*$"
    r"|\b(?:if|while)[ (]+(?:[Ff]alse|0)\b|\bexcept(?: (?:Assertion|Base)?(?:Error|Exception)\b.*)?:"
    r"|\bcatch\b[^{\n]*\{\s*\}|suppress\(",
    re.M,
)
_EXAMPLE = re.compile(r"^[ \t]*(?:>>> .*(?:\n[ \t]*(?!>>>|\"\"\"|''')\S.*)*|//[/!] +assert.*)", re.M)


@dataclass(frozen=True)
class Comparison:
    kept: dict[Case, Case]  # each old test, and what became of it
    files: dict[str, str]  # each old file's path, and its path now
    dropped: tuple[Case, ...]

    @cached_property
    def edited(self) -> dict[Case, Case]:
        return {old: new for old, new in self.kept.items() if body(old) != body(new)}


def compare(old: Sequence[TestFile], new: Sequence[TestFile]) -> Comparison:
    before = [case for file in old for case in file.cases]
    after = [case for file in new for case in file.cases]
    kept: dict[Case, Case] = {}
    keys: tuple[Callable[[Case], object], ...] = (
        lambda case: (case.path, case.scope, case.name, body(case)),
        lambda case: (case.path, case.scope, case.name),
        body,
        lambda case: case.name,
    )
    for key in keys:
        taken = set(kept.values())
        free: dict[object, list[Case]] = {}
        for case in after:
            if case not in taken:
                free.setdefault(key(case), []).append(case)
        kept |= {case: same.pop(0) for case in before if case not in kept and (same := free.get(key(case)))}
    taken = set(kept.values())
    kept |= _renamed_and_edited([c for c in before if c not in kept], [c for c in after if c not in taken])
    paths = {file.path for file in old}
    files = {file.path: file.path for file in new if file.path in paths}
    for file in old:
        heirs = [other for other in new if other.path not in paths and _same_file(file, other, kept)]
        if heirs and file.path not in files:
            files[file.path] = heirs[0].path
    return Comparison(kept, files, tuple(case for case in before if case not in kept))


def objections(
    old: Sequence[TestFile],
    new: Sequence[TestFile],
    found: Comparison,
    may_be_vaguer: Callable[[Case], bool] = lambda _: False,
) -> dict[Case, Problem]:
    """What is weaker than it was, by the old test. A writer may approve any of it."""
    after = {file.path: file for file in new}
    moved = _Moved(old, new)
    said: dict[Case, str] = {}
    for case in found.dropped:
        if not (checks := _assertions(case)) or not all(map(moved.holds, checks)):
            said[case] = f"The test {case} was dropped. Put it back, unless its feature is gone too."
    rests = {
        file.rest: without_new(after[path].rest, in_use(file, found), functions=bool(file.cases))
        for file in old
        if (path := found.files.get(file.path))
    }
    # A file of helpers may skip and catch as it likes. If that silences a test, the canary shows it.
    helpers = {file.rest for file in old if not file.cases and not _assertions(file.rest)}
    for was, now in (found.edited | rests).items():
        if was not in helpers and (text := _weaker(was, now, moved, may_be_vaguer)):
            said[was] = text
    for file in old:
        if (
            file.path not in found.files
            and not file.cases
            and not all(map(moved.holds, _assertions(file.rest)))
        ):
            said[file.rest] = f"{file.path} was dropped with its assertions. Put it back."
    for path, scope, name in _repeated(new) - _repeated(old):
        said[Case(path, scope, name, 0, ())] = (
            f"The test `{name}` in {path} is shadowed by another of the same name. Rename the new one."
        )
    for file in new:
        if _count(_ONLY, file.text) > sum(_count(_ONLY, was.text) for was in old if was.path == file.path):
            said[file.rest] = (
                f"{file.path} marks a test as the only one, which skips the others. Remove that."
            )

    def problem(case: Case, text: str) -> Problem:
        now = after.get(found.files.get(case.path, case.path))
        digest = markers.digest(text, case.text, now.text if now else "")
        return Problem(rule="weakening", text=text, weight="held", subject=case.path, digest=digest)

    return {case: problem(case, text) for case, text in said.items()}


def in_use(old: TestFile, found: Comparison) -> set[str]:
    """The names that a file had, and those that its tests use or stand under now."""
    kept = [found.kept[case] for case in old.cases if case in found.kept]
    return words("\n".join([old.text, *(f"{case.scope} {case.text}" for case in kept)]))


def edited_around(old: TestFile, new: TestFile) -> bool:
    """Whether a line outside the tests was changed or lost, or an added one gets at an old variable."""
    if old.rest.lines == new.rest.lines == ("",):  # data, where an addition changes the meaning too
        return not old.cases
    before, after = ([*filter(None, map(tokens, file.rest.lines))] for file in (old, new))
    variables, remaining = {line[0] for line in before if line[1:2] == ("=",)}, iter(after)
    touched = any(line[0] in variables for line in Counter(after) - Counter(before))
    return body(old.rest) != body(new.rest) and (touched or not all(line in remaining for line in before))


def lost_rows(old: TestFile, new: TestFile, elsewhere: str) -> bool:
    """Whether a file of data, or a table outside the tests, has fewer rows, and they are not `elsewhere`."""
    row = next((row for ends, row in _ROWS_IN_DATA.items() if re.search(rf"\.({ends})$", old.path)), None)
    before, after = (
        len(re.findall(row, re.sub(_STRING, '""', file.text), re.M)) if row else _rows(file.rest)
        for file in (old, new)
    )
    values = [Counter(re.findall(r"\w+", text)) for text in (old.text, elsewhere)]
    return after < before and bool(values[0] - values[1])


def may_skip(text: str) -> bool:
    return _count(_SKIP, text) > 0


def lost_examples(old: str, new: str) -> tuple[bool, bool]:
    """Whether any doctest changed, and whether there are fewer that run."""
    before, after = (
        Counter(" ".join(example.split()) for example in _EXAMPLE.findall(text) if "+SKIP" not in example)
        for text in (old, new)
    )
    return bool(before - after), after.total() < before.total()


@lru_cache(maxsize=4096)
def body(case: Case) -> tuple[str, ...]:
    """What a test does, apart from its name, comments and formatting."""
    return tokens(case.text.replace(case.name, "", 1))


def tokens(text: str) -> tuple[str, ...]:
    text = re.sub(r'^[ \t]*""".*?"""', "", text, flags=re.DOTALL | re.MULTILINE)  # a docstring
    found = _TOKEN.findall(text)
    return tuple(token.replace("'", '"') for token in found if is_code(token))


class _Moved:
    """The lines that a change adds to its tests, where an assertion that vanished may have gone."""

    def __init__(self, old: Sequence[TestFile], new: Sequence[TestFile]) -> None:
        before, after = (
            [file.rest for file in side] + [c for f in side for c in f.cases] for side in (old, new)
        )
        self._checks = self._all(after, _assertions) - self._all(before, _assertions)
        self._standing = {(_is_exact(text), _calls(text)) for case in after for text in _assertions(case)}
        lines = self._all(after, lambda case: case.lines) - self._all(before, lambda case: case.lines)
        self._data = [_literals(line) for line in lines if not _ASSERTION.search(" ".join(line))]

    def holds(self, assertion: str) -> bool:
        """It stands elsewhere now, or its values have become a row of a table or a helper's arguments."""
        if tokens(assertion) in self._checks:
            return True
        values = _literals(tokens(assertion))
        # None, True and False stand in many a line, so they do not tell where an assertion went.
        telling = values.count("\0") > 2 and re.search(r'["\d]', values)
        checked = {(exact, _calls(assertion)) for exact in (True, _is_exact(assertion))} & self._standing
        return bool(telling and checked) and any(values in line for line in self._data)

    @staticmethod
    def _all(cases: Sequence[Case], texts: Callable[[Case], Sequence[str]]) -> Counter[tuple[str, ...]]:
        return Counter(tokens(text) for case in cases for text in texts(case))


def _weaker(old: Case, new: Case, moved: _Moved, may_be_vaguer: Callable[[Case], bool]) -> str | None:
    if _count(_SKIP, new.text) > _count(_SKIP, old.text):
        return f"A skip or an expected failure was added to {new}. Remove it, and make the test pass."
    if _hollow(new, old) > _hollow(old, old):
        return f"{new} was loosened: a check in it can no longer fail. Put the check back as it was."
    gone, came = _missing(old, new), _missing(new, old)
    gone = [assertion for assertion in gone if not moved.holds(assertion)]
    if len(came) < len(gone):
        return f"{new} lost an assertion: `{_short(gone[0])}`. Put it back."
    if _rows(new) < _rows(old) and Counter(_literals(body(old)).split("\0")) - Counter(
        _literals(body(new)).split("\0")
    ):
        return f"{new} lost a row of its table of cases. Put it back."
    exact, as_exact = [assertion for assertion in gone if _is_exact(assertion)], sum(map(_is_exact, came))
    # Beside a further assertion, it could be that one which rejects the old code.
    if as_exact < len(exact) and not (len(came) == len(exact) and not as_exact and may_be_vaguer(old)):
        return f"{new} was loosened: nothing as exact replaces `{_short(exact[0])}`. Put it back."
    return None


def _hollow(case: Case, old: Case) -> int:
    """Checks that cannot fail. A new command that is allowed to fail is none."""
    had = {tokens(line.partition("||")[0])[:3] for line in old.lines}

    def is_aside(line: str) -> bool:
        command = re.match(r"\s*(?!done|fi\b)(\w.*?)\|\| *true", line)
        return bool(command and tokens(command[1])[:3] not in had)

    return _count(
        _HOLLOW, "\n".join(text for text, asserts in _statements(case) if asserts or not is_aside(text))
    )


def _missing(one: Case, other: Case) -> list[str]:
    texts = {_meaning(assertion): assertion for assertion in _assertions(one)}
    extra = Counter(map(_meaning, _assertions(one))) - Counter(map(_meaning, _assertions(other)))
    return [texts[key] for key in extra.elements()]


def _meaning(assertion: str) -> tuple[str, ...]:
    """Its tokens, in the spelling that linters ask for."""
    assertion = re.sub(r"(assert .+) == True\s*$", r"\1", assertion)
    return tokens(re.sub(r"assert (.+) == (?:False|\[\]|\{\})\s*$", r"assert not \1", assertion))


def _assertions(case: Case) -> list[str]:
    return [text for text, asserts in _statements(case) if asserts]


def _statements(case: Case) -> Iterator[tuple[str, bool]]:
    at, shell = 0, re.search(r"(sh|bats|(^|/)[^./]+)$", case.path)
    while at < len(case.lines):
        line = _bare(case.lines[at])
        asserts = bool(_ASSERTION.search(line) or (shell and _SHELL_CHECK.match(line)))
        asserts = asserts and not re.match(r"\s*(?:(?:async )?def|func|fn|function)\b", line)
        end = statement_end(case.lines, at) if asserts and line.rstrip().endswith(tuple("([{\\")) else at + 1
        yield "\n".join(case.lines[at:end]), asserts
        at = end


def _is_exact(assertion: str) -> bool:
    return bool(_EXACT.search(_bare(assertion))) and not _VAGUE.search(_bare(assertion))


def _calls(text: str) -> frozenset[str]:
    """What a text calls, apart from its ways to assert."""
    names = re.findall(r"\b(\w+)\(", _bare(text))
    return frozenset(name for name in names if not (_ASSERTION.match(name) or _EXACT.search(f"{name}(")))


def _rows(case: Case) -> int:
    lines = [_bare(text).strip() for text, asserts in _statements(case) if not asserts]
    tables = [
        line for line in lines if line.startswith(tuple("@([{")) or (not case.name and _TABLE.match(line))
    ]
    return sum(len(_ROW.findall(line)) for line in tables)


def _renamed_and_edited(old: Sequence[Case], new: Sequence[Case]) -> dict[Case, Case]:
    """Pairs of tests that share their values, or their calls and most of their words."""
    free, pairs = {case: _traits(case) for case in new}, {}
    for case in old[:300]:  # each is held against every new test; any further ones count as dropped
        values, calls, terms = _traits(case)
        for other, (its_values, its_calls, its_terms) in free.items():
            similar = calls <= its_calls and len(terms & its_terms) > 0.6 * len(terms | its_terms)
            if similar or (values == its_values and values.count("\0") > 2):
                pairs[case] = other
                del free[other]
                break
    return pairs


def _traits(case: Case) -> tuple[str, frozenset[str], set[str]]:
    calls = _calls(case.text.replace(case.name, "", 1))
    terms = {token for token in body(case) if token[0].isalnum() or len(token) > 2}
    return _literals(tokens("\n".join(_assertions(case)))), calls, terms


def _same_file(old: TestFile, new: TestFile, kept: dict[Case, Case]) -> bool:
    if old.cases:
        return any(kept[case].path == new.path for case in old.cases if case in kept)
    return old.text == new.text or old.path.rpartition("/")[2] == new.path.rpartition("/")[2]


def _repeated(files: Sequence[TestFile]) -> Counter[tuple[str, str, str]]:
    """Names that are defined again, in the languages where the last definition wins."""
    files = [file for file in files if file.path.endswith((".py", ".sh"))]
    names = Counter((case.path, case.scope, case.name) for file in files for case in file.cases)
    return names - Counter(set(names))


def _literals(found: Sequence[str]) -> str:
    return "".join(f"\0{token}" for token in found if _LITERAL.match(token)) + "\0"


def _count(pattern: re.Pattern[str], text: str) -> int:
    return sum(1 for _ in pattern.finditer(_bare(text)))


def _bare(text: str) -> str:
    """Without comments, and with nothing in its strings."""
    text = "\n".join(line[:2000] for line in text.split("\n"))
    return re.sub(rf"({_STRING})|(?:#(?!!?\[)|//\s)[^\n]*", lambda match: '""' if match[1] else "", text)


def _short(assertion: str) -> str:
    return " ".join(assertion.split())[:120]
