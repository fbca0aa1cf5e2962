"""The one approval mechanism: for plans, held changes, goals, their tasks, and deployments."""

from otto.loop.endings import Blocked
from otto.loop.run import Run
from otto.model.ledger import Ask


def require(run: Run, number: int, ask: Ask, why: str | None, detail: str = "") -> None:
    """Go on if a writer approved this very digest. With no `why`, the gate passes on record."""
    approved = run.board[number].ledger.approved
    if approved.get(ask.digest) or (ask.digest in approved and not why):
        return
    if why:
        raise Blocked(why, detail, ask)
    run.board.jot(number, approved={**approved, ask.digest: ""})
    run.journal.emit("approval", ticket=number, gate=ask.gate, state="passed", by="", digest=ask.digest)
