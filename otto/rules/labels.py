"""The labels that a pull request gets."""

import re

from otto.model.policy import Policy
from otto.model.tickets import PULL_LABELS, Ticket


def copied(ticket: Ticket, policy: Policy) -> tuple[str, ...]:
    """Only `*` is special in a pattern. The labels that steer Otto stay on the issue."""
    patterns = [".*".join(map(re.escape, each.strip().split("*"))) for each in policy.copy_labels]
    free = (label for label in ticket.labels if not label.startswith(("ulk:", "otto:")))
    matching = (label for label in free if any(re.fullmatch(each, label, re.I) for each in patterns))
    return tuple(sorted(set(matching).difference(PULL_LABELS)))


def for_the_pull(ticket: Ticket, policy: Policy) -> tuple[str, ...]:
    return (*PULL_LABELS, *copied(ticket, policy))
