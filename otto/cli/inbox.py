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


def _waits(run: Run, state: TicketState) -> bool:
    """Blocked, and no writer has answered yet."""
    return queue.needs_a_person(state) and not repairs.unheard_order(state, run.context)


def _inbox(run: Run) -> Iterator[str]:
    waiting = [state for _, state in sorted(run.backlog.states.items()) if _waits(run, state)]
    yield f"{run.repository.name}: {len(waiting) or 'nothing'} waiting for a person."
    for state in sorted(waiting, key=lambda state: state.ledger.approvals.asking is None):
        yield f"\n#{state.number} {state.ticket.title}\n  {state.ledger.why or 'A person blocked it.'}"
        yield f"  {run.repository.url}/issues/{state.number}"
        if state.ledger.approvals.asking:
            yield f"  otto approve {state.number}  or  otto reject {state.number}"


def _answer(run: Run, number: int, verb: str) -> Iterator[str]:
    """The operator comments as any writer would, so there is one way to approve."""
    run.backlog.reread([number])
    state = run.backlog.states.get(number)
    if not state or not state.ledger.approvals.asking or not _waits(run, state):
        raise UsageError(f"Nothing on #{number} waits for an approval. `otto inbox` lists what does.")
    if run.people.me not in run.people.writers:
        raise UsageError(
            f"{run.people.me} has no write permission, so its word does not count. "
            "Use a writer's GITHUB_TOKEN."
        )
    if notes := run.people.ottos(state.ticket.comments, "note"):
        question, _ = notes[-1]
        yield question.body.partition("\n")[2] + "\n"
    run.github.comment(number, f"/otto {verb}")
    done = "Approved" if verb == "approve" else "Rejected"
    yield f"{done} {state.ledger.approvals.asking.what} on #{number}. Otto's next run acts on it."
