"""The hidden first line by which Otto knows its own comments and issues, and the ledger inside it."""

import hashlib
import json
import re

from pydantic import ValidationError

from otto.model.ledger import VERSION, Ledger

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
    data = {"v": ledger.v} | ledger.model_dump(mode="json", exclude_defaults=True)
    return mark("ledger", json.dumps(data, ensure_ascii=False, separators=(",", ":")).translate(_INERT))


def decode(value: str) -> Ledger:
    """A damaged ledger is started anew. Of a newer one, only the version is read."""
    if (version := re.search(r'"v"\s*:\s*(\d{1,9})', value)) and int(version[1]) > VERSION:
        return Ledger(v=int(version[1]))
    try:
        return Ledger.model_validate_json(value)
    except ValidationError:
        return Ledger()


def digest(*parts: object) -> str:
    """Defaults are left out, so that a field added by a later release changes no stored digest."""
    text = json.dumps(parts, default=lambda record: record.model_dump(mode="json", exclude_defaults=True))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
