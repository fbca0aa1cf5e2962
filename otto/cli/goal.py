"""`otto goal TEXT`: file the goal and plan it. Ordinary runs take it from there."""

from argparse import Namespace
from dataclasses import replace

from otto.cli import run as run_command
from otto.loop.goal import pursue_goals
from otto.loop.reconcile import reconcile
from otto.loop.run import Run
from otto.model.errors import UsageError
from otto.model.tickets import Label
from otto.ports import Clock
from otto.rules import markers, queue
from otto.rules.switches import Stopped
from otto.text import clean

MAX_CHARACTERS = 20_000


def main(arguments: Namespace, clock: Clock) -> int:
    text = arguments.text.strip()
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise UsageError(f"Say what the goal is, in at most {MAX_CHARACTERS:,} characters.")

    def work(run: Run) -> Stopped:
        if run.options.dry_run:
            return "dry-run"
        reconcile(run)
        run.options = replace(run.options, ticket=_goal_issue(run, text, arguments.days))
        pursue_goals(run)
        return "backlog-empty"

    return run_command.main(arguments, clock, work)


def _goal_issue(run: Run, text: str, days: int) -> int:
    """The same goal twice, as after a crash, is one issue."""
    body = f"{markers.mark('goal', f'v1 days={days}')}\n{clean.prose(text, 3 * MAX_CHARACTERS)}"
    for state in run.backlog.states.values():
        if state.ticket.open and state.ticket.body == body and queue.goal_days(state, run.people):
            return state.number
    _ = run.tools.agents  # a missing sandbox or agent is found before the issue is filed
    run.take_lease()
    number = run.github.file_issue(clean.title(f"Goal: {text}", 200), body, [Label.AUTO])
    run.backlog.reread([number])
    return number
