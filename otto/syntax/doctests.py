"""The examples in documentation that are run as tests."""

import re
from collections.abc import Iterator, Mapping

from otto.model.source import Loss
from otto.syntax.checks import TestCheck
from otto.syntax.losses import weigh
from otto.syntax.revisions import Gains, Revision
from otto.syntax.tokens import decode, one_line, tokens_in

_PYTHON = re.compile(r"^[ \t]*>>> (.*(?:\n[ \t]*\.\.\. .*)*)((?:\n[ \t]*(?!>>>|\"\"\"|'''|```)\S.*)*)", re.M)
_WITH_PYTHON = (".py", ".pyx", ".rst", ".md", ".txt")
_RUST_DOCS = re.compile(r'^[ \t]*//[/!] ?(.*\n)|\bdoc = r#+"((?s:.*?))"#', re.M)
_RUST_FENCE = re.compile(r"^[ \t]*```+(.*)\n((?s:.*?))^[ \t]*```", re.M)
_RUNS_AS_RUST = re.compile(r"(?:rust|should_panic|edition\d+|[,\s])*")


def compare_doctests(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> tuple[Loss, ...]:
    """The examples that were dropped or skipped. One that moved to another file is neither."""
    revisions = []
    for path in sorted({*old, *new}):
        before, after = (list(_examples(path, side.get(path, b""))) for side in (old, new))
        revisions.append(Revision(path, before, after))
    gains = Gains(revisions)
    losses = [loss for revision in revisions for loss in weigh(revision, gains).losses]
    return tuple(Loss("doctest", loss.path, loss.lost, loss.instead) for loss in losses)


def edited_doctests(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> tuple[str, ...]:
    """The files in which an example is no longer as it was."""

    def texts(path: str, side: Mapping[str, bytes]) -> set[str]:
        return {example.text for example in _examples(path, side.get(path, b""))}

    return tuple(path for path in sorted(old) if texts(path, old) - texts(path, new))


def with_new_doctests(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> tuple[str, ...]:
    """The files with a new or edited example. In Markdown it may be Rust's."""

    def texts(path: str, side: Mapping[str, bytes]) -> list[str]:
        content = side.get(path, b"")
        if path.endswith(".rs"):
            return [code for _, code in _RUST_FENCE.findall(_rust_docs(content))]
        if path.endswith(".md") and b">>> " not in content:
            return [code for _, code in _RUST_FENCE.findall(decode(content)) if "assert" in code]
        return (
            ["".join(each) for each in _PYTHON.findall(decode(content))]
            if path.endswith(_WITH_PYTHON)
            else []
        )

    return tuple(path for path in sorted(new) if set(texts(path, new)) - set(texts(path, old)))


def _rust_docs(content: bytes) -> str:
    return "".join(comment + attribute for comment, attribute in _RUST_DOCS.findall(decode(content)))


def _examples(path: str, content: bytes) -> Iterator[TestCheck]:
    if path.endswith(".rs"):
        for options, code in _RUST_FENCE.findall(_rust_docs(content)):
            # Its assertions count, or else the example as a whole.
            for text in re.findall(r"\bassert\w*!(?s:.*?)(?:;|\Z)", code) or [code]:
                yield _example(text, is_run=bool(_RUNS_AS_RUST.fullmatch(options)))
    elif path.endswith(_WITH_PYTHON):
        for source, output in _PYTHON.findall(decode(content)):
            # An example with no output only sets things up.
            if output or source.startswith("assert"):
                bare = re.sub(r"#\s*doctest:.*", "", source)
                yield _example(f">>> {bare}{output}", is_run="+SKIP" not in source)


def _example(text: str, *, is_run: bool) -> TestCheck:
    return TestCheck("assertion", one_line(text), tokens_in(one_line(text)), "plain" if is_run else "empty")
