"""How a phase ends a ticket, or the run, early."""

from dataclasses import dataclass

from otto.model.ledger import Ask
from otto.rules.switches import Stopped


@dataclass
class Blocked(Exception):
    """A person is needed. The run goes on. Both texts are clean already."""

    why: str
    detail: str = ""
    ask: Ask | None = None
    questions: tuple[str, ...] = ()  # the agent's, as it wrote them
    failed_gates: bool = False  # this and the next are for the kill switches
    spiral: bool = False


class Withdrawn(Exception):
    """A person stepped in (promise 9). The repairs for what they did decide where the ticket goes."""


@dataclass
class Stop(Exception):
    """The run ends in order. A ticket in hand returns to the queue."""

    stopped: Stopped
    error: str = ""
