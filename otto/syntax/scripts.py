"""The checks of a test file that has no grammar here, line by line: shell, Ruby, C and the like."""

import re
from pathlib import PurePosixPath

from otto.syntax.checks import TestCheck
from otto.syntax.tokens import decode, one_line, tokens_in

_OTHER_LANGUAGES = re.compile(r"\.(?:rb|php|cs|kt|scala|swift|c|cc|cpp|exs|lua|pl|t|dart|zig|bats)")
_ASSERTION = re.compile(r"\b(?:assert|expect(?!ed)|refute|should\b|must_|(?-i:REQUIRE|CHECK))", re.I)
_SHELL_CHECK = re.compile(
    r"(?:if )?(?:! )?(?:\[\[?|test|grep|diff|cmp|check\w*) |.*\| *(?:grep -q|diff |cmp )"
)
_NO_CHECK = re.compile(r"#|//|/?\*|(?:def|fun|func|function|import|using|require|use|echo|it|test ['\"])\b")
_IGNORED = re.compile(r"\s*\|\| *(?:true|:)\s*;?$")


def is_shell(path: str, content: bytes) -> bool:
    if PurePosixPath(path).suffix in (".sh", ".bash", ".zsh"):
        return True
    return bool(re.match(rb"#!.*\b(?:ba|da|z|k)?sh\b", content))


def is_script(path: str, content: bytes) -> bool:
    return is_shell(path, content) or bool(_OTHER_LANGUAGES.fullmatch(PurePosixPath(path).suffix))


def checks_of_script(path: str, content: bytes) -> list[TestCheck]:
    in_shell = is_shell(path, content) or path.endswith(".bats")
    found = []
    for line in map(one_line, decode(content).replace("\\\n", " ").split("\n")):
        is_check = _ASSERTION.search(line) and not _NO_CHECK.match(line)
        if is_check or (in_shell and not line.startswith("#") and _SHELL_CHECK.match(line)):
            is_ignored = in_shell and _IGNORED.search(line)
            found.append(TestCheck("assertion", line, tokens_in(line), "empty" if is_ignored else "plain"))
    return found
