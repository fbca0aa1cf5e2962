"""Reading what an agent prints. Any of it may be junk, so nothing here raises."""

import json
import re
from typing import Any

ANSWER_CHARS = 200_000  # how much of the closing words is searched for the answer
EXCERPT = 4000  # characters of a step, or of the end of the output
_TOKEN = re.compile(r"[\w.+/=-]{0,2000}", re.ASCII)
_MOST = 1e15  # beyond any real count, and far from overflowing a sum


def parse(line: str) -> dict[str, Any] | None:
    """The JSON object that is the whole of `line`."""
    try:
        value = json.loads(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def last_object(text: str) -> dict[str, Any] | None:
    """The last outermost JSON object in prose, fenced or not."""
    text, decoder = text[-ANSWER_CHARS:], json.JSONDecoder(strict=False)
    found, at, opening = None, 0, re.compile(r'\{\s*"')
    while start := opening.search(text, at):
        try:
            found, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Neither an earlier draft nor a part of the broken object may pass for the answer.
            found, at = None, max(error.pos, start.end())
        except (ValueError, RecursionError):
            return None
    return found


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def words(value: Any, *keys: str) -> str:
    """The text under `keys`; anything else there is shown as JSON."""
    value = dig(value, *keys)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""


def amount(value: Any, *keys: str) -> float | None:
    """The count or price under `keys`, if it is one that can be believed."""
    try:
        number = float(words(value, *keys) or dig(value, *keys))
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < _MOST else None


def count(value: Any, *names: str) -> int:
    """The sum of those counts in one table."""
    return sum(int(amount(value, name) or 0) for name in names)


def head(text: str) -> str:
    """The start of `text`, fit to be logged."""
    return _sound(text if len(text) <= EXCERPT else _past_token(text[EXCERPT - 1 :: -1])[::-1] + " […]")


def tail(text: str) -> str:
    """The end of `text`, fit to be logged."""
    return _sound(text if len(text) <= EXCERPT else "[…] " + _past_token(text[-EXCERPT:]))


def _past_token(text: str) -> str:
    """A cut falls between words, or half a secret would get past redaction."""
    return _TOKEN.sub("", text, count=1)


def _sound(text: str) -> str:
    """JSON can spell half a surrogate pair, which cannot be written anywhere."""
    return text.encode(errors="replace").decode()
