"""The parts of Markdown that GitHub does not show, and that a writer therefore never vouched for.

markdown-it finds the blocks. Its inline parser keeps no positions, so the text inside them is scanned here.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import count

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

from otto.text.clean import code_spans, legible

_ATTRIBUTE = r"""\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'=<>`]++))?"""
_ENTITY = r"(?P<entity>&\#?\w{1,32};)"
_IN_TEXT = re.compile(
    rf"""(?P<escape>\\[^\w\s])|(?P<ticks>`+)|{_ENTITY}
    |(?P<comment><!--(?:-?>|.*?(?:-->|\Z)))|(?P<opener><\?|<!\[CDATA\[|<![A-Za-z])
    |(?P<tag><[A-Za-z][A-Za-z0-9-]*+)(?:{_ATTRIBUTE})++\s*+/?>
    |(?P<alt>!\[[^\[\]`<]*+\](?=\())(?=\([^\s()]*+[\s)])
    |(?P<target>(?<=\])\([^\s()<]*+)\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\))\s*+\)""",
    re.DOTALL | re.VERBOSE,
)
# A browser is more lenient than Markdown, and what is left open here swallows the rest of the page.
_IN_HTML = re.compile(
    rf"""{_ENTITY}|(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![A-Za-z]))[^>]*+>?)
    |(?P<tag></?[A-Za-z][A-Za-z0-9-]*+)(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.DOTALL | re.VERBOSE,
)
_CLOSERS = {"<?": "?>", "<![CDATA[": "]]>"}
_ADDRESS = re.compile(r"""\s(?:href|src)=(?:"[^"\s]*+"|'[^'\s]*+')""")
_LINK = re.compile(r"(?i)://|www\.|\][(\[]|<[^<>]*+$")
_LABEL = re.compile(r"\[([^\[\]]++)\](?!:)")
_FOOTNOTE = re.compile(r"(?m)^[ >]*+\[(\^[^\[\]\s]++)\]:")
_LEAVES = {"fence", "code_block", "html_block", "definition", "paragraph_open", "heading_open", "tr_open"}


def visible(markdown: str) -> str:
    """What GitHub shows of a ticket or comment. Code stays whole."""
    text = markdown.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if any(sign in text for sign in ("<", "&", "]:", "](", "|", "```", "~~~")):
        text = _without_hidden(text)
    return legible(text)


def _without_hidden(text: str) -> str:
    blocks = list(_blocks(text))
    shown = [_shown(token, source) for token, source in blocks]
    labels = {normalizeReference(label) for label in _LABEL.findall("".join(shown))}
    parts = []
    for (token, source), part in zip(blocks, shown, strict=True):
        if token.type == "definition" and token.meta["id"] in labels:
            labels.remove(token.meta["id"])  # only a label's first definition counts
            part = f"[{token.meta['label']}]: {token.meta['url']}\n"
        elif token.type == "paragraph_open":
            unused = (note for note in _FOOTNOTE.finditer(part) if normalizeReference(note[1]) not in labels)
            part = part[: next((note.start() for note in unused), len(part))]
        parts.append(part)
        if token.type == "html_block" and not _strip(source + "\n\0", _IN_HTML).endswith("\0"):
            break
    return "".join(parts)


def _blocks(text: str) -> Iterator[tuple[Token, str]]:
    """The whole text, in leaf blocks and the gaps between them."""
    tokens = _parse(text)
    lines, done, gap = re.findall(r".*\n|.+", text), 0, Token("gap", "", 0)
    for index, token in enumerate(tokens):
        if token.map and token.type in _LEAVES:
            if token.type == "tr_open":
                end = next(i for i in range(index, len(tokens)) if tokens[i].type == "tr_close")
                token.meta["cells"] = (end - index) // 3
            yield gap, "".join(lines[done : token.map[0]])
            yield token, "".join(lines[token.map[0] : token.map[1]])
            done = token.map[1]
    yield gap, "".join(lines[done:])


def _parse(text: str) -> list[Token]:
    """As many blocks as a linear amount of work finds: some runs of quotes would take quadratic time."""
    work = count()
    allowed = 10_000 + 10 * text.count("\n")

    def meter(*_: object) -> bool:
        if next(work) > allowed:
            raise TimeoutError
        return False

    parser = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": 40}).enable("table")
    parser.block.ruler.before("table", "meter", meter, {"alt": ["paragraph", "reference", "blockquote"]})
    tokens: list[Token] = []
    with suppress(TimeoutError):
        parser.block.parse(text, parser, {}, tokens)
    return tokens


def _shown(token: Token, source: str) -> str:
    match token.type:
        case "gap":  # blank lines and rules; words here are where the parser gave up
            return (
                "[Left out: Markdown that is nested too deeply to check.]\n"
                if re.search(r"[^\W\d_]", source)
                else source
            )
        case "definition":
            return ""
        case "code_block":
            return source
        case "fence":  # of what follows the opening marks, only the language has an effect
            return re.sub(r"([`~]{3,}+[ \t]*+\S*+).*", r"\1", source, count=1)
        case "tr_open":  # cells beyond the header's are dropped
            cells = re.split(r"(?<!\\)\|", source.rstrip("\n"))
            width = token.meta["cells"]
            if not cells[0].strip("> \t"):  # what stands before a leading bar is no cell
                width += 1
            row = "|".join(_strip(cell) for cell in cells[:width])
            return f"{row}|\n" if len(cells) > width else f"{row}\n"
    text = _strip(source.removesuffix("\n"), _IN_HTML if token.type == "html_block" else _IN_TEXT)
    return f"{text}\n" if source.endswith("\n") else text


def _strip(text: str, syntax: re.Pattern[str] = _IN_TEXT) -> str:
    if not syntax.search(text):
        return text
    end_of, parts = code_spans(text), []
    done = position = word = 0
    last = cache(text.rfind)  # so that many openers with no closer cost one search
    while match := syntax.search(text, position):
        position = match.end()
        if match.lastgroup in ("ticks", "escape"):
            # A link swallows these signs, after which a comment could pass for code or for escaped text.
            if not _LINK.search(re.split(r"[ \t\n]", text[word : match.start()])[-1]):
                word = position = (match["ticks"] and end_of(*match.span())) or position
            else:
                end_of = code_spans("")
                word, position = match.start(), match.start() + 1
        elif match.lastgroup == "opener":
            if last(closer := _CLOSERS.get(match[0], ">")) >= position:
                parts.append(text[done : match.start()])
                done = position = text.index(closer, position) + len(closer)
        elif match.lastgroup:
            parts += [text[done : match.start()], _remains(match)]
            done = position
    return "".join(parts) + text[done:]


def _remains(match: re.Match[str]) -> str:
    match match.lastgroup:
        case "entity":
            return match[0] if legible(html.unescape(match[0])) else ""
        case "tag":
            return match["tag"] + "".join(_ADDRESS.findall(match[0])) + ">"
        case "alt":
            return "![]"
        case "target":
            return match["target"] + ")"
    return ""
