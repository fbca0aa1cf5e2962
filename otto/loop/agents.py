"""Which agent takes a call."""

from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked
from otto.model.errors import UsageError
from otto.model.jobs import Role
from otto.ports import Agent
from otto.rules.agent_choice import choice
from otto.text import clean


def agent_for(claim: TicketClaim, role: Role) -> Agent:
    """A label picks the author, never the reviewer. One that cannot be obeyed blocks its ticket alone."""
    run = claim.run
    if role == "review":
        return run.tools.agents.reviewer
    chosen = choice(claim.state, run.policy.agents, run.people)
    if chosen.trouble:
        raise Blocked(clean.line(chosen.trouble, 400))
    if not chosen.name:
        return run.tools.agents.author
    try:
        return run.tools.agents.named(chosen.name)
    except UsageError as error:
        cause = run.secrets.redact(f"[agents.{chosen.name}] cannot work where Otto runs. {error}")
        raise Blocked(clean.line(cause, 400)) from None
