"""For `otto doctor`: the agent's real CLI runs one shell command in the sandbox, for a scripted model."""

import os
import secrets
import tempfile
from pathlib import Path

from otto.agents import choose
from otto.agents.runner import Surroundings
from otto.cli.survey import NoJournal
from otto.model.errors import Outage
from otto.model.jobs import Allowance, Place
from otto.model.policy import AgentPolicy
from otto.ports import Clock, Sandbox
from otto.sim.model import Model, Script

SECONDS = 120
PLENTY = Allowance(usd=1000, tokens=10**9)  # of a model that costs nothing


def rehearse(policy: AgentPolicy, sandbox: Sandbox, clock: Clock, scratch: Path) -> str:
    """Returns what was seen, or raises Outage. The operator's key is not used, and nothing is spent."""
    folder, word = Path(tempfile.mkdtemp(dir=scratch)), secrets.token_hex(8)
    place = Place(folder / "work", folder / "home")
    place.path.mkdir()
    place.home.mkdir()
    with Model(lambda _: Script([f"echo {word} > rehearsal.txt"])) as model:
        surroundings = Surroundings(
            sandbox,
            NoJournal(),
            clock,
            os.environ,
            {},
            folder / "output",
            lambda _: None,
            rehearsal=model.url,
        )
        agent = choose.open_agent(policy.model_copy(update={"timeout": SECONDS}), surroundings)
        reply = agent.ask("implement", "Run the command.", place, frozenset(), PLENTY)
        results = [result for request in model.requests[-1:] for result in request.results]
    written = place.path / "rehearsal.txt"
    if not reply.failure and written.is_file() and word in written.read_text(errors="replace"):
        return (
            f"{agent.name} ran a shell command in the sandbox, for a scripted model. Its key was not tried."
        )
    said = "\n".join(filter(None, (reply.failure, *results, reply.text)))[-1500:]
    raise Outage(f"{agent.name} could not run a shell command in the sandbox. See docs/sandbox.md.\n{said}")
