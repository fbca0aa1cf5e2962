"""What waits for a person, from the run's picture of the backlog."""

from dataclasses import asdict

from otto.loop import guard, select
from otto.loop.run import Run
from otto.model.waiting import Waiting
from otto.rules import waiting as rules


def waiting(run: Run) -> list[Waiting]:
    held_up = len(select.survey(run)[0]) if guard.is_full(run) else 0
    return rules.waiting(list(run.backlog.states.values()), run.context, run.repository, held_up=held_up)


def announce(run: Run) -> None:
    """Also before and after each ticket, so that the log of a run that is killed has it."""
    run.journal.emit("waiting", url=run.repository.url, items=[asdict(item) for item in waiting(run)])
