"""The vocabulary of the event log. Any event may also carry `ticket`, an issue's number."""

from typing import Literal

EventKind = Literal[
    "run.started",  # repo, mode, sandbox, dry_run, batch (the same for all runs of one command)
    "phase",  # name: one of Phase
    "queue",  # eligible [{number, title}], skipped [{number, reason}]; the last one counts
    "waiting",  # url (the repository's), items [the fields of Waiting]; the last one counts
    "repair",  # text
    "ticket.started",  # title, cost_usd and estimated (the ticket's, until now)
    "attempt",  # number, task (empty unless the work goes task by task)
    "agent.prompt",  # role, agent, text
    "agent.step",  # role, tool (empty for the agent's own words), text
    "agent.done",  # role, failure, seconds, tokens, cost_usd, estimated, text
    "check",  # the fields of Check
    "problem",  # the fields of Problem
    "finding",  # id, severity, path, line, text
    "disposition",  # id, action, why
    "approval",  # gate, state (asked, approved, rejected, or passed: by full mode itself), by, digest
    "ticket.done",  # outcome, pull, retries, proof, cost_usd and estimated (the ticket's, all runs), reason
    "merged",  # pull
    "deployment",  # environment, commit, state (success, failure, cut-off)
    "goal.plan",  # title, start (a date), tasks [{number, title, lane, days, rationale, approval}]
    "goal.proposed",  # the same, of a plan that is yet to be approved
    "goal.seen",  # open (the goal itself), closed_tasks [their numbers]; the last one counts
    "goal.done",  # text
    "note",  # text
    "run.ended",  # stopped, next, error (empty unless Otto could not work)
]
Phase = Literal[
    "PREFLIGHT", "RECONCILE", "SELECT", "GUARD", "TRIAGE", "PLAN", "EXECUTE", "GATES", "SHIP", "REPORT"
]
Outcome = Literal["shipped", "updated", "split", "blocked", "returned"]
