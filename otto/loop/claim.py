"""One ticket in hand. How far its work has come is not here, but in a `Progress`."""

from dataclasses import dataclass, field, replace

from otto.loop.endings import Withdrawn
from otto.loop.run import Run
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import Ticket
from otto.ports import Copy, Workspace
from otto.rules import feedback as feedback_rules
from otto.rules import queue
from otto.rules.feedback import Feedback

STALE_AFTER = 10  # seconds after which the ticket is worth another request


@dataclass(frozen=True)
class TicketClaim:
    run: Run
    number: int
    base_branch: str  # the policy's, unless a person gave the pull request another
    tip: str  # of that branch, when the ticket was claimed
    feedback: tuple[Feedback, ...] = ()  # for a follow-up
    had_the_copy: set[str] = field(default_factory=set)  # the names that `copy` was asked for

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
        """The one working copy, set up and at `commit`. The next call, or the gates, undo all done in it."""
        self.had_the_copy.add(name)
        base = self.workspace.merge_base(commit, self.tip) or self.tip
        return self.run.tools.gates.copy_for_agent(commit, base, self.ledger.plan.branch or "otto/triage")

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
