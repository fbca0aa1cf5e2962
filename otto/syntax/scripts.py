"""The tests and checks of a file that has no grammar here, line by line: shell, Ruby, PHP, C and the like."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from otto.model.source import TestCase
from otto.rules.paths import is_read_by_lines
from otto.syntax.checks import TestCheck
from otto.syntax.tokens import Tokens, decode, one_line, tokens_in, words_of

_TITLE = r"""(?P<quote>["'])(?P<name>.+?)(?<!\\)(?P=quote)"""
_OPENS_A_BLOCK = r"(?:.*(?: do\b| \{|\)\{)|.*\)$)"  # as the shell's `test "$a" = b` does not
# How the first line of a test starts.
_HEADS = tuple(
    re.compile(head)
    for head in (
        r"(?:\w+ )*(?:def|function|func) (?P<name>test\w*)",
        rf"(?:x?it|x?specify|x?scenario|should|@?test|TEST_CASE|SCENARIO)[ (]+{_TITLE}{_OPENS_A_BLOCK}",
        r"TEST(?:_F|_P)?\((?P<name>\w+, *\w+)\)",
    )
)
_MARKS_A_TEST = re.compile(r"(?:/?\*+ )?@[tT]est\b(?! ['\"])|#?\[(?:Test|TestCase|TestMethod|Fact|Theory)\b")
_MARKED_HEAD = re.compile(r"(?:\w+ )*(?:function|fun|void|Task) (?P<name>\w+|`.+`) ?\(")
_ATTRIBUTE = re.compile(r"@(?!test ['\"])\w|#?\[\w|/\*\*|\*")
_COMMENT = re.compile(r"#(?!\[)|//|/\*|\*(?: |/|$)|-- ")
_ENDS_ON_ITS_LINE = re.compile(r"(?:\bend|[};])$")
_SKIP = re.compile(
    r"^(?:skip|pending|omit)(?:$|\(| [\"a-z])|^x(?:it|specify|scenario)\b"
    r"|^(?:it|test|@tag)\b.*(?::skip|skip:)|^[@\[].*\b(?:Skip|Ignore|Disabled)\b|^\}\)->(?:skip|todo)\("
    r"|\b(?:markTestSkipped|markTestIncomplete|GTEST_SKIP|XCTSkip|DISABLED_|Assert\.(?:Ignore|Skip))"
)
_ASSERTION = re.compile(
    r"\b(?:assert|expect(?!ed)|refute|should\b|must_|(?-i:REQUIRE|CHECK|XCTAssert|TEST_ASSERT|RUN_TEST))",
    re.I,
)
_SHELL_CHECK = re.compile(
    r"(?:if )?(?:! )?(?:\[\[?|test|grep|diff|cmp|check\w*) |.*\| *(?:grep -q|diff |cmp )"
)
_NO_CHECK = re.compile(r"(?:def|fun|func|function|import|using|require|use|echo|it|test ['\"])\b")
_IGNORED = re.compile(r"\s*\|\| *(?:true|:)\s*;?$")


@dataclass(frozen=True, eq=False)
class ScriptTest:
    """A test in such a file. It has what `Part` has for following a test through a change."""

    path: str
    name: str
    line: int
    head: tuple[str, ...]  # its attributes and its first line
    body: tuple[str, ...]
    groups: tuple[str, ...] = ()

    @property
    def case(self) -> TestCase:
        return TestCase(self.path, self.groups, self.name, self.line)

    @property
    def source(self) -> str:
        return "\n".join((*self.head, *self.body))

    @cached_property
    def form(self) -> Tokens:
        """What stays the same when it is renamed, moved, commented or indented."""
        lines = _code((*self.head[:-1], self.head[-1].replace(self.name, "", 1), *self.body))
        return tuple(token for line in lines for token in tokens_in(line))

    @property
    def statements(self) -> list[TestCheck]:
        lines = [line for line in _code(self.body) if words_of(tokens_in(line)) - {"end"}]
        return [TestCheck("assertion", line, tokens_in(line)) for line in lines]

    @property
    def checks(self) -> list[TestCheck]:
        in_shell, end = self.path.endswith(".bats"), _first_return(self.body)
        found = _checks_in(self.body[:end], in_shell=in_shell)
        never_reached = _checks_in(self.body[end:], in_shell=in_shell)
        found += [replace(check, strength="empty") for check in never_reached]
        checking = {check.text for check in found}
        inputs = frozenset[str]().union(*(one.words for one in self.statements if one.text not in checking))
        return [replace(check, inputs=inputs) for check in found]

    @property
    def ways_to_assert(self) -> set[str]:
        return {word for word in words_of(self.form) if _ASSERTION.match(word)} | {"eq", "be", "to"}

    @property
    def skips(self) -> int:
        lines = map(_without_strings, _code((*self.head, *self.body)))
        return sum(bool(_SKIP.search(line)) for line in lines)


@dataclass(frozen=True)
class Script:
    tests: tuple[ScriptTest, ...]
    rest: tuple[str, ...]  # the lines of code outside its tests
    checks: tuple[TestCheck, ...]  # in those lines


def is_shell(path: str, content: bytes) -> bool:
    if PurePosixPath(path).suffix in (".sh", ".bash", ".zsh"):
        return True
    return bool(re.match(rb"#!.*\b(?:ba|da|z|k)?sh\b", content))


def is_script(path: str, content: bytes) -> bool:
    return is_shell(path, content) or is_read_by_lines(path)


def read_script(path: str, content: bytes) -> Script:
    lines = decode(content).replace("\\\n", " ").split("\n")
    heads = list(_heads(lines)) if is_read_by_lines(path) else []
    limits = [start for start, _, _ in heads[1:]] + [len(lines)]
    tests, rest, done = [], [], 0
    for (start, at, name), limit in zip(heads, limits, strict=False):
        end = _end_of_test(lines, at, limit)
        tests.append(ScriptTest(path, name, at + 1, tuple(lines[start : at + 1]), tuple(lines[at + 1 : end])))
        rest += lines[done:start]
        done = end
    rest += lines[done:]
    in_shell = is_shell(path, content) or path.endswith(".bats")
    return Script(tuple(tests), tuple(_code(rest)), tuple(_checks_in(rest, in_shell=in_shell)))


def _heads(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """For each test: where its attributes start, its first line, and its name.

    A test of one line is left among the rest, where its check counts.
    """
    start = 0
    for at, line in enumerate(map(one_line, lines)):
        head = next(filter(None, (pattern.match(line) for pattern in _HEADS)), None)
        marked = _MARKED_HEAD.match(line)
        if marked and any(_MARKS_A_TEST.match(attribute.strip()) for attribute in lines[start:at]):
            head = marked
        if head and not _ENDS_ON_ITS_LINE.search(line):
            yield start, at, head["name"]
        if head or not _ATTRIBUTE.match(line):
            start = at + 1


def _end_of_test(lines: Sequence[str], head: int, limit: int) -> int:
    """After the line that closes it, which is indented as its first line is."""
    closing = re.compile(rf"{_margin(lines[head])}(?:end\b|\}})")
    return next((at + 1 for at in range(head + 1, limit) if closing.match(lines[at])), limit)


def _first_return(body: Sequence[str]) -> int:
    """Where it returns whatever happens, or else its length."""
    margin = next((_margin(line) for line in body if line.strip() not in ("", "{")), "")
    returns = (at for at, line in enumerate(body) if re.fullmatch(rf"{margin}(?:return|next);?\s*", line))
    return next(returns, len(body))


def _without_strings(line: str) -> str:
    return re.sub(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'""", '""', line)


def _margin(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _code(lines: Sequence[str]) -> list[str]:
    return [line for line in map(one_line, lines) if line and not _COMMENT.match(line)]


def _checks_in(lines: Sequence[str], *, in_shell: bool) -> list[TestCheck]:
    found = []
    for line in _code(lines):
        is_check = _ASSERTION.search(line if in_shell else _without_strings(line)) and not _NO_CHECK.match(
            line
        )
        if is_check or (in_shell and _SHELL_CHECK.match(line)):
            is_ignored = in_shell and _IGNORED.search(line)
            found.append(TestCheck("assertion", line, tokens_in(line), "empty" if is_ignored else "plain"))
    return found
