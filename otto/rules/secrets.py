"""Recognising secrets, so that nothing published or logged holds one (promise 8)."""

import base64
import json
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
KNOWN = "a secret from Otto's environment"

# Each begins with a literal and never backs up, which keeps a search quick and linear.
_TOKENS = {
    "a GitHub token": (
        r"ghs_\d{1,20}_eyJ[\w-]{10,}+(?:\.[\w-]++){0,2}",
        r"gh[pousr]_[A-Za-z0-9]{36,}+(?:[_.][\w-]{16,}+)*+",
        r"github_pat_\w{60,}+",
    ),
    "an Anthropic key": (r"sk-ant-[a-z]{2,8}\d\d-[\w-]{32,}+",),
    "an OpenAI key": (r"sk-(?:proj|svcacct|admin)-[\w-]{40,}+", r"sk-[A-Za-z0-9]{48,}+"),
    "an OpenRouter key": (r"sk-or-v1-[0-9a-f]{64}",),
    "a Google key": (r"AIza[\w-]{35}(?![\w-])",),
    "an AWS key": (r"A[KS]IA[A-Z0-9]{16}(?!\w)",),
    "a Slack token": (
        r"xox[abeprs]-(?:\d-)?\d{8,15}-[A-Za-z0-9-]{20,}+",
        r"hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/\w{20,}+",
    ),
    "an npm token": (r"npm_[A-Za-z0-9]{36}(?!\w)",),
    "a PyPI token": (r"pypi-AgE[\w-]{50,}+",),
}
_PATTERNS = [(kind, re.compile(source, re.ASCII)) for kind, sources in _TOKENS.items() for source in sources]
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# A key's lines may be indented, quoted, marked as a diff's or escaped as in JSON, and its end cut off.
_GAP = r"(?:\\[nr]|[\s\"',>#*-]|\+(?=\s))*+"
_KEY_BODY = re.compile(
    rf"(?:{_GAP}\+?(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+){{0,4}}"
    rf"(?:{_GAP}\+?{_GAP}[A-Za-z0-9+/=]{{40,}}+)++(?:[^-]{{0,120}}+-?-----END [A-Z0-9 ]{{0,40}}-----)?"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}+:([^\s/]{1,2000})@")
_PLACEHOLDER = re.compile(r"(?i)example|placeholder|redacted|your[_-]|(.)\1{7}|abcdefgh|12345678")
_ORDINARY = re.compile(
    r"[a-z]{1,15}|[A-Z][a-z]{1,14}|[A-Z]{1,15}|[\d.:]{1,15}"  # a word, a number, a version
    r"|[a-z]+-[a-z]+-?\d|(?:/[a-z._-]+)+/?"  # a region, a path
    r"|(?:\w+://)?(?:localhost|127\.0\.0\.1)(?::\d+)?(?:/\w{0,15})?"  # an address on this machine
)


def is_setting(name: str, value: str) -> bool:
    """Whether a variable that the operator passes in is plain configuration, such as MODE=unit-tests."""
    words = re.fullmatch(r"[a-z]{1,12}([-_./][a-z]{1,12}){1,2}", value)
    return bool(words) and not re.search(
        "key|token|secret|pass|pw|cred|auth|private|salt", f"{name} {value}".lower()
    )


class Secrets:
    """The values that Otto knows to be secret, and the shapes of other people's."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._forms: frozenset[str] = frozenset()  # replaced whole, so that readers need no lock
        self._adding = threading.Lock()
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        """Guard a value from now on, unless it is too short or too ordinary to be a secret."""
        value = value.strip()
        if len(value) < 8 or _ORDINARY.fullmatch(value):
            return
        with self._adding:
            self._forms = self._forms.union(_disguises(value))

    def find(self, text: str) -> str | None:
        """The kind of a secret in `text`, never its value."""
        return next((kind for kind, _, _ in self._matches(text)), None)

    def redact(self, text: str) -> str:
        spans = [(start, end) for _, start, end in self._matches(text)]
        spans += [match.span(1) for match in _URL_PASSWORD.finditer(text)]
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def redact_all(self, value: Any) -> Any:
        """Every text in nested lists and tables. Bytes that are no text become question marks."""
        match value:
            case str():
                return self.redact(value.encode(errors="replace").decode())
            case list() | tuple():
                return [self.redact_all(item) for item in value]
            case dict():
                return {key: self.redact_all(item) for key, item in value.items()}
        return value

    def _matches(self, text: str) -> Iterator[tuple[str, int, int]]:
        for kind, pattern in _PATTERNS:
            for match in pattern.finditer(text):
                if _starts_a_word(text, match.start()) and not _PLACEHOLDER.search(match[0]):
                    yield kind, *match.span()
        for header in _KEY_HEADER.finditer(text):
            if (body := _KEY_BODY.match(text, header.end())) and len(set(body[0])) > 30:
                yield "a private key", header.start(), body.end()
        for form in self._forms:
            start = text.find(form)
            while start >= 0:
                yield KNOWN, start, start + len(form)
                start = text.find(form, start + len(form))


def _starts_a_word(text: str, start: int) -> bool:
    """False inside a longer name or a blob of base64. An escape (\\n, %3D, a colour) ends a word too."""
    before = text[max(0, start - 12) : start]
    return not re.search(r"[A-Za-z0-9]\Z", before) or bool(re.search(r"(\\\w|%\w\w|\[[\d;]*m)\Z", before))


def _disguises(value: str) -> Iterator[str]:
    raw = value.encode(errors="replace")
    yield from (value, value[::-1], json.dumps(value)[1:-1], raw.hex(), raw.hex().upper())
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
    for shift in range(3):
        # Only the characters that do not depend on the bytes before and after the value.
        core = slice((shift * 8 + 5) // 6, (shift + len(raw)) * 8 // 6)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(shift) + raw).decode()[core]
    # A key file is often printed a line at a time.
    yield from (line.strip() for line in value.splitlines() if len(line) >= 40 and "-----" not in line)
