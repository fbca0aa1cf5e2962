"""PREFLIGHT: check the settings, and read one snapshot of the backlog."""

from collections.abc import Callable

from otto.loop.backlog import Backlog
from otto.loop.meter import Meter
from otto.loop.run import Run, Tools
from otto.model.errors import UsageError
from otto.model.options import Options
from otto.model.policy import Policy
from otto.model.tickets import Repository
from otto.ports import Clock, GitHub, Journal
from otto.rules import policy as policy_rules
from otto.rules import trust
from otto.rules.secrets import Secrets

MakeTools = Callable[[Repository, Policy], Tools]


def preflight(
    github: GitHub, journal: Journal, clock: Clock, secrets: Secrets, options: Options, make_tools: MakeTools
) -> Run:
    journal.emit("phase", name="PREFLIGHT")
    started = clock.time()
    github.bound(deadline=started + options.limits.get("hours", 1) * 3600)
    repository, tickets = github.backlog(policy_rules.FILES)
    policy = policy_rules.load(repository.root, repository.files, options.limits)
    github.bound(deadline=started + policy.limits.hours * 3600)
    bots = [*policy.bots, *(trust.labelling_bots(tickets) if options.onlooker else ())]
    people = trust.People(repository.login, bots=frozenset(bot.lower() for bot in bots))
    meter = Meter(github.now)
    backlog = Backlog(github, people, meter, policy.base_of(repository))
    backlog.load(tickets)
    if options.ticket and options.ticket not in backlog.states:
        backlog.reread([options.ticket])
        if options.ticket not in backlog.states:
            raise UsageError(f"{repository.name} has no issue #{options.ticket}. Check the number.")
    tools = make_tools(repository, policy)
    return Run(github, journal, clock, secrets, options, repository, backlog, meter, tools, started)
