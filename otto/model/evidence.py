"""What the gates saw. The receipt is written from this alone (promise 10)."""

from dataclasses import dataclass
from typing import Literal

from otto.model.record import Record

Proof = Literal["proven", "unproven", "not-applicable"]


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
    output: str = ""  # the part that matters, without secrets; empty when the command succeeded


class Problem(Record):
    """Why a change may not ship as it is."""

    rule: str
    text: str  # names the file or command, and what to do about it
    # held: a writer may approve it. red: nobody can. forbidden: red, and never pushed anywhere.
    weight: Literal["held", "red", "forbidden"]
    output: str = ""


class Evidence(Record):
    base: str
    commit: str
    checks: tuple[Check, ...] = ()
    problems: tuple[Problem, ...] = ()
    proof: Proof = "not-applicable"
    proof_reason: str = ""  # one sentence
    old_failure: str = ""  # what the change's tests printed on the old code
    notices: tuple[str, ...] = ()  # for the top of the PR: changed expectations, dependencies, checkers
    unchecked: tuple[str, ...] = ()  # what was not checked, and why
    repeat: tuple[str, ...] = ()  # shell lines that repeat it all in a checkout of `commit`
    score: tuple[int, int] = (0, 0)  # checks passed, checks run: rules and commands alike
    files: tuple[str, ...] = ()  # the changed paths, the card aside
