"""The repository's template for pull requests, filled in. A box is ticked only for what Otto saw."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from otto.model.evidence import Evidence
from otto.model.work import Work
from otto.text import clean
from otto.text.commit import unclosed

FOLDERS = (".github", "", "docs")  # in the order in which GitHub looks
NAME = re.compile(r"pull_request_template(\.md|\.txt)?", re.I)
LIMIT = 10_000  # characters
SEEN = " (seen by Otto)"
BOX = re.compile(r"(?m)^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)+)\[[ xX]\](?=[ \t])")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_BOLD = re.compile(r"(\*\*?|__)[^*_\n]{2,100}\1:?")
_DECLARATION = re.compile(r"\bby (submitting|opening|contributing)|\bI (confirm|agree|certify)", re.I)
_SUMMARY = re.compile(
    r"((pr|pull request|change|proposed) )?(summary|description|overview|changes)( of (the )?changes?)?"
    r"|what (does|do) (this|these) .*|describe (your|the) changes?"
)
_ISSUE = re.compile(
    r"((related|linked|relevant|associated) )?(issue|ticket)s?( s| numbers?| reference| links?)?"
)
_TESTING = re.compile(r"\b(test(s|ed|ing)?|checks)\b")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


# A box is ticked only if it has no word but the fillers and those of one thing that Otto can see.
_FILLERS = _words(
    "i ve have has been a an all the this my your for to and or with of is are in s pr "
    "new existing unit code change changes if as applicable necessary needed relevant"
)
_TESTS = _words("test tests suite")
_PASSED = _words("pass passes passed passing ran run tested locally without errors succeeds")
_ADDED = _words("add added adds adding included includes written exist covered cover covering updated")
_PROVING = _words("that prove fix effective feature works by")
_CHANGELOG = {"changelog", "changeset", "news"}
_IN_CHANGELOG = re.compile(
    r"(^|/)(\.changeset/|(change(log|s)?|news(fragments)?|history)(\.\w+$|(\.d)?/|$))", re.I
)


@dataclass
class Part:
    heading: str = ""  # as the template writes it; empty for what comes before the first
    kept: list[str] = field(default_factory=list)  # checklists and declarations
    asks: bool = False  # it has instructions or a placeholder


def name_of(heading: str) -> str:
    """By which the agent's heading finds the template's."""
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def parts(template: str) -> list[Part]:
    from markdown_it import MarkdownIt

    text = _COMMENT.sub("", clean.legible(template)[:LIMIT])
    lines, found = text.split("\n"), [Part()]
    for token in MarkdownIt().parse(text):
        if token.level or not token.map:
            continue
        source = "\n".join(lines[slice(*token.map)]).strip("\n")
        if token.type == "heading_open" or _BOLD.fullmatch(source.strip()):
            found.append(Part(source.strip()))
        elif (token.type.endswith("list_open") and BOX.search(source)) or (
            token.type == "paragraph_open" and _DECLARATION.search(source)
        ):
            found[-1].kept.append(source)
        else:
            found[-1].asks = True
    greeting = re.compile(r"thanks?\b|$")
    return [part for part in found if part.kept or not greeting.match(name_of(part.heading))]


def summary_part(found: Sequence[Part]) -> Part | None:
    return next((part for part in found if _SUMMARY.fullmatch(name_of(part.heading))), None)


def for_the_agent(template: str) -> list[str]:
    """The headings that Otto cannot answer itself."""
    found = parts(template)
    others = (part for part in found if part.heading and part is not summary_part(found))
    headings = (part.heading.split("\n")[0].strip("#*_: ") for part in others)
    return [heading for heading in headings if not _ISSUE.fullmatch(name_of(heading))]


def filled(
    found: Sequence[Part], work: Work, number: int, summary: str, files: Collection[str], limit: int
) -> str:
    """`summary` is ready to be set. `limit` is for each of the agent's other texts."""
    said = {name_of(section.heading): section.text for section in work.sections}
    blocks = []
    for part, following in zip(found, [*found[1:], Part()], strict=False):
        name = name_of(part.heading)
        answers = [summary] if part is summary_part(found) and summary else []
        if _ISSUE.fullmatch(name):
            answers.append(f"Closes #{number}")
        if said.get(name) and said[name] != work.summary:
            answers.append(quoted(said[name], limit))
        if _TESTING.search(name) and not part.kept and (ran := _passed(work.evidence)):
            commands = ", ".join(clean.code(clean.cut(each, 200)) for each in ran[:8])
            answers.append(f"Otto ran {commands}: see the receipt.")
        only_groups = not part.asks and 0 < _level(part) < _level(following)
        if not answers and not part.kept and not only_groups:
            answers.append("Not filled in.")
        kept = (_with_boxes(unclosed(block), work.evidence, files) for block in part.kept)
        blocks += [unclosed(part.heading), *answers, *kept]
    return "\n\n".join(filter(None, blocks))


def quoted(text: str, limit: int) -> str:
    """The agent's words, marked as such."""
    text = clean.prose(without_boxes(text), limit)
    return "In the agent's words:\n\n" + "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def without_boxes(text: str) -> str:
    text = clean.legible(text)
    while BOX.search(text):
        text = BOX.sub(lambda box: box[1].rstrip(), text)
    return text


def unticked(text: str) -> str:
    return BOX.sub(r"\1[ ]", text)


def with_peoples_ticks(old: str, new: str) -> str:
    ticked = {
        unticked(line) for line in old.split("\n") if line != unticked(line) and not line.endswith(SEEN)
    }
    return "\n".join(BOX.sub(r"\1[x]", line) if line in ticked else line for line in new.split("\n"))


def _level(part: Part) -> int:
    return len(part.heading) - len(part.heading.lstrip("#"))


def _with_boxes(block: str, evidence: Evidence, files: Collection[str]) -> str:
    lines = unticked(block).split("\n")
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_whole = not following.strip() or BOX.match(following)  # else the next line may ask for more
        if (box := BOX.match(line)) and is_whole and _was_seen(line[box.end() :], evidence, files):
            lines[index] = f"{box[1]}[x]{line[box.end() :].rstrip()}{SEEN}"
    return "\n".join(lines)


def _was_seen(claim: str, evidence: Evidence, files: Collection[str]) -> bool:
    claim = re.sub(r"\]\([^)]*\)", "]", claim)
    commands = re.findall(r"`([^`]+)`", claim)
    words = _words(re.sub(r"`[^`]+`", " ", claim)) - _FILLERS
    is_green = bool(_passed(evidence)) and not evidence.already_failing
    if commands:
        return is_green and words <= _TESTS | _PASSED and all(_has_run(each, evidence) for each in commands)
    if words & _TESTS and words & _PASSED and words <= _TESTS | _PASSED:
        return is_green
    if words & _TESTS and words & _ADDED and words <= _TESTS | _ADDED | _PROVING:
        return evidence.proof == "proven"
    if words & _CHANGELOG and words <= _CHANGELOG | _ADDED | {"entry", "fragment", "file", "md"}:
        is_changeset = "changeset" in words
        return any(
            path.startswith(".changeset/") if is_changeset else _IN_CHANGELOG.search(path) for path in files
        )
    return False


def _has_run(command: str, evidence: Evidence) -> bool:
    """It may have had a launcher before it, and options that only quieten it."""
    pattern = rf"(^|[\s/]){re.escape(command.strip())}(\s+(-q|--quiet|-v|--silent))*$"
    return any(re.search(pattern, each) for each in _passed(evidence))


def _passed(evidence: Evidence) -> list[str]:
    """The commands that ran whole on the change, and exited 0."""
    on_the_change = (check for check in evidence.checks if check.commit == evidence.commit)
    whole = (check for check in on_the_change if not (check.short or check.narrowed))
    return list(dict.fromkeys(check.command for check in whole if check.passed and not check.code))
