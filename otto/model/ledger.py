"""What Otto remembers of a ticket, hidden in its status comment (promise 2).

The ledger is written ahead: it names the stage, comments and issues that are to follow, and
`rules.repairs` derives the writes that are still missing. So a kill between two of them loses nothing.
Its parts are frozen dataclasses, so that mypy checks each `replace`.
"""

from dataclasses import dataclass, field
from typing import Literal

from otto.model.answers import GoalTask, Triage
from otto.model.jobs import Role
from otto.model.record import Record
from otto.model.tickets import Label, Pull, Ticket

VERSION = 3
Stage = Literal["queued", "working", "review", "blocked", "releasing", "done"]
Activity = Role | Literal["gates"]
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

    gate: Literal["plan", "change", "goal", "task", "deployment", "split"]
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
    after: tuple[str, ...] | None = None  # in a split: the keys of the parts it needs. None: the one before.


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


@dataclass(frozen=True)
class TicketPlan:
    """What TRIAGE and PLAN decided."""

    digest: str = ""  # of the vouched text that `triage` is about
    triage: Triage | None = None
    awaits_review: bool = False  # a large plan that no reviewer has seen yet
    branch: str = ""
    former_branch: str = ""  # a name that had to be given up. Stored work may still bear it.
    card: str = ""
    parts: tuple[int, ...] = ()  # the issues that it was split into
    waits_for: tuple[int, ...] = ()  # the pull requests with which its finished work conflicts


@dataclass(frozen=True)
class Delivery:
    pull: int | None = None
    past_pulls: tuple[int, ...] = ()
    built_on: str = ""  # the base's commit under Otto's last push. A kill or a lost ledger leaves it empty.
    merged: str = ""  # the merge commit
    undeployed: bool = False  # the run that saw the merge may not deploy, and left it for one that may


@dataclass(frozen=True)
class Attempts:
    budgets: int = 0  # how often a writer gave the ticket a fresh budget
    serial: int = 0  # moves when there is something new to do, so that older work is not taken for it
    task: int = 0  # the index of the task that `used` is about
    used: int = 0  # those that ran to their end
    retries: int = 0  # over all tasks of this budget
    failure: str = ""  # why the last one left no work


@dataclass(frozen=True)
class Spend:
    usd: float = 0
    estimated: bool = False
    budget_from: float = 0  # `usd` when this budget began
    calls: int = 0  # the paid calls that `usd` covers
    last_usd: dict[Role, float] = field(default_factory=dict)  # the last call that ended, in each role
    running: Activity | None = None  # entered before it starts, so that a kill cannot hide it
    counted: float | None = None  # what the running call had cost when this was written, if that is known
    cut_offs: int = 0  # kills in a row, with no call ending between them
    day: tuple[str, float] = ("", 0)  # the repository's spend on that day, which the lease may lack


@dataclass(frozen=True)
class FollowUps:
    round: tuple[str, ...] = ()  # the keys of the feedback that is being worked on
    handled: tuple[str, ...] = ()
    unasked: int = 0  # rounds in this budget that nobody asked for


@dataclass(frozen=True)
class Approvals:
    required: bool = False  # a flagged task of a goal: unblocking it is not enough
    asking: Ask | None = None
    given: dict[str, str] = field(default_factory=dict)  # by digest: the writer, or "" for full mode
    heard: int = 0  # commands up to this comment are dealt with
    relay: DelegatedLabel | None = None


@dataclass(frozen=True)
class Outbox:
    numbered: int = 0  # how many comments were given a key so far
    comments: tuple[PendingComment, ...] = ()
    filing: Filing | None = None
    filed: dict[str, int] = field(default_factory=dict)  # issues' numbers, by their key


@dataclass(frozen=True)
class LeftOut:
    """What the last prompt lacked (promise 7). The numbers count comments."""

    others: int = 0  # by people for whom no writer vouched
    late: int = 0  # written or edited after the writer's word that would have covered them
    hidden: int = 0
    surplus: int = 0  # for which there was no room
    shortened: int = 0  # texts that lost their middle
    issues: dict[int, str] = field(default_factory=dict)  # each with the reason
    files: dict[str, str] = field(default_factory=dict)  # by address, each with the reason
    more: int = 0  # issues and files beyond those that are named


@dataclass(frozen=True)
class Ledger:
    v: int = VERSION
    issue: int = 0  # its number, so that a copy on another issue is not believed
    stage: Stage = "queued"
    since: str = ""  # the last event that added the stage's label before this stage began
    why: str = ""  # one line on what it waits for
    questions: tuple[str, ...] = ()  # the author's, while they block it
    by_hand: bool = False  # a person blocked it, so no comment of Otto's says why
    plan: TicketPlan = TicketPlan()
    delivery: Delivery = Delivery()
    attempts: Attempts = Attempts()
    spend: Spend = field(default_factory=Spend)
    follow_ups: FollowUps = FollowUps()
    approvals: Approvals = field(default_factory=Approvals)
    outbox: Outbox = field(default_factory=Outbox)
    left_out: LeftOut = field(default_factory=LeftOut)
    goal: Goal | None = None

    @property
    def tasks(self) -> tuple[str, ...]:
        """What is gated and committed separately. Work that goes in one piece is one task with no name."""
        if self.plan.triage and not self.delivery.pull:
            return self.plan.triage.steps
        return ("",)

    @property
    def task(self) -> str:
        return self.tasks[min(self.attempts.task, len(self.tasks) - 1)]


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
