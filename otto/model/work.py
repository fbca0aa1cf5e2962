"""A gated commit with its evidence. Stored under refs/otto/gated/, so that any Otto can carry on from it."""

from typing import Literal

from otto.model.answers import Disposition, Finding
from otto.model.evidence import Evidence
from otto.model.record import Record

Verdict = Literal["pending", "ship", "retry", "hold", "block"]


class Round(Record):
    """One look by the reviewer, and what the author made of it."""

    findings: tuple[Finding, ...]
    dispositions: tuple[Disposition, ...] = ()


class Work(Record):
    v: Literal[1] = 1
    branch: str
    serial: int  # this and the next three as in the ledger at the time
    budgets: int
    digest: str
    step: int
    parents: tuple[str, ...]
    head: str = ""  # of the branch that it was built on
    verdict: Verdict
    evidence: Evidence
    summary: str = ""  # the agent's words
    earlier: str = ""  # its words on the steps and rounds before this one
    questions: tuple[str, ...] = ()
    rounds: tuple[Round, ...] = ()
    setbacks: tuple[str, ...] = ()  # why each retry was needed
    waived: tuple[str, ...] = ()  # held problems that a writer approved earlier, or committed
    idle: tuple[str, ...] = ()  # tasks in which nothing changed
    fallback: "Work | None" = None  # could have shipped, and was retried only to make it better
    stamp: tuple[int, ...] = ()  # the last attempt that `cost_usd` covers
    cost_usd: float = 0  # the ticket's, up to here

    @property
    def commit(self) -> str:
        return self.evidence.commit

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.rounds[-1].findings if self.rounds else ()


def work_ref(number: int) -> str:
    return f"refs/otto/work/{number}"


def gated_ref(number: int) -> str:
    return f"refs/otto/gated/{number}"
