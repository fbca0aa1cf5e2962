"""Filing the issues that a ledger lists: the parts of a split, a goal's tasks, a repair ticket."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from otto.loop.run import Run
from otto.model.ledger import Authorization, Filing, Ledger, TicketState
from otto.model.tickets import Label, Ticket
from otto.rules import markers, splits, stages, trust


def file_issues(run: Run, number: int) -> list[int]:
    """Each is known again by its marker, so that a second try files only the rest. Returns those to queue."""
    state = run.backlog[number]
    filing = state.ledger.outbox.filing
    assert filing
    found = _already_filed(run, {draft.key for draft in filing.drafts})
    found |= state.ledger.outbox.filed
    numbers: dict[str, int] = {}
    needs = _prerequisites(filing)
    for draft in filing.drafts:
        body = f"{markers.mark('issue', draft.key)}\n{draft.body}\n\nFrom #{number}."
        if needs[draft.key]:
            body += f"\n\nDepends on {_listed(needs[draft.key], numbers)}"
        numbers[draft.key] = found.get(draft.key) or run.github.file_issue(draft.title, body)
    outbox = replace(state.ledger.outbox, filed=state.ledger.outbox.filed | numbers)
    run.backlog.update(number, replace(state.ledger, outbox=outbox))
    run.backlog.reread(numbers.values())
    children = [run.backlog.states[n] for n in numbers.values() if n in run.backlog.states]
    if filing.purpose == "repair":
        for child in children:
            enqueue(run, child, trust.last_word(state), child.ledger)
        return [child.number for child in children]
    tickets = {key: run.backlog[n].ticket for key, n in numbers.items() if n in run.backlog.states}
    for key, ticket in tickets.items():
        if key not in state.ledger.outbox.filed:  # a part of an earlier split keeps its text and its links
            blockers: list[Ticket | None] = [tickets[other] for other in needs[key] if other in tickets]
            for blocker in blockers or [None]:
                run.github.link(number, ticket, after=blocker)
    return []


def _prerequisites(filing: Filing) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for draft in filing.drafts:
        by_default = tuple(found)[-1:] if filing.purpose == "split" else ()
        found[draft.key] = by_default if draft.after is None else draft.after
    return found


def _listed(keys: Iterable[str], numbers: Mapping[str, int]) -> str:
    return ", ".join(f"#{numbers[key]}" for key in keys)


def _already_filed(run: Run, keys: set[str]) -> dict[str, int]:
    marked = [(markers.marked(issue.body, "issue") or "", issue) for issue in run.github.recent_issues()]
    alike = [(key, issue) for key, issue in marked if key in keys]
    run.backlog.learn_writers(issue.author for _, issue in alike)
    return {key: issue.number for key, issue in alike if run.people.may_be_otto(issue.author)}


def enqueue(run: Run, state: TicketState, word: Authorization | None, ledger: Ledger) -> None:
    """Have Otto's own issue labelled on the word of the writer who vouched for its parent."""
    if word and not state.status_id and not trust.vouching_events(state.ticket):
        run.backlog.save(state.number, stages.relayed(state, ledger, word, Label.AUTO, run.people.me))


def filed(state: TicketState) -> Ledger:
    filing, ledger = state.ledger.outbox.filing, stages.with_filing(state.ledger, None)
    if not filing or filing.purpose != "split":
        return ledger
    numbers, rows = ledger.outbox.filed, []
    for key, needs in _prerequisites(filing).items():
        rows.append(f"1. #{numbers[key]}" + (f", after {_listed(needs, numbers)}" if needs else ""))
    parts = tuple(numbers[draft.key] for draft in filing.drafts)
    hint = f"An approval queues them all. To have only some done, add `{Label.AUTO}` to those."
    return stages.block(
        state,
        f"This is more than one job, so Otto split it into {_listed(_prerequisites(filing), numbers)}.",
        "\n".join([*rows, "", hint]),
        ask=splits.ask(parts),
        ledger=replace(ledger, plan=replace(ledger.plan, parts=parts)),
    )
