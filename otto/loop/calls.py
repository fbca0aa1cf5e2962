"""The one way to call an agent, in any role: check the caps, enter the call, make it, and charge it."""

from dataclasses import asdict, replace
from typing import Any, TypeVar

from pydantic import ValidationError

from otto.loop import conversation, outages, reconcile
from otto.loop.agents import agent_for
from otto.loop.allowance import allowance
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked
from otto.model.answers import Answer
from otto.model.jobs import Place, Reply, Role
from otto.model.ledger import Activity
from otto.model.tickets import Label
from otto.ports import Agent
from otto.rules import spending, stages
from otto.rules.paths import protected_patterns
from otto.rules.writes import Move
from otto.text import clean
from otto.text.render import render

A = TypeVar("A", bound=Answer)


def prompt(claim: TicketClaim, role: Role, **values: Any) -> str:
    """What it leaves out (promise 7) reaches the status comment with the ledger's next entry."""
    reading, policy = conversation.read(claim), claim.run.policy
    claim.update(replace(claim.ledger, left_out=reading.left_out))
    return render(
        f"prompt_{role}",
        role=role,
        reading=reading,
        policy=policy,
        gates=policy.gates,
        protected=protected_patterns(policy),
        hosts=claim.run.tools.gates.hosts,
        **values,
    )


def enter(claim: TicketClaim, activity: Activity, counted: float | None = None) -> None:
    """Write down what is about to run, so that the next run knows of it after a kill (promise 3)."""
    claim.save(spending.running(claim.ledger, activity, counted))
    if stages.awaits_working_label(claim.state):
        reconcile.apply(claim.run, claim.number, Move(Label.IN_PROGRESS, add=True))


def call(claim: TicketClaim, role: Role, text: str, place: Place) -> Reply:
    """The cost is saved with the next write. Until then the ledger on GitHub shows the call as running.

    A reply that is `cut_short` is the caller's to deal with. After a cap, the next call raises.
    """
    run = claim.run
    run.check_caps()
    if reason := spending.no_more_calls(claim.ledger, run.policy.limits):
        raise Blocked(reason)
    agent = agent_for(claim, role)
    enter(claim, role, 0 if agent.is_counted else None)
    reply = outages.blamed(claim, _ask(claim, agent, role, text, place))
    run.charge(reply.usage)
    claim.update(spending.ended(claim.ledger, role, reply.usage, cut_short=reply.cut_short))
    if not reply.outage:
        run.outages = 0
    return reply


def answer(claim: TicketClaim, role: Role, text: str, commit: str, shape: type[A]) -> A:
    """The agent's edits are thrown away. A malformed answer is asked for once more, and is never a pass."""
    again = ""
    for _ in range(2):
        reply = _call_to_its_end(claim, role, text + again, commit)
        try:
            if not reply.failure:
                return shape.model_validate(reply.answer or {})
            fault = reply.failure
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3])
            fault = f"Its answer was missing or malformed ({'; '.join(faults)})."
        again = f"\n\nThis is the second and last try. {fault} End with the line of JSON described above."
    detail = render("unshipped", output=reply.text, work=None)
    raise Blocked(f"The {role} agent failed twice. {clean.line(fault, 400)}", detail)


def _call_to_its_end(claim: TicketClaim, role: Role, text: str, commit: str) -> Reply:
    while (reply := call(claim, role, text, claim.copy("reader", commit).place)).cut_short:
        if reply.outage:
            outages.wait_out(claim, reply)
    return reply


def _ask(claim: TicketClaim, agent: Agent, role: Role, text: str, place: Place) -> Reply:
    """No secret goes in, and none comes out."""
    run, secrets = claim.run, claim.run.secrets
    text = secrets.redact(text)
    if (attachments := conversation.folder(claim)).exists():
        place = replace(place, reads=(*place.reads, attachments))
    run.tools.lease.check()
    run.journal.emit("agent.prompt", role=role, agent=agent.name, text=text)
    started = run.clock.time()
    reply = agent.ask(role, text, place, run.tools.gates.hosts, allowance(claim))
    seconds = run.clock.time() - started
    run.journal.emit(
        "agent.done",
        role=role,
        failure=reply.failure,
        seconds=seconds,
        text=reply.text,
        **asdict(reply.usage),
    )
    answered, said, failure = secrets.redact_all([reply.answer, reply.text, reply.failure])
    return replace(reply, answer=answered, text=said, failure=failure)
