"""For shims: reading a runner's arguments, and running it."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from typing import Callable, Collection, NamedTuple, Sequence

MAX_LINE = 1 << 22
MAX_PATTERN = 30_000  # characters; Linux refuses an argument of more than 128 kB


class Option(NamedTuple):
    name: str  # empty for a word that is no option
    value: str
    words: tuple[str, ...]  # as they were written


def parse(words: Sequence[str], with_value: Collection[str]) -> list[Option]:
    """`with_value` names, without dashes, the options whose value may be the next word."""
    options = []
    rest = iter(words)
    for word in rest:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            options.append(Option("", word, (word,)))
        elif name in with_value and not equals:
            value = next(rest, "")
            options.append(Option(name, value, (word, value)))
        else:
            options.append(Option(name or word, value, (word,)))
    return options


def values(options: Sequence[Option], *names: str) -> list[str]:
    return [option.value for option in options if option.name in names]


def words_without(options: Sequence[Option], *names: str) -> list[str]:
    return [word for option in options if option.name not in names for word in option.words]


def cut(words: Sequence[str], *separators: str) -> tuple[list[str], list[str]]:
    """The words before the first separator, and those from it on."""
    at = next((index for index, word in enumerate(words) if word in separators), len(words))
    return list(words[:at]), list(words[at:])


def ask(command: Sequence[str]) -> str:
    """What a command prints, whether or not it succeeds."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace")


def follow(command: Sequence[str], on_line: Callable[[str], None]) -> int:
    """Run a command, and pass on each line of its output and its errors, in their order."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        while line := process.stdout.readline(MAX_LINE):
            on_line(os.fsdecode(line))
    return process.returncode


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def plain(line: str) -> str:
    return re.sub(r"\x1b(\[[0-9;]*[A-Za-z]|\(B)", "", line).rstrip()
