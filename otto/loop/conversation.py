"""What an agent is told of a ticket: the conversation, the issues that it names, and its attachments."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from otto.loop import reconcile
from otto.loop.claim import TicketClaim
from otto.model.ledger import LeftOut, TicketState
from otto.model.tickets import ATTACHMENTS, Download
from otto.rules import conversation as rules
from otto.rules import markers
from otto.rules.conversation import Passage
from otto.rules.feedback import Feedback
from otto.text import conversation as text
from otto.text.conversation import Quote

MOST_ISSUES, MOST_FILES, MOST_BYTES = 5, 10, 25_000_000
_MOST_NAMED = 10  # of the issues, and of the files, that are left out


@dataclass(frozen=True)
class QuotedIssue:
    number: int
    is_open: bool
    body: Quote  # with the title above it
    comments: list[Quote]


@dataclass(frozen=True)
class QuotedFeedback:
    id: str
    item: Feedback
    hunk: str
    comments: list[Quote]


@dataclass(frozen=True)
class Reading:
    ticket: QuotedIssue
    feedback: list[QuotedFeedback]
    issues: list[QuotedIssue]
    files: dict[str, Path]  # by address
    left_out: LeftOut


def read(claim: TicketClaim) -> Reading:
    """Each command that is read gets its reaction, if it has none yet."""
    run, backlog = claim.run, claim.run.backlog
    reconcile.acknowledge(run, claim.number)
    backlog.learn_commenters(
        claim.state.ticket.comments + (claim.state.pull.comments if claim.state.pull else ())
    )
    passages = rules.of_ticket(claim.state, run.people, run.policy.review_bots)
    feedback = _feedback(claim, passages)
    earlier = [p for p in passages if not any(item.covers(p.comment.id, p.thread) for item in claim.feedback)]
    ticket = _quoted(claim.state, earlier, text.BODY, text.COMMENTS)
    # What is being asked for now comes first, then the issue's own text, then the newest comments.
    quotes = [*(said for each in feedback for said in each.comments), ticket.body, *reversed(ticket.comments)]

    linked, no_issues = _linked(claim, quotes)
    issues = []
    for state in linked:
        theirs = rules.of_ticket(state, run.people)
        passages += theirs
        issues.append(_quoted(state, theirs, text.LINKED_BODY, text.LINKED_COMMENTS))
        quotes += [issues[-1].body, *issues[-1].comments]
    files, no_files = _attachments(claim, quotes)

    counts = Counter(passage.standing for passage in passages)
    bodies = 1 + len(issues)  # the other quotes are comments
    no_room = sum(passage.is_read for passage in passages) - (len(quotes) - bodies)
    left_out = LeftOut(
        others=counts["others"],
        late=counts["late"],
        hidden=counts["hidden"],
        surplus=no_room + sum(map(rules.unread, (claim.state, *linked))),
        shortened=sum(each.is_shortened and not each.is_ottos for each in quotes),
        issues=dict(list(no_issues.items())[:_MOST_NAMED]),
        files={address[:200]: why for address, why in list(no_files.items())[:_MOST_NAMED]},
        more=sum(max(0, len(each) - _MOST_NAMED) for each in (no_issues, no_files)),
    )
    return Reading(ticket, feedback, issues, files, left_out)


def folder(claim: TicketClaim) -> Path:
    """Of the ticket's attachments. It exists once there is one."""
    return claim.run.tools.scratch / f"issue-{claim.number}" / ATTACHMENTS


def _quoted(state: TicketState, passages: Sequence[Passage], body: int, comments: int) -> QuotedIssue:
    ticket = state.ticket
    title, said = text.quote(ticket.title, "", 1100), text.quote(ticket.body, ticket.node, body)
    said = replace(said, text=f"{title.text}\n\n{said.text}")
    return QuotedIssue(ticket.number, ticket.open, said, text.fit(passages, comments))


def _feedback(claim: TicketClaim, passages: Sequence[Passage]) -> list[QuotedFeedback]:
    keys = list(dict.fromkeys([*claim.ledger.follow_ups.round, *(item.key for item in claim.feedback)]))
    found = []
    for item in claim.feedback:
        own = [passage for passage in passages if item.covers(passage.comment.id, passage.thread)]
        quotes = text.fit(own, text.FEEDBACK // len(claim.feedback))
        found.append(
            QuotedFeedback(f"R{keys.index(item.key) + 1}", item, text.end_of_hunk(item.hunk), quotes)
        )
    return found


def _linked(claim: TicketClaim, quotes: Sequence[Quote]) -> tuple[list[TicketState], dict[int, str]]:
    """The issues that may be read, and the reason for each of the others."""
    own = (claim.number, claim.ledger.delivery.pull)
    named = [n for n in text.issues_named(quotes, claim.state.ticket.repo) if n not in own]
    states = claim.run.backlog.linked(named[: 2 * MOST_ISSUES])
    found: list[TicketState] = []
    reasons = {}
    for index, number in enumerate(named):
        if len(found) == MOST_ISSUES or index >= 2 * MOST_ISSUES:
            reasons[number] = "the ticket names too many issues"
        elif number not in states:
            reasons[number] = "it is a pull request, or does not exist"
        elif not rules.may_be_quoted(states[number], claim.run.people):
            reasons[number] = "no writer wrote it or vouched for it as it stands"
        else:
            found.append(states[number])
    return found, reasons


def _attachments(claim: TicketClaim, quotes: Sequence[Quote]) -> tuple[dict[str, Path], dict[str, str]]:
    """Each is downloaded once for a ticket in a run."""
    run, known = claim.run, claim.run.backlog.attachments[claim.number]
    attached, elsewhere = text.files_named(quotes, run.repository.url)
    wanted = list(attached)[:MOST_FILES]
    missing = {address: attached[address] for address in wanted if address not in known}
    for address, download in run.github.download(missing, MOST_BYTES):
        known[address] = download.problem or _store(claim, address, download)
    results = {address: known[address] for address in wanted}
    reasons = {address: result for address, result in results.items() if isinstance(result, str)}
    reasons |= dict.fromkeys(list(attached)[MOST_FILES:], f"Otto takes {MOST_FILES} files")
    reasons |= dict.fromkeys(elsewhere, "it is not attached on GitHub")
    return {address: result for address, result in results.items() if isinstance(result, Path)}, reasons


def _store(claim: TicketClaim, address: str, download: Download) -> Path:
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", download.name)[-60:]
    path, data = folder(claim) / f"{markers.digest(address)[:8]}-{name}", download.data
    with suppress(UnicodeDecodeError):  # a log is searched for secrets, as the prompt is
        data = claim.run.secrets.redact(data.decode()).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
