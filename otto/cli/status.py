"""`otto status`: the brief, with the queue, the open pull requests, the lease and the day's spend."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from otto.cli.survey import Morning, survey
from otto.journal import layout
from otto.journal.words import money
from otto.loop.run import Run
from otto.ports import Clock
from otto.workspace.lease import GitLease


def main(arguments: Namespace, clock: Clock) -> int:
    morning = Morning(arguments)
    facts: dict[str, list[tuple[str, str]]] = {}

    def visit(run: Run) -> None:
        facts[run.repository.name] = [(name, run.secrets.redact(fact)) for name, fact in _facts(run)]
        morning.visit(run)

    code = survey(arguments, clock, visit)
    if brief := morning.brief():
        ending = [
            (f"{name} in {repo}" if len(facts) > 1 else name, fact)
            for repo, rows in facts.items()
            for name, fact in rows
        ]
        print(layout.text(replace(brief, ending=(*ending, *brief.ending))))
    return code


def _facts(run: Run) -> Iterator[tuple[str, str]]:
    states = [state for _, state in sorted(run.backlog.states.items())]
    pulls = [
        f"#{each.pull.number} for #{each.number}"
        for each in states
        if each.pull and each.pull.state == "open"
    ]
    yield "Open PRs", f"{', '.join(pulls) or 'none'} (the limit is {run.policy.limits.open_prs})"
    lease = cast(GitLease, run.tools.lease)
    holder = lease.holder()
    yield "Lease", f"held by process {holder.pid} on {holder.host}" if holder else "free"
    run.meter.learn(*lease.spend)
    yield "Today", f"{money(run.meter.day_usd)} of {money(run.policy.limits.daily_usd)} (the day is UTC's)"
