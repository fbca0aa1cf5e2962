"""Calling an agent: the prompt, the events, the bill, and one more try at a malformed answer."""

from typing import Any, TypeVar

from pydantic import ValidationError

from otto.loop.endings import Blocked
from otto.loop.job import Job
from otto.model.answers import Answer
from otto.model.errors import Outage
from otto.model.jobs import Place, Reply, Role
from otto.rules import stages
from otto.rules.secrets import Secrets
from otto.text import clean
from otto.text.excerpt import excerpt
from otto.text.render import render

A = TypeVar("A", bound=Answer)
COMMENTS_IN_PROMPT = 50


def prompt(job: Job, role: Role, **values: Any) -> str:
    """Only writers' comments reach the agent (promise 7)."""
    ticket = job.case.ticket
    comments = [comment for comment in ticket.comments if job.run.people.is_writers(comment)]
    return render(f"prompt_{role}", ticket=ticket, comments=comments[-COMMENTS_IN_PROMPT:], **values)


def call(job: Job, role: Role, text: str, place: Place) -> Reply:
    run = job.run
    agent = run.tools.agents[role == "review"]
    text = run.secrets.redact(text)
    run.tools.lease.check()
    run.journal.emit("agent.prompt", role=role, agent=agent.name, text=text)
    started = run.clock.time()
    reply = agent.ask(role, text, place, run.tools.gates.hosts)
    usage = reply.usage
    run.charge(usage)
    job.jot(cost_usd=job.ledger.cost_usd + usage.cost_usd, estimated=job.ledger.estimated or usage.estimated)
    seconds = run.clock.time() - started
    run.journal.emit(
        "agent.done", role=role, failure=reply.failure, seconds=seconds, text=reply.text, **vars(usage)
    )
    failure = reply.failure and run.secrets.redact(reply.failure)
    if reply.outage:
        if role == "implement":
            job.jot(**dict(stages.refund(job.ledger)))
        raise Outage(run.secrets.redact(f"{failure} {excerpt(reply.text, 600)}".strip()))
    return Reply(_redacted(reply.answer, run.secrets), run.secrets.redact(reply.text), usage, failure)


def answer(job: Job, role: Role, text: str, place: Place, shape: type[A]) -> A:
    """A missing or malformed answer is asked for once more, and never counts as a pass."""
    again = ""
    for _ in range(2):
        reply = call(job, role, text + again, place)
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


def _redacted(value: Any, secrets: Secrets) -> Any:
    match value:
        case str():
            return secrets.redact(value.encode(errors="replace").decode())
        case list():
            return [_redacted(item, secrets) for item in value]
        case dict():
            return {key: _redacted(item, secrets) for key, item in value.items()}
    return value
