"""Foreign text for a prompt: only what GitHub shows of it, within a fixed size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from otto.rules import addresses
from otto.rules.conversation import Passage
from otto.text import clean
from otto.text.hidden import visible

# In characters. With the limits in the templates, no prompt exceeds PROMPT.
PROMPT = 400_000
BODY, COMMENTS, COMMENT, NOTE = 30_000, 45_000, 10_000, 3_000
LINKED_BODY, LINKED_COMMENTS = 4_000, 3_000
FEEDBACK, HUNK = 50_000, 1_000
_HEADING = 200  # what a comment costs besides its text

_WHO = {
    "writer": "the maintainer {}",
    "otto": "Otto, which runs you",
    "reporter": "{}, who opened the issue",
    "vouched": "{}, who is no maintainer",
    "bot": "the review bot {}",
}
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_ADDRESS = re.compile(r"""(!\[[^\[\]]*\]\(|src=["'])?(https?://[^\s<>()\[\]"'`]+)""")


@dataclass(frozen=True)
class Quote:
    text: str
    node: str  # of the issue or comment that it comes from
    heading: str = ""
    is_shortened: bool = False
    is_ottos: bool = False


def quote(markdown: str, node: str, limit: int, heading: str = "", *, is_ottos: bool = False) -> Quote:
    """A long text loses its middle, since a pasted log ends with what matters."""
    text = visible(markdown).strip("\n")
    if len(text) <= limit:
        return Quote(text, node, heading, is_ottos=is_ottos)
    start, end = clean.cut(text, limit // 2), clean.cut(text[::-1], limit // 2)[::-1]
    gap = f"[Otto left out {len(text) - len(start) - len(end):,} characters here.]"
    return Quote(f"{start}\n{gap}\n{end}", node, heading, is_shortened=True, is_ottos=is_ottos)


def fit(passages: Sequence[Passage], room: int) -> list[Quote]:
    """In order. The first and the newest are kept: a reproduction comes early, and a decision late."""
    read = [passage for passage in passages if passage.is_read]
    longest = min(COMMENT, room // min(len(read) or 1, 3) - 2 * _HEADING)
    kept = {}
    places = range(len(read))
    newest, first = places[-1:], places[:1]
    for index in dict.fromkeys([*newest, *first, *reversed(places)]):
        said = _quoted(read[index], longest)
        room -= len(said.text) + _HEADING
        if room < 0:
            break
        kept[index] = said
    return [kept[index] for index in sorted(kept)]


def end_of_hunk(hunk: str) -> str:
    """It ends at the line that a thread is about."""
    text = clean.legible(hunk)
    return text if len(text) <= HUNK else text[-HUNK:].partition("\n")[2] or text[-HUNK:]


def issues_named(quotes: Sequence[Quote], repo: str) -> list[int]:
    """Those of this repository. A number in code or in a pasted trace names none."""
    prose = "\n".join(_CODE.sub("", each.text) for each in quotes if not each.is_ottos)
    return [number for name, number in addresses.issues_in(prose, repo) if not name]


def files_named(quotes: Sequence[Quote], home: str) -> tuple[dict[str, str], list[str]]:
    """The attachments, each with the node of its text, and the images that are kept elsewhere."""
    attached: dict[str, str] = {}
    elsewhere = []
    for each in quotes:
        for shown_as_image, found in _ADDRESS.findall("" if each.is_ottos else each.text):
            address = found.rstrip(".,;:!?")
            if addresses.is_attachment(address, home):
                attached.setdefault(address, each.node)
            elif shown_as_image:
                elsewhere.append(address)
    return attached, elsewhere


def _quoted(passage: Passage, limit: int) -> Quote:
    comment, is_ottos = passage.comment, passage.standing == "otto"
    who = _WHO[passage.standing].format(comment.author or "a deleted account")
    heading = " ".join(clean.legible(f"{who}, {passage.place}" if passage.place else who).split())
    if is_ottos:  # without its marker and its receipt
        text = comment.body.partition("\n")[2].partition("<details>")[0]
        return quote(text, comment.node, min(limit, NOTE), heading[:150], is_ottos=True)
    return quote(comment.body, comment.node, limit, heading[:150])
