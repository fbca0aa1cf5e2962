"""What Otto remembers of a ticket, hidden in its status comment (promise 2).

The ledger is written ahead: it names the stage, comments and issues that are to follow, and
`rules.repairs` derives the writes that are still missing. So a kill between two of them loses nothing.
"""

from dataclasses import dataclass, field
from typing import Literal

from otto.model.answers import GoalTask, Triage
from otto.model.record import Record
from otto.model.tickets import Label, Pull, Ticket

VERSION = 1
Stage = Literal["queued", "working", "review", "blocked", "releasing", "done"]
STAGE_LABELS: dict[Stage, Label] = {
    "working": Label.IN_PROGRESS,
    "review": Label.REVIEW_NEEDED,
    "blocked": Label.BLOCKED,
    "releasing": Label.IN_PROGRESS,
}


class Authorization(Record):
    """Who vouched for the ticket's text, and when."""

    by: str
    at: float


class DelegatedLabel(Record):
    """A label that Otto moves for a writer. The event names Otto, but carries only this word."""

    word: Authorization
    label: Literal[Label.AUTO, Label.BLOCKED]  # the first is added, the second removed
    via: str  # Otto's login at the time
    after: str  # the last vouching event before it


class Ask(Record):
    """What a writer's `/otto approve` would approve."""

    gate: Literal["plan", "change", "goal", "task", "deployment"]
    digest: str
    what: str


class PendingComment(Record):
    """A comment that is yet to be posted."""

    key: str
    text: str
    on_pull: bool = False
    thread: int | None = None


class PendingIssue(Record):
    """An issue that is yet to be filed."""

    key: str
    title: str
    body: str


class Filing(Record):
    purpose: Literal["split", "goal", "repair"]
    drafts: tuple[PendingIssue, ...]


class Goal(Record):
    tasks: dict[str, GoalTask]  # by the key of their issue
    start: str = ""  # the day of the first approval
    troubles: tuple[int, ...] = ()  # tasks that already brought a revised plan
    reason: str = ""  # for the last revision
    revisions: int = 0
    budgets: int = 0  # the ledger's, when this plan was made
    running: str = ""  # the digest of the approved plan that is in force


class Ledger(Record):
    v: int = VERSION
    stage: Stage = "queued"
    since: str = ""  # the last event that added the stage's label before this stage began
    why: str = ""  # one line on what it waits for
    digest: str = ""  # of the vouched text that `triage` is about
    triage: Triage | None = None
    branch: str = ""
    card: str = ""
    pull: int | None = None
    past_pulls: tuple[int, ...] = ()
    merged: str = ""  # the merge commit

    budgets: int = 0  # how often a writer gave it a fresh budget
    serial: int = 0  # moves when there is something new to do, so that older gated work is not taken for it
    step: int = 0  # the task that `attempts` is about
    attempts: int = 0
    retries: int = 0  # over all steps of this budget
    running: Literal["", "attempt", "gates"] = ""  # whose cost is not in `cost_usd` yet
    failure: str = ""  # of the last attempt that has ended
    cost_usd: float = 0
    estimated: bool = False
    last_usd: float = 0  # the last attempt that has ended
    budget_from: float = 0  # `cost_usd` when this budget began
    day: tuple[str, float] = ("", 0)  # the repository's spend on that day, which the lease may lack

    round: tuple[str, ...] = ()  # the feedback being worked on
    handled: tuple[str, ...] = ()
    follow_ups: int = 0  # unasked rounds in this budget

    needs_approval: bool = False  # a flagged task of a goal: unblocking it is not enough
    asking: Ask | None = None
    approved: dict[str, str] = {}  # digest: the writer, or nobody where full mode passed it
    heard: int = 0  # commands up to this comment are dealt with
    relay: DelegatedLabel | None = None
    notes: int = 0
    outbox: tuple[PendingComment, ...] = ()
    filing: Filing | None = None
    filed: dict[str, int] = {}
    goal: Goal | None = None

    @property
    def stamp(self) -> tuple[int, ...]:
        """Tells each attempt from all others."""
        return self.budgets, self.serial, self.step, self.attempts


@dataclass(frozen=True)
class TicketState:
    """A ticket with all that Otto knows about it."""

    ticket: Ticket
    ledger: Ledger = field(default_factory=Ledger)
    status_id: int | None = None  # the comment that holds the ledger
    pull: Pull | None = None  # from the branch that the ledger names

    @property
    def number(self) -> int:
        return self.ticket.number
