"""Breaks tests on purpose, to see that the runner really reaches their ends."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from tree_sitter import Node

from otto.model.source import TestCase
from otto.syntax.cases import find_parts
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.parse import language_of, parse
from otto.syntax.scripts import is_shell
from otto.syntax.tokens import source_of, statements_of

# The source has the halves apart, so that a compiler or linter that quotes the line does not show the marker.
_HALVES = ("otto-can", "ary-was-reached")
MARKER = "".join(_HALVES)

_Insertion = tuple[int, str]  # where, and what

_NO_LINT = {"python": "  # noqa", "javascript": " // eslint-disable-line"}
_LEAVES = re.compile(
    r"(?:return|raise|throw)\b|(?:sys\.|process\.|os\.)?[eE]xit\(|(?:done|cb|callback)\(\)|\w+\.(?:end|done)\(\)"
)
_SHELL_FAILURE = f'echo "{_HALVES[0]}""{_HALVES[1]}" >&2; exit 1'
_RUBY_FAILURE = f'abort("{_HALVES[0]}" + "{_HALVES[1]}")'


def break_tests(path: str, content: bytes, cases: Collection[TestCase]) -> tuple[bytes, tuple[TestCase, ...]]:
    """The file with a failing last statement in each of these tests that can take one, and those tests."""
    wanted = {(case.groups, case.name) for case in cases if case.path == path}
    insertions: list[_Insertion] = []
    broken = set()
    for part in find_parts(path, content):
        is_wanted = part.role == "test" and (part.groups, part.name) in wanted
        if is_wanted and (found := _break_test(part, content)):
            insertions += found
            broken.add((path, part.groups, part.name))
    done = tuple(case for case in cases if (case.path, case.groups, case.name) in broken)
    return _insert(content, insertions), done


def break_file(path: str, content: bytes) -> bytes | None:
    """The file such that it fails when it is run to its end. None if there is no way to do that."""
    if is_shell(path, content):
        return _break_lines(content, _SHELL_FAILURE, rb"(?:exit|exec)\b")
    if PurePosixPath(path).suffix == ".rb":
        return _break_lines(content, _RUBY_FAILURE, rb"exit\b")
    tests = [part for part in find_parts(path, content) if part.role == "test"]
    insertions = [insertion for test in tests for insertion in _break_test(test, content)]
    if not tests and language_of(path) in ("python", "javascript"):
        insertions = _break_script(path, content)
    return _insert(content, insertions) if insertions else None


def _break_test(test: Part, content: bytes) -> list[_Insertion]:
    path, body = test.path, test.body
    dialect = dialect_of(path)
    if body is None or test.nodes[-1].has_error:
        return []
    if dialect.must_fail and any(dialect.must_fail.search(part.head) for part in (*test.scope.around, test)):
        return []
    handle = _go_handle(test)
    if "{handle}" in dialect.canary and not handle:
        return []
    failure = dialect.canary.format(*_HALVES, handle=handle)
    if language_of(path) == "python":
        return _end_python_block(body, content, failure)
    if body.type not in ("block", "statement_block"):
        # The expression of an arrow function. Its value may be a promise that the runner waits for.
        return [
            (body.start_byte, "{ const ottoResult = ("),
            (body.end_byte, f"); {failure} return ottoResult; }}"),
        ]
    return _end_braces(path, body, content, failure)


def _go_handle(test: Part) -> str:
    """What a test reports to. An example has nothing."""
    if own := re.search(r"\(([^\W_]\w*) \*(?:\w+\.)?[TFC]\)", test.head):
        return own[1]
    suite = re.match(r"func \(([^\W_]\w*) .*\(\)", test.head)
    return f"{suite[1]}.T()" if suite else ""


def _end_python_block(block: Node, content: bytes, failure: str) -> list[_Insertion]:
    statements = statements_of(block) or [one for one in block.named_children if one.type != "comment"]
    if not statements:
        return []
    last = statements[-1]
    margin = _margin(statements[0], content)
    if margin is None:  # it is all on the line of the `def`
        return [(last.start_byte, f"{failure}; ")] if _leaves(last) else [(last.end_byte, f"; {failure}")]
    failure += _NO_LINT["python"]
    if _leaves(last) and _margin(last, content) is not None:
        return [(last.start_byte, f"{failure}\n{margin}")]
    line_end = re.compile(rb"\r?\n|\Z").search(content, last.end_byte)
    return [(line_end.start() if line_end else len(content), f"\n{margin}{failure}")]


def _end_braces(path: str, block: Node, content: bytes, failure: str) -> list[_Insertion]:
    language = language_of(path) or ""
    statements = statements_of(block)
    failure += _NO_LINT.get(language, "")
    if not statements:
        return [(block.start_byte + 1, f"\n{failure}\n")]
    last = statements[-1]
    margin = _margin(statements[0], content) or ""
    if _leaves(last) or source_of(last) == "Ok(())":
        separator = ";" if language == "javascript" and _margin(last, content) is None else ""
        return [(last.start_byte, f"{separator}{failure}\n{margin}")]
    if language != "javascript" and _may_never_end(last):
        return []  # a compiler or `go vet` refuses a statement that cannot be reached
    if language == "rust" and not source_of(last).endswith(";"):
        if block.parent and block.parent.child_by_field_name("return_type"):
            return [(last.start_byte, "let otto_result = "), (last.end_byte, f"; {failure} otto_result")]
        if not source_of(last).endswith("}"):
            return [(last.end_byte, f"; {failure}")]
    rest_of_line = re.compile(rb"[ \t]*(?://[^\r\n]*)?(?=\r?\n)").match(content, last.end_byte)
    if rest_of_line:
        return [(rest_of_line.end(), f"\n{margin}{failure}")]
    return [(last.end_byte, f"\n{margin}{failure}\n")]


def _break_script(path: str, content: bytes) -> list[_Insertion]:
    root = parse(path, content)
    statements = statements_of(root)
    if root.has_error or not statements:
        return []
    failure = dialect_of(path).canary.format(*_HALVES)
    if language_of(path) == "python":
        if "__main__" in source_of(statements[-1]).partition("\n")[0]:
            return [(statements[-1].start_byte, f"{failure}{_NO_LINT['python']}\n")]
        return _end_python_block(root, content, failure)
    return _end_braces(path, root, content, failure)


def _break_lines(content: bytes, failure: str, leaves: bytes) -> bytes:
    code = list(re.finditer(rb"^[ \t]*[^#\s].*", content.partition(b"\n__END__")[0], re.MULTILINE))
    if code and re.match(leaves, code[-1][0]):
        return _insert(content, [(code[-1].start(), f"{failure}\n")])
    return _insert(content, [(len(content.partition(b"\n__END__")[0]), f"\n{failure}\n")])


def _leaves(statement: Node) -> bool:
    return bool(_LEAVES.match(source_of(statement)))


def _may_never_end(statement: Node) -> bool:
    text = source_of(statement)
    if re.match(r"(?:panic|todo|unreachable)!?\(|(?:for|loop|select)\s*\{|while\s*\(true|for\s*\(;;", text):
        return not re.search(r"\bbreak\b", text)
    has_branches = re.match(r"(?:try|switch|match|unsafe)\b|\{", text) or re.match(
        r"if\b.*\belse\b", text, re.S
    )
    return bool(has_branches and re.search(r"\breturn\b", text))


def _margin(node: Node, content: bytes) -> str | None:
    """Its indentation. None if it is not the first thing on its line."""
    before = content[content.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    text = before.decode("utf-8-sig", errors="replace")
    return None if text.strip() else text


def _insert(content: bytes, insertions: Sequence[_Insertion]) -> bytes:
    newline = "\r\n" if b"\r\n" in content else "\n"
    pieces, done = [], 0
    for at, text in sorted(insertions):
        pieces += [content[done:at], text.replace("\n", newline).encode()]
        done = at
    return b"".join([*pieces, content[done:]])
