"""Secrets that Otto does not know, recognised by their shape."""

import re
from collections.abc import Iterator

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
_PATTERNS = [(kind, re.compile(source.encode())) for kind, sources in _TOKENS.items() for source in sources]
_KEY_HEADER = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# A key's lines may be indented, quoted, marked as a diff's or escaped as in JSON, and its end cut off.
_GAP = r"(?:\\[nr]|[\s\"',>#*-]|\+(?=\s))*+"
_KEY_BODY = re.compile(
    rf"(?:{_GAP}\+?(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}+){{0,4}}"
    rf"(?:{_GAP}\+?{_GAP}[A-Za-z0-9+/=]{{40,}}+)++"
    rf"(?:[^-]{{0,120}}+-?-----END [A-Z0-9 ]{{0,40}}-----)?".encode()
)
_URL_PASSWORD = re.compile(rb"://[^\s/:@]{0,200}+:([^\s/]{1,2000})@")
_PLACEHOLDER = re.compile(rb"(?i)example|placeholder|redacted|your[_-]|(.)\1{7}|abcdefgh|12345678")


def tokens(data: bytes) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each well-known token and private key."""
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(data):
            if starts_a_word(data, match.start()) and not _PLACEHOLDER.search(match[0]):
                yield kind, *match.span()
    for header in _KEY_HEADER.finditer(data):
        if (body := _KEY_BODY.match(data, header.end())) and len(set(body[0])) > 30:
            yield "a private key", header.start(), body.end()


def url_passwords(data: bytes) -> Iterator[tuple[int, int]]:
    return (match.span(1) for match in _URL_PASSWORD.finditer(data))


def starts_a_word(data: bytes, start: int) -> bool:
    """False inside a longer name or a blob of base64. An escape (\\n, %3D, a colour) ends a word too."""
    before = data[max(0, start - 12) : start]
    return not before[-1:].isalnum() or bool(re.search(rb"(\\\w|%\w\w|\[[\d;]*m)\Z", before))
