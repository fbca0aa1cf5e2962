"""Foreign text stays text, wherever Otto puts it (promises 7 and 8)."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator

BREAK = "\u200b"  # has no width, and ends a word for whatever looks for mentions, keywords and markers

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]?|\x1b[\]PX^_][^\x07\x1b\n]*+\x07?|\x1b[ -/]*+[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_INVISIBLE = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_JOINER = re.compile(r"[\ufe0e\ufe0f]?[\u200c\u200d]?")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=[^\s\u200b])")
_CLOSING = re.compile(
    r"(?i)(?<![a-z])(?:c(?=lose)|f(?=ix)|r(?=esolve))"
    r"(?=(?:lose[sd]?|ix(?:e[sd])?|esolve[sd]?)(?:&lt;|[^\w#]|_)*+(?:[\w./-]{0,150}+#\d|gh-\d|https?:|www\.))"
)
_COMMAND = re.compile(r"(?im)^[^\S\n]*+/(?=otto)")
_SKIP_CI = re.compile(r"(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]")
_MARKUP = re.compile(
    r"\\(?![^\W_])|`|(?<=!)\[|\[(?=\^)|(?<=\])[(:]|~(?=~~)|&(?=#?\w{1,32};)|<"
)  # what could hide, load or swallow something; emphasis, lists and tables are left to work
_FENCE = re.compile(r"( *+)(`{3,}+(?!.*`)|~{3,}+) *(\S*)")
_TABLE_RULE = re.compile(r"(?m)^(?=.*[|:])(?=.*-)[ \t>|:-]++$")
_DRAWN = {"mermaid", "geojson", "topojson", "stl", "math", "suggestion"}  # fences that GitHub acts on


def plain(text: str) -> str:
    """For a terminal: no escapes, and no control characters but newline and tab."""
    return _ESCAPES.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def legible(text: str) -> str:
    """`plain`, without the characters that take no room. Those that shape a script or an emoji stay."""

    def shaping(run: re.Match[str]) -> str:
        before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
        in_script = before > "\u036f" and not before.isspace()
        return run[0] if (in_script or after == "\u20e3") and _JOINER.fullmatch(run[0]) else ""

    return _INVISIBLE.sub(shaping, plain(text))


def cut(text: str, limit: int) -> str:
    """At most `limit` characters. It ends between words, so that half a secret is not left behind."""
    if len(text) <= limit:
        return text
    head = text[: max(limit - 1, 0)]
    if re.match(r"[\w+/=.%-]", text[len(head)], re.ASCII):
        whole = head.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+/=.%-")
        head = whole if len(head) - len(whole) > 2000 or whole.strip() else head
    return (head.rstrip() + "…")[:limit]


def prose(text: str, limit: int = 4000) -> str:
    """Markdown for a comment or a PR's body, to be set between blank lines."""
    return _fit(legible(text).strip(), limit, _prose)


def line(text: str, limit: int = 200) -> str:
    """`prose` on one line, which may stand in a sentence, a list or a table's cell."""

    def render(words: str) -> str:
        inline = _inline(words, in_table=True).replace("|", "\\|")
        return _disarm(re.sub(r"^(?=#+(?: |$)|>|[-=]+$)", r"\\", inline))

    return _fit(" ".join(legible(text).split()), limit, render)


def title(text: str, limit: int) -> str:
    """One line for a place that is not Markdown: a PR's title, a commit's subject."""

    def render(words: str) -> str:
        words = re.sub(r"(?i)(skip-checks):", r"\1", _SKIP_CI.sub(r"(\1)", words))
        return _disarm(_MENTION.sub("@" + BREAK, words))

    return _fit(" ".join(legible(text).split()), limit, render)


def code(text: str) -> str:
    """An inline span that its content cannot close."""
    text = _disarm(plain(text).replace("\n", " ")) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return ticks + pad + text + pad + ticks


def block(text: str, language: str = "") -> str:
    """A fence that its content cannot close, to be set at the start of a line."""
    text = _disarm(plain(text).strip("\n"))
    fence = "`" * max(3, _longest_ticks(text) + 1)
    if not re.fullmatch(r"[\w+#-]{1,20}", language) or language.lower() in _DRAWN:
        language = ""
    return f"{fence}{language}\n{text}\n{fence}"


def slug(text: str) -> str:
    """A name for a branch or a folder: lower-case ASCII, at most 40 characters, never empty."""
    letters = unicodedata.normalize("NFKD", text[:1000].casefold()).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", letters.replace("'", "")))
    return (name if len(name) <= 40 else name[:41].rsplit("-", 1)[0][:40]) or "ticket"


def code_spans(text: str) -> Callable[[int, int], int | None]:
    """A look-up from a run of backticks in `text` to the end of the span that it opens, if it opens one."""
    starts: defaultdict[int, list[int]] = defaultdict(list)
    for run in re.finditer(r"`+", text):
        starts[len(run[0])].append(run.start())

    def end_of(start: int, end: int) -> int | None:
        alike = starts[end - start]
        index = bisect_right(alike, start)
        return alike[index] + end - start if index < len(alike) else None

    return end_of


def _fit(text: str, limit: int, render: Callable[[str], str]) -> str:
    """Cut before rendering, since a cut afterwards could undo an escape or leave a fence open."""
    room = limit
    while len(result := render(cut(text, room))) > limit and room > 0:
        room = min(room - 1, room * limit // len(result))
    return result


def _prose(text: str) -> str:
    in_table = bool(_TABLE_RULE.search(text))
    lines, parts = iter(text.split("\n")), []
    for source in lines:
        if fence := _FENCE.match(source):
            # Set at the margin, a fence is one whatever list or quote came before it.
            parts.append(block("\n".join(_fenced(lines, len(fence[1]), fence[2])), fence[3]))
        else:
            parts.append(_inline(source, in_table))
    return _disarm("\n".join(parts))


def _fenced(lines: Iterator[str], indent: int, fence: str) -> Iterator[str]:
    for source in lines:
        if source.strip().startswith(fence) and not source.strip().strip(fence[0]):
            return
        yield source[:indent].lstrip(" ") + source[indent:]


def _inline(text: str, in_table: bool) -> str:
    """One line, with every backtick either escaped or part of a span that no parser can read otherwise."""
    end_of, parts, done = code_spans(text), [], 0
    for run in re.finditer(r"(?i)(?:://|www\.)[^ \t]*+|`+", text):  # an address swallows its backticks
        end = end_of(*run.span()) if run[0][0] == "`" and run.start() >= done else None
        if end and not (in_table and text.find("|", run.start(), end) >= 0):
            parts += [_escape(text[done : run.start()]), text[run.start() : end]]
            done = end
    return "".join(parts) + _escape(text[done:])


def _escape(text: str) -> str:
    # Entities where they exist: a bare address swallows a backslash, and would set the next sign free.
    entities = {"<": "&lt;", "&": "&amp;", "`": "&#96;"}
    return _MENTION.sub("@" + BREAK, _MARKUP.sub(lambda sign: entities.get(sign[0], "\\" + sign[0]), text))


def _disarm(text: str) -> str:
    """Break what acts even inside code: ledgers and commands are read raw, and so is a squashed commit."""
    text = text.replace("<!--", f"<!{BREAK}--")
    return _COMMAND.sub(rf"\g<0>{BREAK}", _CLOSING.sub(rf"\g<0>{BREAK}", text))


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
