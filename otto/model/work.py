"""A commit with its evidence, and how far a ticket has come with it."""

from dataclasses import dataclass
from typing import Literal

from otto.model.answers import Disposition, FeedbackReply, Finding, Implementation, Section
from otto.model.evidence import Evidence
from otto.model.jobs import Reply
from otto.model.record import Record

VERSION = 3
MOST_PATHS = 200  # in `left_out`, and in `rewritten`
WorkStatus = Literal[
    "pending",  # waits for the gates
    "gated",  # passed them, and waits for the review
    "ship",
    "improve",  # could ship, and gets one more attempt to make it better
    "retry",
    "hold",  # needs a writer's approval
    "block",
]
Shortcoming = Literal["unproven", "major-findings"]  # each is worth one more attempt


class Round(Record):
    """One look by the reviewer, and what the author made of it."""

    findings: tuple[Finding, ...]
    dispositions: tuple[Disposition, ...] = ()


@dataclass(frozen=True)
class Bill:
    """The ticket's spend when its work was stored, which the ledger may not have heard of."""

    calls: int = 0
    usd: float = 0
    estimated: bool = False


@dataclass(frozen=True, kw_only=True)
class Work:
    """Stored under refs/otto/gated/, so that any Otto can carry on from it."""

    v: int = VERSION
    branch: str
    base_branch: str = ""  # empty: the policy's
    serial: int  # this and the next three as in the ledger at the time
    budgets: int
    digest: str
    task: int
    parents: tuple[str, ...]
    head: str = ""  # of the branch that it was built on
    status: WorkStatus = "pending"
    evidence: Evidence
    unfinished: bool = False  # the author was stopped, or crashed. `evidence` is of the attempt before.
    conflicts: tuple[str, ...] = ()  # the files in which unfinished work may still have markers
    reviewed: bool = False  # the last of `rounds` is about this change
    summary: str = ""  # the agent's words
    is_whole: bool = False  # `summary` covers the earlier tasks and rounds too
    commit_subject: str = ""
    commit_body: str = ""
    replies: tuple[FeedbackReply, ...] = ()  # to the feedback of this round
    questions: tuple[str, ...] = ()
    same_as: str = ""  # if the attempt before made this very change, a digest of how that failed
    fallback: "Work | None" = None  # could have shipped, and was retried only to make it better
    standing: tuple[str, ...] = ()  # keys of held problems that Otto had pushed before this work
    bill: Bill = Bill()

    # Handed on from attempt to attempt, task to task and round to round:
    title: str = ""  # the agent's, for the whole pull request
    earlier: str = ""  # its words on the tasks and rounds before this one
    sections: tuple[Section, ...] = ()  # for the repository's template
    earlier_sections: tuple[Section, ...] = ()  # as they stood before this task or round
    left_out: tuple[tuple[str, str], ...] = ()  # paths that the agent wrote and no commit has, each with why
    rewritten: tuple[str, ...] = ()  # paths that the repository's hooks changed before the gates
    last_pushed: str = ""  # Otto's own last commit on the branch
    rounds: tuple[Round, ...] = ()
    setbacks: tuple[str, ...] = ()  # why each retry was needed, for people
    retried_for: tuple[Shortcoming, ...] = ()
    waived: tuple[str, ...] = ()  # keys of held problems that a writer approved, or committed
    idle: tuple[str, ...] = ()  # tasks in which nothing changed

    @property
    def commit(self) -> str:
        return self.evidence.commit

    @property
    def base(self) -> str:
        return self.evidence.base

    @property
    def whole_summary(self) -> str:
        """The agent's words on the whole pull request."""
        return self.summary if self.is_whole else "\n\n".join(filter(None, (self.earlier, self.summary)))

    @property
    def news(self) -> str:
        """The agent's words on this commit alone."""
        return "\n\n".join(filter(None, (self.commit_subject, self.commit_body or self.summary)))

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.rounds[-1].findings if self.rounds else ()


@dataclass(frozen=True, kw_only=True)
class Progress:
    """All that EXECUTE, GATES and SHIP know besides the ledger. Each step returns a new one."""

    tip: str  # of the base branch, when it was last fetched
    base: str  # what the change is measured against
    start: str  # a commit with the files that the next attempt starts from
    parents: tuple[str, ...]  # of that attempt's commit, so that no failed attempt stays in history
    head: str = ""  # of Otto's branch, once that is on GitHub
    conflicts: tuple[str, ...] = ()  # the files in `start` that have markers
    work: Work | None = None  # the latest on this task
    past: Work | None = None  # that of the tasks and rounds before it, which is only history
    store_due: bool = False  # `work` has changed since Otto last tried to store it
    stored_at: str = ""  # the ref that fetches the commit of `work`, if there is one
    answer: Implementation | None = None  # in a follow-up, where the author changed no file
    outage: Reply | None = None  # that stopped the last attempt, and is to be waited out
    delivered: bool = False  # SHIP has nothing more to push


def work_ref(number: int) -> str:
    return f"refs/otto/work/{number}"


def gated_ref(number: int) -> str:
    return f"refs/otto/gated/{number}"
