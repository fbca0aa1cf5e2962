"""`otto init --agent`: the agent works out the commands in a copy of its own, and Otto checks them."""

from pydantic import ValidationError

from otto.cli.gates import GatesMaker
from otto.cli.local import say
from otto.gates.search import Found, StackSearch
from otto.model.errors import Outage, UsageError
from otto.model.jobs import Allowance, Reply
from otto.model.policy import Command
from otto.model.record import Record
from otto.rules.policy import report_spec
from otto.rules.secrets import Secrets
from otto.stacks.stack import Stack
from otto.text.render import render


class SetupAnswer(Record):
    setup: str | None = None
    test: Command
    test_report: str | None = None


def ask_the_agent(search: StackSearch, maker: GatesMaker) -> Found | None:
    """It sees the base and no ticket. All its attempts together have what one ticket may spend."""
    limits = search.stated.limits
    agent = maker.agents_for(search.stated).author
    usd, tokens, objection = limits.ticket_usd, limits.tokens, ""
    for _attempt in range(1 + limits.retries):
        say(f"Asking {agent.name}, with ${usd:.2f} to spend.")
        prompt = render("prompt_setup", tried=search.tried, objection=objection)
        copy = search.workspace.copy("setup", search.base)
        try:
            reply = agent.ask("setup", prompt, copy.place, None, Allowance(usd=usd, tokens=tokens))
        finally:
            copy.remove()
        if reply.outage:
            raise Outage(reply.failure)
        usd, tokens = usd - reply.usage.cost_usd, tokens - reply.usage.tokens
        try:
            stack, objection = _stack_of(reply, maker.secrets), ""
        except UsageError as error:
            say(objection := maker.secrets.redact(str(error)))
        else:
            if (trial := search.attempt(stack)).works:
                return Found(trial, search.policy_of(stack))
        if usd <= 0 or tokens <= 0:
            say("The agent has spent what one ticket may.")
            break
    return None


def _stack_of(reply: Reply, secrets: Secrets) -> Stack:
    """It counts only if single tests are reported, since any command can exit with 0."""
    try:
        answer = SetupAnswer.model_validate(reply.answer)
    except ValidationError:
        raise UsageError(reply.failure or 'The answer was no JSON object with a "test" command.') from None
    text = "\n".join(filter(None, [answer.setup, answer.test, answer.test_report]))
    if secrets.find(text):
        raise UsageError("The answer held a secret, and the file is to be committed.")
    if not text.replace("\n", "").replace("\t", "").isprintable():
        raise UsageError("The answer held characters that a reader of the file would not see.")
    if answer.test_report:
        report_spec(answer.test_report)
    return Stack("the agent's", answer.setup or None, {"test": answer.test}, answer.test_report or None)
