"""`otto inbox`, `otto approve N` and `otto reject N`."""

from argparse import Namespace
from collections.abc import Iterator

from otto.cli.survey import survey
from otto.loop.run import Run
from otto.model.errors import UsageError
from otto.model.ledger import TicketState
from otto.ports import Clock
from otto.rules import queue, repairs


def main(arguments: Namespace, clock: Clock) -> int:
    if arguments.command == "inbox":
        return survey(arguments, clock, _inbox)
    if len(arguments.repo) > 1:
        raise UsageError(f"`otto {arguments.command}` takes one --repo.")
    return survey(arguments, clock, lambda run: _answer(run, arguments.number, arguments.command))


def _waits(run: Run, case: TicketState) -> bool:
    """Blocked, and no writer has answered yet."""
    return queue.needs_a_person(case) and not repairs.unheard_order(case, run.context)


def _inbox(run: Run) -> Iterator[str]:
    waiting = [case for _, case in sorted(run.board.cases.items()) if _waits(run, case)]
    yield f"{run.repository.name}: {len(waiting) or 'nothing'} waiting for a person."
    for case in sorted(waiting, key=lambda case: case.ledger.asking is None):
        yield f"\n#{case.number} {case.ticket.title}\n  {case.ledger.why or 'A person blocked it.'}"
        yield f"  {run.repository.url}/issues/{case.number}"
        if case.ledger.asking:
            yield f"  otto approve {case.number}  or  otto reject {case.number}"


def _answer(run: Run, number: int, verb: str) -> Iterator[str]:
    """The operator comments as any writer would, so there is one way to approve."""
    run.board.reread([number])
    case = run.board.cases.get(number)
    if not case or not case.ledger.asking or not _waits(run, case):
        raise UsageError(f"Nothing on #{number} waits for an approval. `otto inbox` lists what does.")
    if run.people.me not in run.people.writers:
        raise UsageError(
            f"{run.people.me} has no write permission, so its word does not count. "
            "Use a writer's GITHUB_TOKEN."
        )
    for question, _ in run.people.ottos(case.ticket.comments, "note")[-1:]:
        yield question.body.partition("\n")[2] + "\n"
    run.github.comment(number, f"/otto {verb}")
    done = "Approved" if verb == "approve" else "Rejected"
    yield f"{done} {case.ledger.asking.what} on #{number}. Otto's next run acts on it."
