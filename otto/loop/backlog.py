"""The run's picture of the backlog: one snapshot, kept current by rereading and by Otto's own writes.

All that a rule may want to know is read here, so that no rule makes a request.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from otto.loop.meter import Meter
from otto.model.errors import Gone, Refused
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import Comment, IssueState, Pull, Ticket
from otto.ports import GitHub
from otto.rules import dependencies, lost_ledger, trust
from otto.rules.dependencies import IssueName
from otto.text.status import status_comment


class Backlog:
    def __init__(self, github: GitHub, people: trust.People, meter: Meter, base: str) -> None:
        self._github, self._meter, self._base = github, meter, base
        self.people = people
        self.states: dict[int, TicketState] = {}
        self.blockers: dict[IssueName, IssueState] = {}  # the issues that tickets may depend on
        # For each ticket and address, the downloaded file or why there is none.
        self.attachments: defaultdict[int, dict[str, Path | str]] = defaultdict(dict)
        self._linked: dict[int, TicketState | None] = {}  # issues that are only read for a prompt
        self._saved: dict[int, Ledger] = {}
        self._read_at: dict[int, float] = {}
        self._asked: set[IssueName] = set()

    def __getitem__(self, number: int) -> TicketState:
        if number not in self.states:
            raise Gone(f"Issue #{number} was deleted or moved.")
        return self.states[number]

    def put(self, state: TicketState) -> None:
        self.states[state.number] = state
        self.blockers["", state.number] = "open" if state.ticket.open else "closed"

    def load(self, tickets: Iterable[Ticket]) -> None:
        states = self._with_ledgers(list(tickets))
        recovered = self._with_lost_branches(states)
        states = [recovered.get(state.number, state) for state in states]
        live = [state for state in states if state.number in recovered or _may_have_live_pull(state)]
        pulls = self._github.pulls(state.ledger.plan.branch for state in live)
        for state in states:
            self.put(self._with_pull(state, pulls.get(state.ledger.plan.branch, [])))
            self._saved[state.number] = state.ledger
            self._meter.learn(*state.ledger.spend.day)
            self._learn_deciders(self[state.number])
        for number in recovered:
            self.update(number, lost_ledger.with_answered_feedback(self[number], self.people))
        self._learn_blockers([state.ticket for state in states if state.ticket.open])

    def reread(self, numbers: Iterable[int]) -> None:
        numbers = list(numbers)
        found = self._github.tickets(numbers)
        for number in set(numbers) - found.keys():
            self.states.pop(number, None)
        self.load(found.values())

    def refresh(self, number: int) -> TicketState:
        """Reread only the issue. While Otto works on a ticket, its own ledger is newer than the saved one."""
        old, ticket = self[number], self._github.tickets([number]).get(number)
        if ticket is None:
            del self.states[number]
        else:
            [read] = self._with_ledgers([ticket])
            self.put(replace(old, ticket=ticket, status_id=read.status_id))
            self._learn_deciders(self[number])
        return self[number]

    def refresh_pull(self, number: int) -> None:
        state = self[number]
        if branch := state.ledger.plan.branch:
            self.put(self._with_pull(state, self._github.pulls([branch])[branch]))
            self._learn_deciders(self[number])

    def seconds_since_read(self, number: int) -> float:
        return self._github.now() - self._read_at[number]

    def learn_writers(self, logins: Iterable[str]) -> None:
        writers = self._github.writers({self.people.me, *logins})
        self.people = replace(self.people, writers=self.people.writers | writers)

    def learn_commenters(self, comments: Sequence[Comment], *, thorough: bool = False) -> None:
        if comments:
            writers = self._github.writers_among(comments, thorough=thorough)
            self.people = replace(self.people, writers=self.people.writers | writers)

    def linked(self, numbers: Sequence[int]) -> dict[int, TicketState]:
        """Issues that a ticket names, in at most one request. They do not join the backlog."""
        if unknown := [n for n in numbers if n not in self.states and n not in self._linked]:
            read = self._with_ledgers(list(self._github.tickets(unknown).values()))
            self._linked |= dict.fromkeys(unknown) | {state.number: state for state in read}
        found = {n: state for n in numbers if (state := self.states.get(n) or self._linked.get(n))}
        comments: list[Comment] = []
        for state in found.values():
            self.learn_writers(trust.deciders(state))
            comments += (*state.ticket.comments, Comment(0, state.ticket.author, "", state.ticket.created))
        self.learn_commenters(comments)
        return found

    def update(self, number: int, ledger: Ledger) -> None:
        """Change the ledger here. It reaches GitHub with the next save."""
        self.put(replace(self[number], ledger=ledger))

    def save(self, number: int, ledger: Ledger) -> TicketState:
        state = self[number]
        ledger = replace(ledger, issue=number, spend=replace(ledger.spend, day=self._meter.day))
        self.put(replace(state, ledger=ledger, status_id=self._write_status(state, status_comment(ledger))))
        self._saved[number] = ledger
        return self[number]

    def save_updates(self, number: int) -> None:
        if self[number].ledger != self._saved[number]:
            self.save(number, self[number].ledger)

    def _write_status(self, state: TicketState, body: str) -> int:
        if state.status_id:
            with suppress(Gone, Refused):  # it was deleted, or is another account's: the newest counts
                self._github.edit_comment(state.status_id, body)
                return state.status_id
        return self._github.comment(state.number, body)

    def _with_ledgers(self, tickets: list[Ticket]) -> list[TicketState]:
        self._read_at |= {ticket.number: self._github.now() for ticket in tickets}
        self.learn_writers(())  # Otto itself
        for ticket in tickets:
            self.learn_commenters(trust.marked_comments(ticket), thorough=True)
        return [trust.state_of(ticket, self.people) for ticket in tickets]

    def _with_lost_branches(self, states: list[TicketState]) -> dict[int, TicketState]:
        """Those that have a pull request which their ledger does not know of, now with its branch."""
        unsure = [state for state in states if lost_ledger.may_have_unknown_pull(state)]
        listed = self._github.otto_pulls() if unsure else []
        recovered = {}
        for state in unsure:
            pulls = lost_ledger.candidates(state, listed)
            self.learn_writers(pull.author for pull in pulls if not pull.labelled)
            if ledger := lost_ledger.with_branch(state.ledger, pulls, self.people):
                recovered[state.number] = replace(state, ledger=ledger)
        return recovered

    def _with_pull(self, state: TicketState, pulls: list[Pull]) -> TicketState:
        """People may open others from Otto's branch, such as a backport, and give Otto's another base."""
        if known := state.ledger.delivery.pull:
            ours = [pull for pull in pulls if pull.number == known]
        else:
            ours = [
                pull
                for pull in pulls
                if pull.base == self._base or lost_ledger.ticket_named_in(pull.body) == state.number
            ]
        return replace(state, pull=ours[0] if ours else None)

    def _learn_deciders(self, state: TicketState) -> None:
        self.learn_writers(trust.deciders(state))
        self.learn_commenters(trust.weighty_comments(state), thorough=not trust.needs_no_command(state))

    def _learn_blockers(self, tickets: list[Ticket]) -> None:
        wanted = {name for ticket in tickets for name in dependencies.depends_on(ticket)}
        self.blockers |= self._github.issue_states(sorted(wanted - self.blockers.keys() - self._asked))
        self._asked |= wanted


def _may_have_live_pull(state: TicketState) -> bool:
    ledger = state.ledger
    if not ledger.plan.branch or ledger.stage == "done":
        return False
    return state.ticket.open or bool(ledger.delivery.pull) or ledger.stage == "working"
