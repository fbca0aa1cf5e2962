"""The everyday ways to write a secret down."""

import base64
import re
from collections.abc import Callable, Iterator
from html.entities import codepoint2name

_CONTROLS = {"\n": "n", "\r": "r", "\t": "t"}


def spellings(text: str) -> set[bytes]:
    """As it is, backwards, and in UTF-16."""
    wide = (text.encode(order, "replace").strip(b"\0") for order in ("utf-16-le", "utf-16-be"))
    return {as_bytes(text), as_bytes(text[::-1]), *wide}


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def common_encodings(raw: bytes) -> Iterator[bytes]:
    yield from _base64(raw)
    yield from (raw.hex().encode(), raw.hex().upper().encode())


def encodings(text: str) -> Iterator[bytes]:
    """Only their letters and digits are compared, so one form stands for every layout and alphabet."""
    raw = as_bytes(text)
    yield from common_encodings(raw)
    yield from _at_each_offset(raw, base64.b32encode, bits=5, group=5)
    yield from _base64(text.encode("utf-16-le", "replace")[:-1])  # as PowerShell and .NET make it
    for once in _base64(raw):
        yield from _base64(once)  # as a Kubernetes secret holds a login to a registry
    # Arrays and escapes of every byte: 0x6b, \x6b, \u006b, 107 or &#107;, and \153.
    for style in (b"0x%02x", b"0x%02X", b"0X%02X", b"x%02x", b"x%02X", b"u%04x", b"u%04X", b"%d", b"%03o"):
        yield b"".join(style % byte for byte in raw)


def escaped(text: str) -> re.Pattern[bytes]:
    """Matches it with any of its signs escaped: for JSON, a string in code, a shell, XML, CSV or a URL."""
    units = re.findall(r"[A-Za-z0-9]+|\\+|.", text, re.DOTALL)
    return re.compile(b"".join(map(_escapes, units)))


def _escapes(unit: str) -> bytes:
    if unit.isascii() and unit.isalnum():
        return unit.encode()
    if unit[0] == "\\":
        return rb"(?:\\|%%5[Cc]|&#92;){1,%d}" % (4 * len(unit))
    raw, code = as_bytes(unit), ord(unit)
    wide = unit.encode("utf-16-be", "surrogatepass").hex(" ", 2).encode().split()
    coded = [
        b"".join(b"%%(?:25)?%02x" % byte for byte in raw),
        b"".join(rb"\\{1,2}(?:x%02x|%03o)" % (byte, byte) for byte in raw),
        b"".join(rb"\\{1,2}u" + half for half in wide),
        rb"\\(?:x%02x|U%08x|u\{%x\})|&#0*%d;|&#x0*%x;" % ((code,) * 5),
    ]
    ways = [b"(?i:%s)" % b"|".join(coded)]
    if name := "apos" if unit == "'" else codepoint2name.get(code):
        ways.append(b"&(?:amp;)?%s;" % name.encode())
    if unit in _CONTROLS:
        ways.append(rb"\\{1,2}" + _CONTROLS[unit].encode())
    ways += {"'": [rb"'\\''", b"'\"'\"'", b"''"], '"': [b'""'], " ": [rb"\+"]}.get(unit, [])
    if unit in "$%":
        ways.append(re.escape(raw * 2))  # as Make, Compose and INI files have them
    return b"(?:%s)" % b"|".join([*ways, rb"[\\`]{0,3}" + re.escape(raw)])


def _base64(raw: bytes) -> Iterator[bytes]:
    return _at_each_offset(raw, base64.b64encode, bits=6, group=3)


def _at_each_offset(
    raw: bytes, encode: Callable[[bytes], bytes], *, bits: int, group: int
) -> Iterator[bytes]:
    """Only the characters that do not depend on the bytes before and after it."""
    for offset in range(group):
        yield encode(bytes(offset) + raw)[(offset * 8 + bits - 1) // bits : (offset + len(raw)) * 8 // bits]
