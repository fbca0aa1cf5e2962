"""A label such as `otto:deep` gives one ticket to the agent of the table [agents.deep]."""

from collections.abc import Collection
from dataclasses import dataclass

from otto.model.ledger import TicketState
from otto.rules import trust
from otto.rules.trust import AGENT_LABEL, People


@dataclass(frozen=True)
class AgentChoice:
    name: str = ""  # empty: the agent of [agent]
    trouble: str = ""  # why no agent may be called. It holds labels and logins, so it is foreign text.


def choice(state: TicketState, tables: Collection[str], people: People) -> AgentChoice:
    labels = sorted(label for label in state.ticket.labels if label.startswith(AGENT_LABEL))
    if not labels:
        return AgentChoice()
    if len(labels) > 1:
        return AgentChoice(trouble=f"The labels {' and '.join(labels)} each pick an agent. Keep one.")
    [label] = labels
    name = label.removeprefix(AGENT_LABEL).strip()
    if name not in tables:
        known = f"It has {', '.join(sorted(tables))}." if tables else "Add it, or remove the label."
        return AgentChoice(trouble=f"The label {label} picks [agents.{name}], which otto.toml lacks. {known}")
    if not _is_vouched_for(state, label, people):
        return AgentChoice(trouble=f"The label {label} picks an agent, and no writer has vouched for it.")
    return AgentChoice(name)


def _is_vouched_for(state: TicketState, label: str, people: People) -> bool:
    """A writer added it, or it was there when a writer last queued the ticket."""
    added = [event for event in state.ticket.events if (event.kind, event.label) == ("labeled", label)]
    word = trust.last_word(state)
    return not added or added[-1].actor in people.writers or (word is not None and added[-1].at < word.at)
