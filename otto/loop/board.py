"""The run's picture of the backlog: one snapshot, kept current by rereading and by Otto's own writes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from otto.loop.meter import Meter
from otto.model.errors import Gone
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import Pull, Ticket
from otto.ports import GitHub
from otto.rules import queue, trust
from otto.text.status import status_comment


@dataclass(frozen=True)
class Writers:
    """The set of writers. GitHub is asked about a login when a rule first needs it."""

    github: GitHub

    def __contains__(self, login: object) -> bool:
        return self.github.is_writer(str(login))


class Board:
    def __init__(self, github: GitHub, people: trust.People, meter: Meter, base: str) -> None:
        self._github, self._people, self._meter, self._base = github, people, meter, base
        self.cases: dict[int, TicketState] = {}
        self.still_open: set[int] = set()  # of the issues that tickets depend on
        self._stored: dict[int, Ledger] = {}
        self._asked: set[int] = set()

    def __getitem__(self, number: int) -> TicketState:
        if number not in self.cases:
            raise Gone(f"Issue #{number} was deleted or moved.")
        return self.cases[number]

    def put(self, case: TicketState) -> None:
        self.cases[case.number] = case
        if not case.ticket.open:
            self.still_open.discard(case.number)

    def load(self, tickets: Iterable[Ticket]) -> None:
        cases = [trust.open_case(ticket, self._people) for ticket in tickets]
        pulls = self._github.pulls(case.ledger.branch for case in cases if _may_have_live_pull(case))
        for case in cases:
            self._put_with_pull(case, pulls.get(case.ledger.branch, []))
            self._stored[case.number] = case.ledger
            self._meter.learn(*case.ledger.day)
        wanted = {number for case in cases if case.ticket.open for number in queue.depends_on(case.ticket)}
        self.still_open |= {case.number for case in cases if case.ticket.open}
        self.still_open |= self._github.still_open(sorted(wanted - self.cases.keys() - self._asked))
        self._asked |= wanted

    def reread(self, numbers: Iterable[int]) -> None:
        numbers = list(numbers)
        found = self._github.tickets(numbers)
        for number in set(numbers) - found.keys():
            self.cases.pop(number, None)
        self.load(found.values())

    def refresh(self, number: int) -> TicketState:
        """Reread only the issue. In the middle of a job, Otto's own ledger is newer than the stored one."""
        old, ticket = self[number], self._github.tickets([number]).get(number)
        if ticket is None:
            del self.cases[number]
        else:
            self.put(replace(old, ticket=ticket, status_id=trust.open_case(ticket, self._people).status_id))
        return self[number]

    def refresh_pull(self, number: int) -> None:
        case = self[number]
        if branch := case.ledger.branch:
            self._put_with_pull(case, self._github.pulls([branch])[branch])

    def _put_with_pull(self, case: TicketState, pulls: list[Pull]) -> None:
        """People may open others from Otto's branch, such as a backport."""
        known = case.ledger.pull
        ours = (pull for pull in pulls if (pull.number == known if known else pull.base == self._base))
        self.put(replace(case, pull=next(ours, None)))

    def jot(self, number: int, **changes: Any) -> None:
        """Change the ledger here. It reaches GitHub with the next save."""
        case = self[number]
        self.put(replace(case, ledger=case.ledger.but(**changes)))

    def unsaved(self, number: int) -> bool:
        return self[number].ledger != self._stored[number]

    def save(self, number: int, ledger: Ledger | None = None) -> TicketState:
        case = self[number]
        ledger = (ledger or case.ledger).but(day=self._meter.day)
        status_id, body = case.status_id, status_comment(ledger)
        if status_id:
            try:
                self._github.edit_comment(status_id, body)
            except Gone:
                status_id = None
        self.put(replace(case, ledger=ledger, status_id=status_id or self._github.comment(number, body)))
        self._stored[number] = ledger
        return self[number]


def _may_have_live_pull(case: TicketState) -> bool:
    ledger = case.ledger
    given_up = not case.ticket.open and not ledger.pull and ledger.stage != "working"
    return bool(ledger.branch) and ledger.stage != "done" and not given_up
