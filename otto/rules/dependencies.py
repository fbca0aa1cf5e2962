"""The issues that a ticket's text says it depends on."""

import re
from collections.abc import Iterator, Mapping

from otto.model.tickets import IssueState, Ticket
from otto.rules import addresses, trust

IssueName = tuple[str, int]  # a repository, or "" for the ticket's own, and a number
Blockers = Mapping[IssueName, IssueState]  # without those that Otto cannot see

_KEYWORD = re.compile(r"[^\w\n]{0,10}(?:depends[ -]on|blocked[ -]by)(?![^\W_])[ \t:*_]{0,10}", re.IGNORECASE)
_ITEM = re.compile(r"[ \t]{0,8}(?:[-*+]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]+)?")
_LINK = re.compile(r"\[[^\[\]\n]{0,300}\]\((https?://[^\s()]{1,300})\)")
_BETWEEN = re.compile(r"(?:[ \t,;&<>*_]|and\b){0,10}")
_REST_OF_ADDRESS = re.compile(r"(?:[/?#][^\s,>]*)?")


def depends_on(ticket: Ticket) -> list[IssueName]:
    """On the line that says so, or in the list below it."""
    named: list[str] = []
    in_list = False
    for line in _LINK.sub(r"\1", trust.said(ticket.body)).splitlines():
        if keyword := _KEYWORD.match(line):
            rest = line[keyword.end() :]
            named += _leading(rest)
            in_list = not re.search(r"\w", rest)
        elif in_list and re.search(r"\w", line):
            item = _ITEM.match(line)
            found = list(_leading(line[item.end() :] if item else line))
            named += found
            in_list = bool(item or found)
    return sorted(set(addresses.issues_in(" ".join(named), ticket.repo)) - {("", ticket.number)})


def waits_for(ticket: Ticket, blockers: Blockers) -> list[str]:
    """A number that this repository lacks is a slip. An issue of another one may be there, and open."""
    found = list(ticket.blockers)
    for repo, number in depends_on(ticket):
        name, state = f"{repo}#{number}", blockers.get((repo, number))
        if name in (blocker.lower() for blocker in found):
            continue
        if state == "open":
            found.append(name)
        elif repo and not state:
            found.append(f"{name} (which Otto cannot see: take it out of the text once it is done)")
    if count := ticket.unseen_blockers:
        found.append(f"{count} linked {'issue' if count == 1 else 'issues'} that Otto cannot see")
    return found


def _leading(text: str) -> Iterator[str]:
    """The issues with which it starts. In "#3, unlike #4" only the first is a dependency."""
    position = 0
    while issue := addresses.ISSUE.match(text, _end(_BETWEEN, text, position)):
        yield issue[0]
        position = _end(_REST_OF_ADDRESS, text, issue.end()) if "://" in issue[0] else issue.end()


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
