"""One ticket in hand: its commits, its working copies, and the work so far."""

from dataclasses import dataclass, field, replace
from typing import Any

from otto.loop.endings import Withdrawn
from otto.loop.run import Run
from otto.model.errors import Refused
from otto.model.jobs import Place
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import STATES, Label, Ticket
from otto.model.work import Work, gated_ref, work_ref
from otto.ports import Copy
from otto.rules import feedback as feedback_rules
from otto.rules import trust
from otto.rules.feedback import Feedback
from otto.rules.paths import Layout

STALE_AFTER = 10  # seconds after which the ticket is worth another request


@dataclass
class Job:
    run: Run
    number: int
    tip: str  # of the base branch
    feedback: list[Feedback] = field(default_factory=list)  # for a follow-up
    base: str = ""  # what the change is measured against
    start: str = ""  # the files that the next attempt starts from
    parents: tuple[str, ...] = ()  # of its commit, so that no failed attempt stays in history
    head: str = ""  # of Otto's branch, once that is on GitHub
    conflicts: tuple[str, ...] = ()
    work: Work | None = None  # the latest on this step, by this run or an earlier one
    past: Work | None = None  # that of the steps and rounds before it, which is only history
    kept: Work | None = None  # the last that is on GitHub
    failed_gates: bool = False
    spiral: bool = False
    summary: str = ""  # the author's last words
    copies: dict[str, Copy] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.base, self._read_at = self.tip, self.run.clock.time()
        self.start_from(self.tip)

    @property
    def case(self) -> TicketState:
        return self.run.board[self.number]

    @property
    def ledger(self) -> Ledger:
        return self.case.ledger

    @property
    def ticket(self) -> Ticket:
        """With a title that is fit for a branch, a card or a commit."""
        return replace(self.case.ticket, title=self.run.secrets.redact(self.case.ticket.title))

    @property
    def steps(self) -> tuple[str, ...]:
        return self.ledger.triage.steps if self.ledger.triage and not self.ledger.pull else ("",)

    def jot(self, **changes: Any) -> None:
        self.run.board.jot(self.number, **changes)

    def confirm(self, *, if_stale: bool = False) -> None:
        """Reread the ticket, and stop if a person has stepped in (promise 9)."""
        board, people, now = self.run.board, self.run.people, self.run.clock.time()
        if if_stale and now - self._read_at < STALE_AFTER:
            return
        self._read_at, case = now, board.refresh(self.number)
        if case.ledger.stage == "review":
            board.refresh_pull(self.number)
            wanted = feedback_rules.still_wanted(self.case, people, self.feedback)
        else:
            own = {Label.IN_PROGRESS} if case.ledger.stage == "working" else set()
            wanted = case.ticket.labels & {Label.AUTO, *STATES} == {Label.AUTO} | own
            wanted = wanted and not trust.edited_since_vouched(case, people)
        if not wanted or not case.ticket.open:
            raise Withdrawn

    def copy(self, name: str, commit: str) -> Copy:
        if name in self.copies:
            self.copies[name].checkout(commit)
        else:
            self.copies[name] = self.run.tools.workspace.copy(
                name, commit, self.ledger.branch or "otto/triage"
            )
        return self.copies[name]

    def view(self, commit: str) -> Place:
        """A copy for agents that only read. The author never touches it."""
        return self.copy("reader", commit).place

    def close(self) -> None:
        for copy in self.copies.values():
            copy.remove()

    def start_from(self, commit: str, parents: tuple[str, ...] = ()) -> None:
        self.start, self.parents = commit, parents or (commit,)

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.run.tools.workspace.contains(commit, ancestor)

    def base_of(self, commit: str) -> str:
        return self.run.tools.workspace.merge_base(commit, self.tip) or self.tip

    def is_pushed(self, work: Work) -> bool:
        return bool(self.head) and self.contains(self.head, work.commit)

    def build_on(self, commit: str) -> None:
        """Merge a newer commit in. Conflict markers are left for the agent."""
        if self.contains(self.start, commit):
            return
        workspace = self.run.tools.workspace
        tree, conflicts = workspace.merge(self.start, commit)
        self.conflicts += conflicts
        self.parents = (*(parent for parent in self.parents if not self.contains(commit, parent)), commit)
        self.start = workspace.commit(tree, self.parents, "Work so far")

    def push(self, work: Work, ref: str) -> None:
        """The evidence travels with the commit, so that no pushed work is paid for twice (promise 3)."""
        workspace = self.run.tools.workspace
        work = work.but(cost_usd=self.ledger.cost_usd, stamp=self.ledger.stamp)
        commits = dict.fromkeys(each.commit for each in (work, work.fallback) if each)
        record = workspace.commit(work.commit, list(commits), work.model_dump_json())
        self.run.tools.lease.push({ref: work.commit, gated_ref(self.number): record})
        self.work = self.kept = work

    def keep(self) -> bool:
        """Put the work so far on GitHub, unless it holds what must never be pushed."""
        work = self.work
        if work is None or work is self.kept:
            return work is not None
        problems = self.run.tools.gates.screen(
            work.evidence.base, work.commit, ignore=self.ignored(work.commit)
        )
        if any(problem.weight == "forbidden" or problem.rule == "empty" for problem in problems):
            return False
        try:
            self.push(work, work_ref(self.number))
        except Refused as refusal:
            self.run.journal.emit("note", text=f"The work could not be stored. {refusal}")
            return False
        return True

    def ignored(self, commit: str) -> list[str]:
        """No change of the agent's: the card, and protected files that people changed on the branch."""
        paths = [self.ledger.card] if self.ledger.card else []
        if self.head:
            changes, layout = self.run.tools.workspace.changes, Layout(self.run.policy)
            own = {change.path for change in changes(self.head, commit)}
            paths += [
                c.path for c in changes(self.base, commit) if layout.protects(c.path) and c.path not in own
            ]
        return paths
