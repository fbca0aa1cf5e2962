"""The parts of Markdown that GitHub does not show, and that a writer therefore never vouched for."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from otto.text.clean import code_spans

_ATTRIBUTE = r"""\s++([\w:.-]++)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'=<>`]++))?"""
_TAG = rf"(?P<tag></?[A-Za-z][A-Za-z0-9-]*+)(?P<attributes>(?:{_ATTRIBUTE})++)\s*+/?>"
_TITLE = r"""(?P<link>\]\([^\s()]*+)\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\))\s*+\)"""
_OPENER = r"(?P<opener><!--|<\?|<!\[CDATA\[|<![A-Za-z])"
_IN_TEXT = re.compile(rf"\\.|(?P<ticks>`+)|{_OPENER}|{_TAG}|{_TITLE}")
_IN_HTML = re.compile(rf"{_OPENER}|{_TAG}")
_CLOSERS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}


def without_hidden(text: str) -> str:
    lines = re.findall(r".*\n|.+", text)
    parts, done = [], 0
    for kind, first, last in _blocks(text):
        parts += lines[done:first]
        source, done = "".join(lines[first:last]), last
        if kind == "fence":
            parts.append(re.sub(r"([`~]{3,}+[ \t]*+\S*+).*", r"\1", source, count=1))
        elif kind == "code_block":
            parts.append(source)
        elif kind != "definition":
            parts.append(_strip(source, html=kind == "html_block"))
    return "".join(parts) + _strip("".join(lines[done:]), html=True)


def _blocks(text: str) -> Iterator[tuple[str, int, int]]:
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline")
    for token in parser.parse(text):
        if token.map and token.type in ("fence", "code_block", "html_block", "definition", "inline"):
            yield token.type, token.map[0], token.map[1]


def _strip(text: str, html: bool) -> str:
    end_of, parts, done, position = code_spans(text), [], 0, 0
    while match := (_IN_HTML if html else _IN_TEXT).search(text, position):
        position, found = match.end(), match.groupdict()
        if found.get("ticks"):
            position = end_of(*match.span()) or position
        elif found["opener"]:
            closer = _CLOSERS.get(match[0], ">")
            end = text.find(closer, match.start() + 2)
            parts.append(text[done : match.start()])
            done = position = len(text) if end < 0 else end + len(closer)
        elif found["tag"]:
            kept = (a[0] for a in re.finditer(_ATTRIBUTE, match["attributes"]) if a[1] in ("href", "src"))
            parts += [text[done : match.start()], match["tag"], *kept, ">"]
            done = position
        elif found.get("link"):
            parts += [text[done : match.start()], match["link"], ")"]
            done = position
    return "".join(parts) + text[done:]
