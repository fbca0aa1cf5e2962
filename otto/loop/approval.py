"""The one approval mechanism: a writer approves a digest of exactly what Otto showed."""

from otto.loop.endings import Blocked
from otto.loop.run import Run
from otto.model.ledger import Ask
from otto.rules import stages


def require(run: Run, number: int, ask: Ask, why: str, detail: str = "") -> None:
    """Go on only if a writer approved this very digest."""
    if not run.backlog[number].ledger.approvals.given.get(ask.digest):
        raise Blocked(why, detail, ask)


def record_pass(run: Run, number: int, ask: Ask) -> None:
    """Full mode passes this gate by itself. That is no writer's approval."""
    ledger = run.backlog[number].ledger
    if ask.digest not in ledger.approvals.given:
        run.backlog.update(number, stages.with_approval(ledger, ask.digest, writer=""))
        run.journal.emit("approval", ticket=number, gate=ask.gate, state="passed", by="", digest=ask.digest)
