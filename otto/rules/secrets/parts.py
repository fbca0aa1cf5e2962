"""What is secret in a value: the password of a URL or a connection string, but not its host or user."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, unquote_plus

SHORTEST = 8
SHORTEST_PASSWORD = 6  # where its place or its name says that it is one
LONG_WORD = 10  # letters; other text seldom has such a word by chance
DEEPEST = 5  # as in base64 of JSON that holds base64 of user:password

_ORDINARY = re.compile(
    r"[a-z]{1,15}|[A-Z][a-z]{1,14}|[A-Z]{1,15}|[\d.:]{1,15}"  # a word, a number, a version
    r"|[a-z]+-[a-z]+-?\d|(?:/[a-z._-]+)+/?"  # a region, a path
    r"|(?:\w+://)?(?:localhost|127\.0\.0\.1)(?::\d+)?(?:/\w{0,15})?"  # an address on this machine
)
# What tutorials and test databases have for a password, and what stands in for one.
_STOCK = re.compile(
    r"(?i)(?:postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbit(?:mq)?|elastic|minio|oracle|docker|guest"
    r"|admin|root|user|test(?:ing)?|dev(?:elopment)?|prod(?:uction)?|local|demo|example|dummy|fake|default"
    r"|pass(?:word|wd)?|secret|token|key|change|me|my|your|app(?:lication)?|database|db|none|null|true|false|required?"
    r"|(?:en|dis)abled?|x-oauth-basic|1(?:23(?:4(?:56?)?)?)?|[_. -])++|\$\{\w+\}|<[\w -]+>|[*x]+"
)
_MADE_UP = re.compile(
    r"(?i)passw(?:or)?d|secret|token|testing|example|dummy|(.)\1{7,}|abcdefgh[a-z]*|0?12345678\d*"
)
_WORD = (
    r"(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|[a-z]{0,14}(?:[A-Z][a-z]{2,14}|My|Db|Is|To)++)\d{0,4}|\d{1,8})"
    r"(?![A-Za-z0-9])"
)
_WORDS = re.compile(rf"[^A-Za-z0-9]*+(?:{_WORD}[ -/:-@\[-`{{-~]*+)*+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_PASSWORD_NAME = re.compile(r"(?i)(?:pass(?:word|wd|phrase)?|pwd|secret)\Z")
_TOKEN_NAME = re.compile(
    r"(?i)(?<!public)(?<!public[_-])(?:key|token|auth|authorization|sig|signature|credential|cookie"
    r"|session(?:_?id)?|key[_-]data)s?\Z"
)
_URL = re.compile(r"(?<![\w+.-])(?P<scheme>[\w+.-]++)://(?P<rest>\S++)")
_LOGIN = re.compile(r"(?P<user>[^:/@]*+(?:@[^:/@]++(?=:.*@))?)(?::(?P<password>.*))?@(?P<place>[^@]*)")
# user:password@tcp(host)/name as Go's drivers have it, and Oracle's user/password@host
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?:jdbc:\w+:\w+:)?(?P<user>[\w.-]++)[:/](?!//)(?P<password>\S+)@\S+")
_PAIR = re.compile(r"[\w.@+-]*+:(?!//|v?\d+(?:[.-]|\Z))([^\s:]++)")  # but not a port, or an image's version
_SCHEME = re.compile(r"(?i)\b(?:bearer|basic|token|bot|apikey) +([\w.~+/=:|-]++)")
_PUBLIC_NAME = re.compile(r"(?i)user|uid|login|host|d(ata)?b(ase|name)?\Z")
_FIELD_NAME = re.compile(r"""(?<![\w.-])([\w.-]++)(?:["']?[ \t]*+[=:][ \t]*+|[ \t]++)""")
_FIELD_VALUE = re.compile(
    r"""\"(?:\\.|""|[^"])*+"|'(?:\\.|''|[^'])*+'|\{(?:\}\}|[^}])*+\}|[^;\r\n]{0,4096}+"""
)
_JWT = re.compile(r"eyJ[\w-]++\.[\w-]++\.([\w-]{16,}+)")
_PEM = re.compile(r"-----BEGIN ([A-Z0-9 ]++)-----(.*?)(?:-----END|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Part:
    text: str
    # whole: some of it is public, so its pieces do not count. word: it counts only where it stands by itself.
    # common: a word that honest code may have too, which is masked but stops no change.
    kind: Literal["whole", "secret", "word", "common"]


def is_setting(name: str, value: str) -> bool:
    """Whether a variable that the operator passes in is plain configuration, such as MODE=unit-tests."""
    words = re.fullmatch(r"[a-z]{1,12}([-_./][a-z]{1,12}){1,2}", value)
    return bool(words) and not re.search(
        "key|token|secret|pass|pw|cred|auth|private|salt", f"{name} {value}".lower()
    )


def parts_of(value: str, depth: int = 0) -> Iterator[Part]:
    """The value itself unless it is too short or too ordinary, and each secret in it."""
    value = value.removeprefix("\ufeff").strip()
    if len(value) < SHORTEST or is_ordinary(value):
        return
    inner = list(_inside(value, depth + 1))
    if not inner and re.fullmatch(r"[\w+:]+://\S*@(?:localhost|127\.0\.0\.1)\b[\w:/-]*", value):
        return  # a test database on this machine, with a stock password
    has_structure = re.search(r"://|\n|\A[{\[]\s*[\"{]|\A/.*:/|[; ]\w++=[^=]", value)
    is_whole = has_structure or (inner and re.search(r"[@\s]|=[^=]|\AeyJ", value))
    yield Part(value, "whole" if is_whole else "secret")
    yield from inner


def is_ordinary(text: str) -> bool:
    return bool(_ORDINARY.fullmatch(text))


def is_words(text: str) -> bool:
    """Whether it is only words and numbers, like my-app-2024, which other text may share."""
    return bool(_WORDS.fullmatch(text))


def random_stretches(secret: str) -> list[str]:
    """What no other text has by chance: not words, nor sk-ant-api03-, which every key of its kind has."""
    runs = [run for run in re.finditer(r"[^\W_]+", secret) if not re.fullmatch(_WORD, run[0])]
    core = secret[runs[0].start() : runs[-1].end()] if runs else ""
    return [stretch for stretch in _MADE_UP.sub("\0", core).split("\0") if len(stretch) >= SHORTEST]


def _inside(value: str, depth: int) -> Iterator[Part]:
    if depth > DEEPEST:
        return
    if isinstance(document := _json(value), dict | list):
        yield from _in_json("", document, depth)
        return
    for search in (_in_urls, _in_fields, _in_logins, _in_key_files):
        yield from search(value, depth)
    if decoded := _from_base64(value):
        yield from parts_of(decoded, depth)


def _in_json(name: str, value: object, depth: int) -> Iterator[Part]:
    match value:
        case dict():
            for key, item in value.items():
                yield from _in_json(key, item, depth)
        case list():
            for item in value:
                yield from _in_json(name, item, depth)
        case int():
            yield from _named(name, str(value), depth)
        case str():
            yield from _named(name, value, depth)
            if "://" in value or re.search(r"[\s=]|\A\{", value):
                yield from _inside(value, depth + 1)


def _in_urls(value: str, depth: int) -> Iterator[Part]:
    for url in _URL.finditer(value.replace(",", ", ") if value.count("://") > 1 else value):
        rest = url["rest"].rstrip(",")
        before_query = re.split(r"\?(?=[\w.-]+=)", rest)[0]
        login = _LOGIN.fullmatch(before_query) or _LOGIN.fullmatch(rest)
        if login and login["password"] and not _is_port_and_path(login):
            public = {url["scheme"], login["user"], *re.split(r"[:/?]", login["place"])}
            for password in {login["password"], unquote(login["password"])} - public:
                yield from _password(password, depth)
        # A token may be the user or a piece of the path, and in a notifier's URL the host.
        for piece in re.split(r"[/:@#;]", before_query):
            if _is_random(unquote(piece)):
                yield from parts_of(piece, depth)
                yield from parts_of(unquote(piece), depth)
        for name, given in re.findall(r"[?&#]([\w.-]++)=([^&#]++)", rest):
            for spelling in {given, unquote(given), unquote_plus(given)}:
                yield from _named(name, spelling, depth)
                if _is_random(spelling) and not name.lower().endswith("id"):
                    yield from parts_of(spelling, depth)


def _is_port_and_path(login: re.Match[str]) -> bool:
    """As in https://registry:4873/@scope/name, where the @ ends no login."""
    has_port = re.match(r"\d+/", login["password"])
    return bool(has_port) and (login["password"].endswith("/") or "." in login["user"])


def _in_fields(value: str, depth: int) -> Iterator[Part]:
    """Connection strings, headers, options and the lines of a settings file."""
    public, named = set(), []
    for field in _FIELD_NAME.finditer(value):
        if _PASSWORD_NAME.search(field[1]) or _TOKEN_NAME.search(field[1]):
            named.append((field[1], _field_value(value, field.end())))
        elif _PUBLIC_NAME.match(field[1]):
            public.add(_field_value(value, field.end()))
    for name, given in named:
        if given not in public:
            yield from _named(name, given, depth)
    for token in _SCHEME.findall(value):
        yield from _token(token, depth)


def _field_value(within: str, start: int) -> str:
    given = found[0] if (found := _FIELD_VALUE.match(within, start)) else ""
    if len(given) > 1 and given[0] + given[-1] in ('""', "''", "{}"):
        return re.sub(r"\\([\\'\"])", r"\1", given[1:-1].replace(given[-1] * 2, given[-1]))
    if ";" in within or "\n" in within:  # then a value may hold spaces
        return re.split(r"\s+[\w.-]+=|\s+#", given)[0].strip()
    return re.split(r"\s|[,&][\w.-]+=", given)[0]


def _in_logins(value: str, depth: int) -> Iterator[Part]:
    if login := _LOGIN_WITHOUT_SCHEME.fullmatch(value):
        if login["password"] != login["user"] and (":" in value or not is_words(login["password"])):
            yield from _password(login["password"], depth)
    elif "://" not in value and (pair := _PAIR.fullmatch(value)):
        yield from _token(pair[1], depth)
    if len(listed := re.split(r"[,;|\s]+", value)) > 1 and "-----" not in value:
        for item in filter(_is_random, listed):
            yield from parts_of(item, depth)
    for signature in _JWT.findall(value):
        yield Part(signature, "secret")


def _in_key_files(value: str, _depth: int) -> Iterator[Part]:
    """A key is often printed a line at a time."""
    for label, body in _PEM.findall(value.replace("\\n", "\n")):
        lines = re.findall(r"[A-Za-z0-9+/=]{40,}", body)
        if "PRIVATE" in label:
            # The first of many lines says what kind of key it is, in the same words for every key.
            yield from (Part(line, "secret") for line in (lines[1:] if len(lines) > 2 else lines))
    if "\n" in value and "-----" not in value:
        lines = [line.strip() for line in value.splitlines()]
        yield from (Part(line, "secret") for line in lines if re.fullmatch(r"[A-Za-z0-9+/=]{40,}", line))


def _named(name: str, value: str, depth: int) -> Iterator[Part]:
    if _PASSWORD_NAME.search(name):
        yield from _password(value, depth)
    elif _TOKEN_NAME.search(name):
        yield from _token(value, depth)


def _password(value: str, depth: int) -> Iterator[Part]:
    if len(value) < SHORTEST_PASSWORD:
        return
    if _STOCK.fullmatch(value):
        if re.fullmatch(r"\D+\d+|[A-Za-z]{16,}", value):  # as secret123, which is no ordinary word
            yield Part(value, "common")
    elif is_ordinary(value):
        yield Part(value, "word" if len(value) >= LONG_WORD else "common")
    elif len(value) < SHORTEST:
        yield Part(value, "word")
    else:
        yield from parts_of(value, depth)


def _token(value: str, depth: int) -> Iterator[Part]:
    """What may as well be a name or a file, as in sslkey=client.key or app.main:create_app."""
    if _STOCK.fullmatch(value) or (is_words(value) and re.match(r"[.~]*/", value)):
        return
    is_name = is_words(value) and not re.search(r"[\d!#$%&*?@^]", value) and len(value) < 20
    if not is_name:
        yield from parts_of(value, depth)
    elif len(value) >= LONG_WORD and not re.search(r"[_./]", value):
        yield Part(value, "common")


def _is_random(text: str) -> bool:
    """Whether it looks like a token by itself, unlike a host such as db-7d9f8b6c5d-x2k4p."""
    if not re.fullmatch(r"[\w+/-]{16,}=*", text, re.ASCII) or is_words(text):
        return False
    has_long_run = re.search(r"[A-Za-z0-9]{16}", text) and re.search(r"\d|[A-Z]{2}", text)
    has_every_kind = all(re.search(kind, text) for kind in (r"[a-z]\d|\d[a-z]", "[A-Z]"))
    return bool(has_long_run or has_every_kind or _UUID.fullmatch(text))


def _json(value: str) -> object:
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return None


def _from_base64(value: str) -> str:
    """The text that it encodes, if it does."""
    try:
        text = base64.b64decode(re.sub(r"[\r\n]", "", value), validate=True).decode("ascii")
    except ValueError:
        return ""
    return text if "".join(text.split()).isprintable() else ""
