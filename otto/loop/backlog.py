"""The run's picture of the backlog: one snapshot, kept current by rereading and by Otto's own writes.

All that a rule may want to know is read here, so that no rule makes a request.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from otto.loop.meter import Meter
from otto.model.errors import Gone, Refused
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import Comment, Pull, Ticket
from otto.ports import GitHub
from otto.rules import lost_ledger, markers, queue, trust
from otto.text.status import status_comment


class Backlog:
    def __init__(self, github: GitHub, people: trust.People, meter: Meter, base: str) -> None:
        self._github, self._meter, self._base = github, meter, base
        self.people = people
        self.states: dict[int, TicketState] = {}
        self.still_open: set[int] = set()  # of the issues that tickets depend on
        self._saved: dict[int, Ledger] = {}
        self._read_at: dict[int, float] = {}
        self._asked: set[int] = set()

    def __getitem__(self, number: int) -> TicketState:
        if number not in self.states:
            raise Gone(f"Issue #{number} was deleted or moved.")
        return self.states[number]

    def put(self, state: TicketState) -> None:
        self.states[state.number] = state
        if not state.ticket.open:
            self.still_open.discard(state.number)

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
        self.learn_writers(login for state in states for login in trust.deciders(self[state.number]))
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
            self.learn_writers(trust.deciders(self[number]))
        return self[number]

    def refresh_pull(self, number: int) -> None:
        state = self[number]
        if branch := state.ledger.plan.branch:
            self.put(self._with_pull(state, self._github.pulls([branch])[branch]))
            self.learn_writers(trust.deciders(self[number]))

    def seconds_since_read(self, number: int) -> float:
        return self._github.now() - self._read_at[number]

    def learn_writers(self, logins: Iterable[str]) -> None:
        writers = self._github.writers({self.people.me, *logins})
        self.people = replace(self.people, writers=self.people.writers | writers)

    def writers_comments(self, number: int) -> list[Comment]:
        comments = [c for c in self[number].ticket.comments if not markers.is_marked(c.body)]
        writers = self._github.listed_writers({comment.author for comment in comments})
        return [comment for comment in comments if comment.author in writers]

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
        self.learn_writers(login for ticket in tickets for login in trust.marker_authors(ticket))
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

    def _learn_blockers(self, tickets: list[Ticket]) -> None:
        wanted = {number for ticket in tickets for number in queue.depends_on(ticket)}
        self.still_open |= {ticket.number for ticket in tickets}
        self.still_open |= self._github.still_open(sorted(wanted - self.states.keys() - self._asked))
        self._asked |= wanted


def _may_have_live_pull(state: TicketState) -> bool:
    ledger = state.ledger
    if not ledger.plan.branch or ledger.stage == "done":
        return False
    return state.ticket.open or bool(ledger.delivery.pull) or ledger.stage == "working"
