"""`otto inbox`, `otto approve N` and `otto reject N`."""

from argparse import Namespace
from dataclasses import replace

from otto.cli.survey import Morning, survey
from otto.journal import layout
from otto.loop.run import Run
from otto.model.errors import UsageError
from otto.ports import Clock
from otto.rules import waiting
from otto.text.clean import plain


def main(arguments: Namespace, clock: Clock) -> int:
    if arguments.command == "inbox":
        return _inbox(arguments, clock)
    if len(arguments.repo) > 1:
        raise UsageError(f"`otto {arguments.command}` takes one --repo.")
    return survey(
        arguments, clock, lambda run: _answer(run, arguments.number, arguments.command), as_a_person=True
    )


def _inbox(arguments: Namespace, clock: Clock) -> int:
    """The brief, without the queue."""
    morning = Morning(arguments)
    code = survey(arguments, clock, morning.visit)
    if brief := morning.brief():
        print(layout.text(replace(brief, rest={})))
    return code


def _answer(run: Run, number: int, verb: str) -> None:
    """The operator comments as any writer would, so there is one way to approve."""
    run.backlog.reread([number])
    state = run.backlog.states.get(number)
    if not state or not state.ledger.approvals.asking or not waiting.is_unanswered(state, run.context):
        raise UsageError(f"Nothing on #{number} waits for an approval. `otto inbox` lists what does.")
    if run.people.me not in run.people.writers:
        raise UsageError(
            f"{run.people.me} has no write permission, so its word does not count. "
            "Use a writer's GITHUB_TOKEN."
        )
    run.github.comment(number, f"/otto {verb}")
    done = "Approved" if verb == "approve" else "Rejected"
    said = f"{done} {state.ledger.approvals.asking.what} on #{number}. Otto's next run acts on it."
    if question := waiting.last_note(state, run.context):
        said = f"{question}\n\n{said}"
    print(plain(run.secrets.redact(said)))
