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
_FRONT = re.compile(r"\A\ufeff?---\n(.*?)\n---\n", re.S)
_OTTOS = re.compile(r"<!-- otto:card v\d+ issue=(\d+) -->.*?(?:<!-- otto:card-end -->|\Z)", re.S)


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


def _value(text: str) -> str:
    return f'"{text}"' if re.search(r'[:#"]', text) else text


def text(old: str, ticket: Ticket, triage: Triage, *, done: int, assigned: str, day: str) -> str:
    """`done` counts finished steps. What people wrote in an existing card stays."""
    old = old.replace("\r\n", "\n")
    front = _FRONT.match(old)
    pairs = (line.partition(":") for line in (front[1].split("\n") if front else ()))
    title = " ".join(clean.legible(ticket.title).split())
    finished = done == len(triage.steps)
    fields = {
        "title": _value(title),
        "type": triage.kind or "task",
        "status": "",
        "assigned": "",
        "created": day,
    }
    fields |= {key.strip(): value.strip() for key, colon, value in pairs if colon}
    fields |= {"status": "done" if finished else "wip", "assigned": _value(assigned), "edited": day}
    ours = render("card", number=ticket.number, triage=triage, done=len(triage.tasks) if finished else done)
    body = old[front.end() if front else 0 :].strip() or f"# {title}"
    body = _OTTOS.sub(lambda _: ours, body, count=1) if _OTTOS.search(body) else f"{body}\n\n{ours}"
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n{body}\n"
