"""Commit messages and titles, from the agent's words and in the repository's style."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from otto.model.style import TYPES, Style
from otto.rules import refusals
from otto.text import clean

PREFIX = "[Otto] "
TITLE_WIDTH, BODY_WIDTH = 69, 72
_HEAD = re.compile(r"(?P<type>[\w-]+)(?:\((?P<scope>[\w./, +-]{1,40})\))?(?P<breaks>!)?: +(?P<text>.+)")
_SAME_TYPE = {"feature": "feat", "bugfix": "fix", "bug": "fix", "doc": "docs", "tests": "test"}
_NEAREST = {"chore": ("build", "ci"), "feat": ("feature",), "fix": ("bugfix",), "docs": ("doc",)}
_CLOSES = re.compile(
    r"(?i)(?<![a-z])((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)!?:?\s*+)"
    r"(?=[^\w#\n]*+(?:[\w./-]{0,150}+#\d|gh-\d|https?://\S{1,200}/(?:issues|pull)/\d))"
)
# Lines that GitHub, git or a release tool would take for a person's word or for the end of the message.
_TRAILER = re.compile(r"(?im)^(\s*(?:[\w-]+-by|release-as|change-id)):")
_PATCH = re.compile(r"(?m)^(?=---|diff -|Index: )")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) +")


@dataclass(frozen=True, kw_only=True)
class Wording:
    """What is the same for all messages of one ticket."""

    style: Style
    number: int
    kind: str | None  # as triage called it
    project: str  # the scope, where one is demanded and none fits
    agent: str
    signoff: str = ""  # a name and an address
    title_format: str | None = None  # the policy's `title`

    def message(self, subjects: Sequence[str], body: str = "") -> str:
        """With the first of `subjects` that the rules admit. They may also cost it its body."""
        rests = dict.fromkeys((self._rest(body), self._rest("")))
        messages = (
            f"{form}\n\n{rest}"
            for subject in filter(None, subjects)
            for rest in rests
            for form in self._subjects(subject)
        )
        return self._best(messages)

    def title(self, subjects: Sequence[str]) -> str:
        """A squash merge makes a message of it, so the same rules hold."""
        titles = (
            f"{title}\n\n{self._rest('')}"
            for subject in filter(None, subjects)
            for title in self._formatted(subject, self._format)
        )
        return self._best(titles).partition("\n")[0]

    @property
    def room(self) -> int:
        """For the agent's title, in characters."""
        return self._room_in(self._format)

    @property
    def _format(self) -> str:
        return self.title_format or ("{title}" if self.style.sources else PREFIX + "{title}")

    def _room_in(self, format: str) -> int:
        return max(min(self.style.width, TITLE_WIDTH) - len(self._fill(format, "")), 20)

    def _fill(self, format: str, title: str) -> str:
        return format.replace("{number}", str(self.number)).replace("{title}", title)

    def _subjects(self, text: str) -> Iterator[str]:
        """As the title, unless the repository has rules that the policy's format may break."""
        if self.style.sources and self.title_format:
            yield from self._formatted(text, "{title}")
        yield from self._formatted(text, self._format)

    def _formatted(self, text: str, format: str) -> Iterator[str]:
        """The style's own form first, and then others that a pattern may want."""
        style, width = self.style, self._room_in(format)
        before, _, after = self._fill(format, "\0").partition("\0")  # the agent may repeat an earlier title
        text = " ".join(clean.legible(text).split()).removeprefix(PREFIX)
        text = text.removeprefix(before).removesuffix(after).strip() or "Change"
        if _HEAD.match(self._fill(format, "x")):  # the format brings the type
            yield self._fill(format, _plain(_parts(text, style).description, style, width))
            return
        forms = [self._typed(text, style, width) if style.types else _plain(text, style, width)]
        if style.patterns or style.branch_rules or style.base_rules:
            forms += self._other_forms(text, width)
        yield from (self._fill(format, form) for form in forms)

    def _other_forms(self, text: str, width: int) -> Iterator[str]:
        style, types = self.style, self.style.types or TYPES
        yield _plain(text, replace(style, case="upper-first"), width)
        for allowed in (types, *((each,) for each in types)):
            for needs_scope in (False, True):
                for case in ("lower-first", "upper-first"):
                    other = replace(style, types=allowed, needs_scope=needs_scope, case=case)
                    yield self._typed(text, other, width)
        for rule in (*style.branch_rules, *style.base_rules):
            if rule.operator in ("starts_with", "contains") and not rule.negate:
                start = f"{rule.pattern.rstrip()} "
                yield start + _plain(text, style, max(width - len(start), 20))

    def _typed(self, text: str, style: Style, width: int) -> str:
        type, scope, breaks, text = _parts(text, style)
        type = type or _SAME_TYPE.get(self.kind or "fix", self.kind or "fix")
        near = (type, *_NEAREST.get(type, ()), "chore", "fix", *style.types)
        type = next(each for each in near if each in style.types)
        if style.scopes and not {part.strip() for part in scope.split(",")} <= set(style.scopes):
            scope = ""
        if style.needs_scope and not scope:
            named = (each for each in style.scopes if each.lower() in text.lower())
            scope = next(named, (*style.scopes, self.project)[0])
        head = type + (f"({scope})" if scope else "") + ("!" if breaks and style.marks_breaks else "") + ": "
        text = unclosed(head + text).removeprefix(head)
        if re.match(r"\W*(https?:|www\.)", text):  # after "fix:" it might be taken for an issue's address
            text = f"about {text}"
        return head + _plain(text, style, max(width - len(head), 10))

    def _rest(self, body: str) -> str:
        trailers = [f"Assisted-by: Otto ({self.agent})"]
        if self.signoff:
            trailers.append(f"Signed-off-by: {self.signoff}")
        parts = (_body(body, self.style.body_width), f"For issue #{self.number}.", "\n".join(trailers))
        return "\n\n".join(filter(None, parts)) + "\n"

    def _best(self, messages: Iterator[str]) -> str:
        """The first that breaks no rule. Failing that, one that can at least be pushed."""

        def faults(message: str) -> tuple[int, int]:
            style, subject = self.style, message.partition("\n")[0]
            on_branch, on_base = (
                sum(not refusals.admits(rule, message) for rule in rules)
                for rules in (style.branch_rules, style.base_rules)
            )
            by_linters = sum(refusals.search(each, subject) is False for each in style.patterns)
            return on_branch, on_base + by_linters

        return min(messages, key=faults)


class _Subject(NamedTuple):
    type: str
    scope: str
    breaks: bool
    description: str


def _parts(text: str, style: Style) -> _Subject:
    """A word that is no type is the scope."""
    if not (head := _HEAD.fullmatch(text)):
        return _Subject("", "", False, text)
    word = head["type"].lower()
    type = word if word in style.types else _SAME_TYPE.get(word, word)
    if type in (*style.types, *TYPES):
        scope = (head["scope"] or "").strip()
        scope = scope.lower() if style.is_checked and scope not in style.scopes else scope
        return _Subject(type, scope, bool(head["breaks"]), head["text"])
    return _Subject("", word, bool(head["breaks"]), head["text"])


def _plain(text: str, style: Style, width: int) -> str:
    if style.sources:
        text = text.rstrip(".?!:;, ") or "change"
    first = text.split(" ")[0]
    is_a_word = (
        first.replace("-", "").replace("'", "").rstrip(",:").isalpha() and first[1:] == first[1:].lower()
    )
    if style.case == "lower":
        text = text.lower()
    elif style.case == "upper-first":
        text = text[0].upper() + text[1:]
    elif style.case == "lower-first" and is_a_word:
        text = text[0].lower() + text[1:]
    elif style.case == "lower-first" and text[0].isupper() and style.is_checked:
        text = f"`{first}`{text[len(first) :]}"  # a name keeps its letters, and linters pass over code
    return clean.title(unclosed(text), width)


def unclosed(text: str) -> str:
    """A word between a closing keyword and its number makes it close nothing, and reads as well."""
    return _CLOSES.sub(lambda found: f"{found[1].rstrip()} issue ", text)


def _body(text: str, limit: int | None) -> str:
    """Paragraphs and the items of a list are filled anew. Indented lines stay as they are."""
    width = min(limit or BODY_WIDTH, BODY_WIDTH)
    text = unclosed(clean.legible(text)).expandtabs(4)
    paragraphs = []
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        lines = []
        for block in re.split(rf"\n(?={_ITEM.pattern}| {{4}})", paragraph):
            indent = " " * (len(block) - len(block.lstrip(" ")))
            item = _ITEM.match(block)
            # A line that starts with # would be a comment to git, so that sign stays with the word before.
            words = clean.title(block, 4000).replace(" #", "\0#")
            longest = max(map(len, words.split(" "))) + len(indent) + 4  # with room for an item's mark
            wrapper = textwrap.TextWrapper(
                width,
                initial_indent=indent[:20],
                subsequent_indent=indent[:20] + " " * (len(item[0]) if item else 0),
                break_long_words=limit is not None and 0 < limit < longest,
                break_on_hyphens=False,
            )
            lines += wrapper.wrap(words)
        paragraphs.append("\n".join(lines).replace("\0", " "))
    return _PATCH.sub(" ", _TRAILER.sub(r"\1", "\n\n".join(filter(None, paragraphs))))
