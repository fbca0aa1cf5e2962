"""Reading what an agent prints. Any of it may be junk, so nothing here raises."""

import json
import re
from pathlib import Path
from typing import Any

ANSWER_CHARS = 200_000  # how much of the closing words is searched for the answer
EXCERPT = 4000  # characters of a step, or of the end of the output
_WORD = re.compile(r"[\w.+/=-]{0,2000}", re.ASCII)
_OPENING = re.compile(r'\{\s*"')
_MOST = 1e15  # beyond any real count, and far from overflowing a sum


def parse(line: str) -> dict[str, Any] | None:
    """The JSON object that is the whole of `line`."""
    try:
        value = json.loads(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a CLI's own file. A file that is missing or damaged holds nothing."""
    try:
        return parse(path.read_text("utf-8", "replace")) or {}
    except OSError:
        return {}


def last_object(text: str) -> dict[str, Any] | None:
    """The last outermost JSON object in prose, fenced or not."""
    text = text[-ANSWER_CHARS:]
    decoder = json.JSONDecoder(strict=False)
    found, at = None, 0
    while start := _OPENING.search(text, at):
        try:
            found, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Neither an earlier draft nor a part of the broken object may pass for the answer.
            found, at = None, max(error.pos, start.end())
        except (ValueError, RecursionError):
            return None
    return found


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    """The text under `keys`; anything else there is shown as JSON."""
    value = value_at(value, *keys)
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False) if value else ""


def amount(value: Any, *keys: str) -> float | None:
    """The count or price under `keys`, or `value` itself without any, if it is one that can be believed."""
    try:
        number = float(text_at(value, *keys) or value_at(value, *keys))
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < _MOST else None


def count(value: Any, *names: str) -> int:
    """The sum of those counts in one table."""
    return sum(int(amount(value, name) or 0) for name in names)


def head(text: str) -> str:
    """The start of `text`, fit to be logged."""
    if len(text) > EXCERPT:
        backwards = text[:EXCERPT][::-1]
        text = _without_first_word(backwards)[::-1] + " […]"
    return _encodable(text)


def tail(text: str) -> str:
    """The end of `text`, fit to be logged."""
    if len(text) > EXCERPT:
        text = "[…] " + _without_first_word(text[-EXCERPT:])
    return _encodable(text)


def _without_first_word(text: str) -> str:
    """A cut must fall between words, or half a secret would get past redaction."""
    return _WORD.sub("", text, count=1)


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which cannot be written anywhere."""
    return text.encode(errors="replace").decode()
