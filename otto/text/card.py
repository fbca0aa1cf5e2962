"""The Faru card: where it lives, and its text."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from otto.model.answers import Triage
from otto.model.tickets import Ticket
from otto.text import clean
from otto.text.render import render

CONFIG = "faru.config.json"
_FRONT = re.compile(r"\A(\ufeff?---\n)((?:.*?\n)??)(?=---[ \t]*(?:\n|\Z))", re.S)
_OTTOS = re.compile(r"<!-- otto:card v\d+ issue=(\d+) -->.*?(?:<!-- otto:card-end -->|\Z)", re.S)
_TASK = re.compile(r"(?m)^([-*+] +)\[[ xX]\]")
_PLAIN = re.compile(r"(?!(?i:yes|no|on|off|true|false|null|y|n)$)[^\W\d_][\w ,.()/'\[\]-]*")


def folder(config: bytes | None) -> str:
    """A `backlogDir` that leaves the repository or enters git's or GitHub's own folders is not followed."""
    try:
        path = PurePosixPath(json.loads(config or b"{}")["backlogDir"])
    except (ValueError, KeyError, TypeError):
        return "docs/backlog"
    unsafe = (
        path.is_absolute()
        or not path.parts
        or {"..", ".git", ".github"} & {part.lower() for part in path.parts}
    )
    return "docs/backlog" if unsafe else str(path)


def locate(
    ticket: Ticket, kind: str, day: str, under: str, paths: Sequence[str], read: Callable[[str], str]
) -> str:
    """The ticket's existing card, by its title or a line "Card: PATH" in its text, or else a new one."""
    slug = clean.slug(ticket.title)
    named = re.compile(rf"/\d{{4}}-\d\d-\d\d-[a-z]+-{slug}(-{ticket.number})?/CARD\.md$")
    stated = re.findall(r"^\W*card\W+(\S+/CARD\.md)", ticket.body, re.I | re.M)
    for path in paths:
        if named.search(path) or path in stated:
            owner = _OTTOS.search(read(path))
            if not owner or int(owner[1]) == ticket.number:
                return path
    new = f"{under}/{day}-{kind}-{slug}"
    return f"{new}-{ticket.number}/CARD.md" if f"{new}/CARD.md" in paths else f"{new}/CARD.md"


def text(old: str, ticket: Ticket, triage: Triage, *, done: int, assigned: str, day: str) -> str:
    """`done` counts finished steps. Of an existing card, only three keys and Otto's own part change."""
    card = old.replace("\r\n", "\n")
    if not _FRONT.match(card):
        # Faru takes the quotes off a value, reads no escape in it, and ends the front matter at ---.
        title = " ".join(clean.legible(ticket.title).split()).replace('"', "'").replace("---", "—")
        # Prettier may be set to fold a long value or to change its quotes.
        keep = "" if _PLAIN.fullmatch(title) and len(title) < 60 else "# prettier-ignore\n"
        keys = f"title: {_value(title)}\ntype: {triage.kind or 'task'}\nstatus:\nassigned:\ncreated: {day}\n"
        card = f"---\n{keep}{keys}---\n\n" + card.removeprefix("\ufeff").lstrip("\n")
    ours = render("card", number=ticket.number, triage=triage)
    if _OTTOS.search(card):
        card = _OTTOS.sub(lambda _: ours, card, count=1).rstrip("\n") + "\n"
    else:
        card = f"{card.rstrip()}\n\n{ours}\n"
    return advanced(_with_line_ends_of(old, card), triage, done=done, assigned=assigned, day=day)


def advanced(old: str, triage: Triage, *, done: int, assigned: str, day: str) -> str:
    """With its state brought up to date, and not a character changed besides."""
    card = old.replace("\r\n", "\n")
    front, finished = _FRONT.match(card), done == len(triage.steps)
    if not front:
        return old
    keys = front[2]
    for key, value in {"status": "done" if finished else "wip", "assigned": assigned, "edited": day}.items():
        line = f"{key}: {value if key == 'edited' else _value(value)}\n"
        there = re.search(rf"(?m)^{key}[ \t]*:.*\n(?:(?:[ \t]|- ).*\n)*", keys)
        if not there:
            keys += line
        elif there[0].partition(":")[2].strip(" \n\"'") != value:
            keys = keys[: there.start()] + line + keys[there.end() :]
    marks = iter("x" * (len(triage.tasks) if finished else done))
    rest = _OTTOS.sub(
        lambda ours: _TASK.sub(lambda task: f"{task[1]}[{next(marks, ' ')}]", ours[0]), card[front.end() :], 1
    )
    return _with_line_ends_of(old, front[1] + keys + rest)


def says_the_same(one: str, other: str) -> bool:
    """Whether they differ at most as a formatter's output does from its input."""
    first, second = (re.findall(r"[^\W_]+", card) for card in (one, other))
    return first == second and bool(_OTTOS.search(one)) == bool(_OTTOS.search(other))


def _value(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _with_line_ends_of(old: str, card: str) -> str:
    return card.replace("\n", "\r\n") if old.count("\r\n") * 2 > old.count("\n") else card
