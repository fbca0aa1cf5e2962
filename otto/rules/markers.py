"""The hidden first line by which Otto knows its own comments and issues, and the ledger inside it."""

import hashlib
import json
import re

from otto.model.formats import dump_ledger
from otto.model.ledger import Ledger

PREFIX = "<!-- otto:"
_MARKER = re.compile(r"\s*<!-- otto:(\w+) ([^\n]*?) -->")
_INERT = str.maketrans({character: f"\\u{ord(character):04x}" for character in "<>@"})


def mark(kind: str, value: str) -> str:
    return f"{PREFIX}{kind} {value} -->"


def marked(body: str, kind: str) -> str | None:
    """The value of the marker of that kind, if the text starts with one."""
    found = _MARKER.match(body)
    return found[2] if found and found[1] == kind else None


def is_marked(body: str) -> bool:
    return body.lstrip().startswith(PREFIX)


def encode(ledger: Ledger) -> str:
    return mark("ledger", dump_ledger(ledger).translate(_INERT))


def digest(*parts: object) -> str:
    """Defaults are left out, so that a field added by a later release changes no stored digest."""
    text = json.dumps(parts, default=lambda record: record.model_dump(mode="json", exclude_defaults=True))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
