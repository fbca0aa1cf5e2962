"""Opens archives in memory, one inside another, so that what they hold can be searched.

A format is told by its first bytes, never by a name. Nothing is written to disk.
"""

import base64
import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

MAX_BYTES = 256_000_000  # unpacked, of all layers of all files together
MAX_MEMBERS = 50_000
MAX_DEPTH = 8  # a .tar.gz is two layers

_COMPRESSED: list[tuple[re.Pattern[bytes], Callable[[IO[bytes]], Any]]] = [
    (re.compile(rb"\x1f\x8b\x08"), gzip.open),
    (re.compile(rb"BZh[1-9]1AY&SY"), bz2.open),
    (re.compile(rb"\xfd7zXZ\0|\x5d\0\0..\xff{8}", re.DOTALL), lzma.open),
]
_NOT_OPENED = {
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"7z\xbc\xaf\x27\x1c": "7-Zip",
    b"Rar!\x1a\x07": "RAR",
    b"\x04\x22\x4d\x18": "LZ4",
    b"LZIP\x01": "lzip",
    b"\x1f\x9d\x90": "compress",
    b"!<arch>\ndebian-binary": "dpkg",
    b"\xed\xab\xee\xdb": "RPM",
    b"PACK\0\0\0": "git",
    b"# v2 git bundle\n": "git",
    b"# v3 git bundle\n": "git",
}
# Base64 of gzip, zip, bzip2 and xz, wrapped or not. Each starts with a literal, for speed.
_IN_BASE64 = [
    re.compile(start + rb"[A-Za-z0-9+/]{12,}+(?:(?:\\[nr]|\s)++[A-Za-z0-9+/]++)*+")
    for start in (b"H4sI", b"UEsDB", b"Qlpo", b"/Td6WF")
]
# RuntimeError is an encrypted member, and its subclass NotImplementedError an unknown compression.
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Closed:
    """Something that could not be read."""

    reason: str  # ends the sentence "It cannot be searched, because ..."


class _PastBound(Exception):
    pass


class Unpacker:
    """One for each change, since the bounds are those of all its files together."""

    def __init__(self) -> None:
        self._bytes, self._members = 0, 0

    def layers(self, content: bytes | Path) -> Iterator[bytes | Closed]:
        """The content itself, and then everything in it."""
        try:
            if isinstance(content, Path):
                self._spend(content.stat().st_size)
                content = content.read_bytes()
            yield from self._layers(content, 0)
        except _PastBound as bound:
            yield Closed(str(bound))

    def _layers(self, content: bytes, depth: int) -> Iterator[bytes | Closed]:
        if depth > MAX_DEPTH:
            raise _PastBound(f"its archives are nested more than {MAX_DEPTH} deep")
        yield content
        for start, name in _NOT_OPENED.items():
            if content.startswith(start):
                yield Closed(f"Otto does not open what is packed with {name}")
        try:
            for member in self._members_of(content):
                yield from self._layers(member, depth + 1)
        except _DAMAGE:
            yield Closed("it is or holds an archive that is damaged, encrypted or of an unknown kind")
        for packed in _from_base64(content):
            with suppress(*_DAMAGE):  # where base64 ends is a guess, so other text may follow the archive
                for member in self._members_of(packed):
                    yield from self._layers(member, depth + 1)

    def _members_of(self, content: bytes) -> Iterator[bytes]:
        file = io.BytesIO(content)
        if opener := next((opener for start, opener in _COMPRESSED if start.match(content)), None):
            yield from self._read(opener(file))
        elif content.startswith((b"ustar\0", b"ustar  \0"), 257):
            with tarfile.open(fileobj=file, mode="r:", ignore_zeros=True) as tar:
                for entry in tar:
                    self._spend(0, members=1)
                    if entry.isfile():
                        yield from self._read(tar.extractfile(entry))
        elif content.startswith(b"PK\3\4") or _ends_in_a_zip(content):
            with zipfile.ZipFile(file) as archive:
                for info in archive.infolist():
                    self._spend(0, members=1)
                    yield from self._read(archive.open(info))

    def _read(self, stream: Any) -> Iterator[bytes]:
        """All of it. If it is damaged, what could be read comes before the error."""
        content = io.BytesIO()
        try:
            with stream:
                while chunk := stream.read1(_CHUNK):
                    self._spend(len(chunk))
                    content.write(chunk)
        except _DAMAGE:
            yield content.getvalue()
            raise
        yield content.getvalue()

    def _spend(self, size: int, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        if self._bytes > MAX_BYTES:
            raise _PastBound(f"the change's archives and large files hold more than {MAX_BYTES:,} bytes")
        if self._members > MAX_MEMBERS:
            raise _PastBound(f"the change's archives hold more than {MAX_MEMBERS:,} files")


def _ends_in_a_zip(content: bytes) -> bool:
    """As a jar that starts with a script does. A program that only writes zips has their marks too."""
    try:
        return bool(zipfile.ZipFile(io.BytesIO(content)).infolist())
    except _DAMAGE:
        return False


def _from_base64(content: bytes) -> Iterator[bytes]:
    for pattern in _IN_BASE64:
        for match in pattern.finditer(content):
            if not content[match.start() - 1 : match.start()].isalnum():
                letters = re.sub(rb"\\[nr]|\s", b"", match[0])
                yield base64.b64decode(letters + b"A" * (-len(letters) % 4))
