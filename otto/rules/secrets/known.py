"""Where the secrets that Otto knows stand in a text: whole, encoded, wrapped, dumped or cut short."""

import re
from array import array
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import compress, count

from otto.rules.secrets import forms
from otto.rules.secrets.dumps import Dump
from otto.rules.secrets.parts import Part, is_ordinary, random_stretches
from otto.rules.secrets.search import Index, Span, occurrences
from otto.rules.secrets.shapes import starts_a_word

SHORTEST_BARE = 8  # letters and digits of an encoded form; fewer would be met by chance
SHORTEST_CUT = 6  # characters of a secret that are masked next to the mark of a cut
LONGEST_ESCAPED = 200  # a longer secret is found by its pieces

_IS_KEPT = bytes(bytes([byte]).isalnum() for byte in range(256))
_SIGNS = bytes(byte for byte in range(256) if not _IS_KEPT[byte])
_ESCAPED_SIGNS = (rb"\n", rb"\r", b"&#10;", b"&#13;", b"&#xA;", b"&#xD;", b"%0A", b"%0D", b"%2B", b"%2F")
# As pytest, unittest, Node and Otto itself mark what they left out. Each starts with a literal, for speed.
_CUTS = [re.compile(mark.encode()) for mark in (r"\.\.\.++", "…", r"\[\d+ chars\]")]

_escaped = lru_cache(maxsize=256)(forms.escaped)


class Known:
    def __init__(self, parts: Collection[Part]) -> None:
        # Found as they are written. A random stretch of a secret also counts in pieces.
        texts = {part.text for part in parts if part.kind in ("whole", "secret")}
        secrets = {part.text for part in parts if part.kind == "secret"}
        cores = [forms.as_bytes(core) for secret in secrets for core in random_stretches(secret)]
        self._exact = Index({form for text in texts for form in forms.spellings(text)}, cores)

        # Found among letters and digits alone: their encodings, and they themselves where they are random.
        sure = {part.text for part in parts if part.kind != "common"}
        encoded = {_bare(form) for text in sure for form in forms.encodings(text)}
        # Without its signs, my-app-key would be met in my.app(key).
        spread = {_bare(forms.as_bytes(text)) for text in texts if random_stretches(text)}
        self._bare = Index(
            [form for form in encoded | spread if len(form) >= SHORTEST_BARE],
            [_bare(form) for core in cores for form in (core, *forms.common_encodings(core))],
        )

        # Found only as a word by itself, each with whether it stops a change.
        self._words = {
            forms.as_bytes(part.text): part.text in sure for part in parts if part.text not in texts
        }
        # Found with their signs escaped, each with its longest run of letters and digits, to look for first.
        self._with_signs = {
            text: max(re.findall(rb"[A-Za-z0-9]*", forms.as_bytes(text)), key=len)
            for text in sure
            if len(text) <= LONGEST_ESCAPED and re.search("[^A-Za-z0-9]", text)
        }
        self._joined = b"\xff".join(map(forms.as_bytes, secrets))
        self._is_empty = not parts

    def spans(self, data: bytes) -> Iterator[Span]:
        if self._is_empty:
            return
        yield from self._written(data)
        yield from self._cut_short(data)
        dump = Dump(data)
        for span in self._written(dump.content) if dump.content else ():
            yield from dump.rows(span)

    def _written(self, data: bytes) -> Iterator[Span]:
        yield from self._exact.spans(data)
        yield from self._as_words(data)
        yield from self._with_escapes(data)
        yield from self._among_signs(data)

    def _as_words(self, data: bytes) -> Iterator[Span]:
        for word, sure in self._words.items():
            for start in occurrences(word, data):
                end = start + len(word)
                if starts_a_word(data, start) and not data[end : end + 1].isalnum():
                    yield Span(start, end, sure)

    def _with_escapes(self, data: bytes) -> Iterator[Span]:
        for text, longest_run in self._with_signs.items():
            if longest_run in data:
                yield from (Span(*match.span()) for match in _escaped(text).finditer(data))

    def _among_signs(self, data: bytes) -> Iterator[Span]:
        """Only letters and digits are compared, so line breaks, indents, quotes and commas hide nothing."""
        data = _without_escaped_signs(data)
        if spans := list(self._bare.spans(data.translate(None, _SIGNS))):
            places = array("I", compress(count(), data.translate(_IS_KEPT)))
            yield from (Span(places[start], places[end - 1] + 1, sure) for start, end, sure in spans)

    def _cut_short(self, data: bytes) -> Iterator[Span]:
        """What is left on either side of a cut, however short the secret was."""
        for mark in (mark for pattern in _CUTS for mark in pattern.finditer(data)):
            before, after = mark.span()
            if data.endswith(b" [", 0, before):
                before -= 2
            if data.startswith(b"] ", after):
                after += 2
            elif data.startswith(b" ", after):
                after += 1
            start, end = before - SHORTEST_CUT, after + SHORTEST_CUT
            if start >= 0 and data[start:before] in self._joined:
                while start > 0 and data[start - 1 : before] in self._joined:
                    start -= 1
                yield from _unless_a_word(data, start, before)
            if end <= len(data) and data[after:end] in self._joined:
                while end < len(data) and data[after : end + 1] in self._joined:
                    end += 1
                yield from _unless_a_word(data, after, end)


def _unless_a_word(data: bytes, start: int, end: int) -> Iterator[Span]:
    if not is_ordinary(data[start:end].decode(errors="replace").strip()):
        yield Span(start, end, sure=False)


def _bare(form: bytes) -> bytes:
    return _without_escaped_signs(form).translate(None, _SIGNS)


def _without_escaped_signs(data: bytes) -> bytes:
    """Spaces for the escapes that wrapped base64 gets in JSON, XML or a URL. Every byte keeps its place."""
    for escape in _ESCAPED_SIGNS:
        if escape[:1] in data:
            data = data.replace(escape, b" " * len(escape))
    return data
