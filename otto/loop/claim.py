"""One ticket in hand. How far its work has come is not here, but in a `Progress`."""

from dataclasses import dataclass, replace

from otto.loop.endings import Withdrawn
from otto.loop.run import Run
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import Ticket
from otto.ports import Copy, Workspace
from otto.rules import feedback as feedback_rules
from otto.rules import queue
from otto.rules.feedback import Feedback

STALE_AFTER = 10  # seconds after which the ticket is worth another request


class WorkingCopies:
    """The author's copy, and another for agents that only read. Each is made when it is first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._copies: dict[str, Copy] = {}

    def exists(self, name: str) -> bool:
        return name in self._copies

    def at(self, name: str, commit: str, branch: str) -> Copy:
        if name in self._copies:
            self._copies[name].checkout(commit)
        else:
            self._copies[name] = self._workspace.copy(name, commit, branch or "otto/triage")
        return self._copies[name]

    def remove(self) -> None:
        for copy in self._copies.values():
            copy.remove()


@dataclass(frozen=True)
class TicketClaim:
    run: Run
    number: int
    base_branch: str  # the policy's, unless a person gave the pull request another
    tip: str  # of that branch, when the ticket was claimed
    copies: WorkingCopies
    feedback: tuple[Feedback, ...] = ()  # for a follow-up

    @property
    def state(self) -> TicketState:
        return self.run.backlog[self.number]

    @property
    def ledger(self) -> Ledger:
        return self.state.ledger

    @property
    def ticket(self) -> Ticket:
        """With a title that is fit for a branch, a card or a commit."""
        return replace(self.state.ticket, title=self.run.secrets.redact(self.state.ticket.title))

    @property
    def workspace(self) -> Workspace:
        return self.run.tools.workspace

    @property
    def branch_ref(self) -> str:
        return f"refs/heads/{self.ledger.plan.branch}"

    def update(self, ledger: Ledger) -> None:
        """Change the ledger here. It reaches GitHub with the next save."""
        self.run.backlog.update(self.number, ledger)

    def save(self, ledger: Ledger) -> None:
        self.run.backlog.save(self.number, ledger)

    def copy(self, name: str, commit: str) -> Copy:
        return self.copies.at(name, commit, self.ledger.plan.branch)

    def confirm(self, *, if_stale: bool = False) -> None:
        """Reread the ticket, and stop if a person has stepped in (promise 9)."""
        backlog = self.run.backlog
        if if_stale and backlog.seconds_since_read(self.number) < STALE_AFTER:
            return
        backlog.refresh(self.number)
        if self.ledger.stage == "review":
            backlog.refresh_pull(self.number)
        if not self._is_still_wanted():
            raise Withdrawn

    def _is_still_wanted(self) -> bool:
        state, people = self.state, self.run.people
        if state.ledger.stage == "review":
            same_base = state.pull is not None and state.pull.base == self.base_branch
            return same_base and feedback_rules.still_wanted(state, people, self.feedback)
        return queue.still_wanted(state, people)
