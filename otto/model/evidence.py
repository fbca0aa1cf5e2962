"""What the gates saw. The receipt is written from this alone (promise 10)."""

from dataclasses import dataclass
from typing import Literal

from otto.model.record import Record

Proof = Literal["proven", "partly-proven", "unproven", "not-applicable"]


@dataclass(frozen=True)
class Change:
    """One path that differs between two commits. A rename is a deletion and an addition."""

    path: str
    status: Literal["added", "modified", "deleted"]
    mode: str  # git's mode on the new side: 100644, 100755, 120000 (link), 160000 (submodule)
    size: int  # bytes on the new side


class Check(Record):
    """One command that Otto ran."""

    name: str  # the gate's name, or what the run was for, such as "new tests on the old code"
    command: str
    commit: str
    code: int
    seconds: float
    passed: bool  # it ended as the gate needs: a run on the old code passes by failing
    flaky: bool = False  # it failed once and then passed
    short: bool = False  # made for the proof or against weakening, on a commit of Otto's own making
    narrowed: bool = False  # to some of the tests
    excused: int = 0  # tests that failed in it, and fail on the base
    output: str = ""  # the part that matters, without secrets; empty when the command succeeded


class Problem(Record):
    """Why a change may not ship as it is."""

    rule: str
    text: str  # what is wrong, for people. It names the file, test or command.
    # held: a writer may approve it. red: nobody can. forbidden: red, and never pushed anywhere.
    weight: Literal["held", "red", "forbidden"]
    output: str = ""
    remedy: str = ""  # what the agent is to do about it
    subject: str = ""  # the test or path
    digest: str = ""  # of the exact damage

    @property
    def key(self) -> str | None:
        """What an approval names. Without a digest, as in version 1, no later problem is the same one."""
        return f"{self.rule}:{self.subject}:{self.digest}" if self.digest else None


class ProvingTest(Record):
    id: str
    failure: str = ""  # its one line on the old code


class Location(Record):
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Evidence(Record):
    base: str
    commit: str
    checks: tuple[Check, ...] = ()
    problems: tuple[Problem, ...] = ()
    proof: Proof = "not-applicable"
    proof_reason: str = ""  # one sentence
    provable: bool = True  # False if it is unproven for a reason that no better test would remove
    proving: tuple[ProvingTest, ...] = ()
    unnoticed: tuple[Location, ...] = ()  # blocks that can be taken out with the change's tests still green
    already_failing: tuple[str, ...] = ()  # the tests that fail on the base too
    by_exit_code: bool = False  # no runner reported single tests
    red_base: Check | None = None  # a gate failed, and so did the base when it was asked again
    old_failure: str = ""  # what the change's tests printed on the old code
    notices: tuple[str, ...] = ()  # for the top of the PR: changed expectations, dependencies, checkers
    unchecked: tuple[str, ...] = ()  # what was not checked, and why
    repeat: tuple[str, ...] = ()  # shell lines that repeat it all in a checkout of `commit`
    score: tuple[int, int] = (0, 0)  # checks passed, checks run: rules and commands alike
    files: tuple[str, ...] = ()  # the changed paths, the card aside
