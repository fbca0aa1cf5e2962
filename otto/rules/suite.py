"""Finds the tests in a file by the shape of its lines, in most languages and with no parser for any."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

_TITLE = r"""\s*\(?\s*(?P<quote>["'`])(?P<name>.+?)(?P=quote)"""
_TEST = (
    r"(?:async\s+)?def\s+(?P<name>test\w*)",
    r"func\s+(?:\(.*?\)\s*)?(?P<name>(?:Test|test|Example|Fuzz)\w*)\(",
    r"(?:public\s+)?(?:function\s+)?(?P<name>test\w+)\s*\(\)[\s:\w]*\{",
    rf"(?:await\s+)?(?:t\.|@)?[xf]?(?:it|test|specify)(?:\.(?!describe)\w+(?:\(.*?\))?)*{_TITLE}\s*(?:,|do|\{{|\))",
)
_ATTRIBUTE = re.compile(r"@(?!test\s)\w|#\[|\[(?:Fact|Theory|Test)")
_MARKS_A_TEST = re.compile(r"#\[(?:\w+::)?(?:rs)?test\b|@\w*Test\b|\[(?:Fact|Theory|Test)")
_SCOPE = re.compile(rf"(?:class|mod)\s+(\w+)|(?:\w+\.)?[xf]?(?:describe|context|suite)[.\w]*{_TITLE}")
_FUNCTION = re.compile(r"(?:async\s+)?(?:def|fn|func|function)\s+(\w+)")
_SOURCE = re.compile(r"\bfrom\s+\S+|=\s*require\(.*|^use\s+[\w:]*::")
_CLOSER = re.compile(r"[)\]}{]|end\b")
_CONTINUES = r"[\s)\]}{]|(?:end|fi|done|esac|else|elif|except|finally|then|do)\b"
_COMMENT = re.compile(r"#(?!!?\[)|//")
_IMPORT = re.compile(
    r"(?:import|use|require|package)\b|from\s+\S+\s+import\b|(?:const|let|var)\b.*\brequire\("
)
_INLINE = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{.*?^\}\s*", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Case:
    """One test, with its decorators."""

    path: str
    scope: str  # the classes or groups around it
    name: str
    start: int  # its first line, counted from 0
    lines: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def __str__(self) -> str:
        return f"`{self.name}` in {self.path}" if self.name else self.path


@dataclass(frozen=True)
class TestFile:
    path: str
    text: str
    cases: tuple[Case, ...]
    imports: tuple[str, ...]
    rest: Case  # the lines that are neither, as a case with no name

    def with_cases(self, texts: Mapping[Case, str]) -> str:
        """The file's text with these cases rewritten."""
        lines = self.text.split("\n")
        for case in sorted(texts, key=lambda case: -case.start):
            lines[case.start : case.start + len(case.lines)] = [texts[case]]
        return "\n".join(lines)


def parse(path: str, text: str) -> TestFile:
    lines = text.split("\n")
    cases: list[Case] = []
    imports: list[str] = []
    rest: list[str] = []
    scopes: dict[int, str] = {}
    start = at = 0
    while at < len(lines):
        line, end = lines[at].strip()[:500], at + 1
        if _ATTRIBUTE.match(line):
            at = statement_end(lines, at)
            continue
        if is_code(line):
            scopes = {depth: name for depth, name in scopes.items() if depth < indent(lines[at])}
        if name := _test_name(line, "\n".join(lines[start:at])):
            end = statement_end(lines, at)
            cases.append(Case(path, ".".join(scopes.values()), name, start, tuple(lines[start:end])))
        elif _IMPORT.match(lines[at]) and start == at:
            end = statement_end(lines, at)
            imports.append("\n".join(lines[at:end]))
        else:
            if scope := _SCOPE.match(line):
                scopes[indent(lines[at])] = scope[1] or scope["name"]
            if is_code(line) and _toggles_string(line):  # what looks like a test in a string is none
                end = next((n + 1 for n in range(end, len(lines)) if _toggles_string(lines[n])), end)
            rest += lines[start:end]
        start = at = end
    return TestFile(path, text, tuple(cases), tuple(imports), Case(path, "", "", 0, (*rest, *lines[start:])))


def split_inline(path: str, text: str) -> tuple[str, str]:
    """A source file's code, and the module of tests that ends it. Only Rust has those."""
    module = _INLINE.search(text) if path.endswith(".rs") else None
    return (text[: module.start()], module[0]) if module and module.end() == len(text) else (text, "")


def without_new(rest: Case, known: set[str], *, functions: bool = False) -> Case:
    """The lines around a file's tests, less the classes and groups whose names are not `known`."""
    lines: list[str] = []
    start = at = 0
    while at < len(rest.lines):
        line = rest.lines[at].strip()[:500]
        if _ATTRIBUTE.match(line):
            at = statement_end(rest.lines, at)
            continue
        block = _SCOPE.match(line) or (functions and _FUNCTION.match(line))
        if block and not words(block[1] or block["name"]) <= known:
            start = at = statement_end(rest.lines, at)
        else:
            lines += rest.lines[start : at + 1]
            start = at = at + 1
    return replace(rest, lines=(*lines, *rest.lines[start:]))


def imported(statements: Sequence[str]) -> set[tuple[str, str]]:
    """Each thing that these statements import, after where it is from."""
    found = set()
    for statement in (re.sub(r"\s(?:#|//).*", "", text).replace("'", '"') for text in statements):
        source = "".join(_SOURCE.findall(statement)).rstrip("; \r")
        items = re.split(r"[,;(){}\n\\]|\b(?:import|const|let|var)\b", _SOURCE.sub("", statement))
        found |= {(source, item.strip()) for item in items if item.strip()}
    return found


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))


def statement_end(lines: Sequence[str], first: int) -> int:
    """The line after the statement or block that starts at `first`, by its indentation."""
    depth, end, quoted = indent(lines[first]), first + 1, _toggles_string(lines[first])
    for at in range(first + 1, len(lines)):
        line = lines[at].strip()
        if not quoted and not is_code(line):
            continue
        closes = indent(lines[at]) == depth and _CLOSER.match(line)
        if not (quoted or closes or indent(lines[at]) > depth):
            break
        end, quoted = at + 1, quoted != _toggles_string(line)
    return end


def broken(case: Case, marker: str) -> str | None:
    """The test with a last statement that fails and prints `marker`. None if it has no room for one."""
    lines = list(case.lines)
    depth = indent(lines[0])
    body = [at for at, line in enumerate(lines) if is_code(line.strip()) and indent(line) > depth]
    head = max(
        (at for at, line in enumerate(lines[:-1]) if is_code(line) and indent(line) == depth), default=0
    )
    closed = indent(lines[-1]) == depth and not case.path.endswith(".py")
    if not (body := [at for at in body if at > head] or body):
        return None
    margin = lines[body[0]][: indent(lines[body[0]])]
    statements = [
        at for at in body if indent(lines[at]) == len(margin) and not _CLOSER.match(lines[at].strip())
    ]
    returns = statements and re.match(r"return\b|Ok\(", lines[statements[-1]].strip())
    at = statements[-1] if returns else len(lines) - closed
    lines.insert(at, margin + _failing(case.path, marker))
    return "\n".join(lines)


def broken_file(path: str, text: str, marker: str) -> str:
    """A script that fails just before its last statement, which is often the one that exits."""
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if is_code(line) and not re.match(_CONTINUES, line)]
    lines.insert(starts[-1] if starts else len(lines), _failing(path, marker))
    return "\n".join(lines)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def is_code(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line.strip())


def _failing(path: str, marker: str) -> str:
    """A test command often lints or compiles first, so this must get past that and fail when it runs."""
    if re.search(r"\.[cm]?[jt]sx?$", path):
        return f'if (Date.now()) throw new Error("{marker}"); // eslint-disable-line'
    calls = {
        "py": f'raise RuntimeError("{marker}")  # noqa',
        "go": f'panic("{marker}")',
        "rs": f';panic!("{marker}");',
        "sh": f"{marker} || exit",
    }
    # Elsewhere an unknown name fails when it is reached, or else when it is compiled.
    return calls.get(path.rpartition(".")[2], f"{marker};")


def _test_name(line: str, attributes: str) -> str | None:
    if _MARKS_A_TEST.search(attributes) and (call := re.search(r"(\w+)\s*\(", line)):
        return call[1]
    return next((match["name"] for pattern in _TEST if (match := re.match(pattern, line))), None)


def _toggles_string(line: str) -> bool:
    """Whether a string of several lines starts or ends here."""
    bare = re.sub(r"""(?<!["'])(["'])(?!\1\1)(?:\\.|(?!\1).)*+\1|\s(?:#|//)\s.*""", "", line[:2000])
    return len(re.findall(r"\"\"\"|'''|`", bare)) % 2 == 1
