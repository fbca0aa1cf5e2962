"""Filing the issues that a ledger lists: the parts of a split, a goal's tasks, a repair ticket."""

from dataclasses import replace

from otto.loop.run import Run
from otto.model.ledger import Authorization, Ledger, TicketState
from otto.model.tickets import Label
from otto.rules import markers, stages, trust


def file_issues(run: Run, number: int) -> list[int]:
    """Each is known again by its marker, so that a second try files only the rest. Returns those to queue."""
    state = run.backlog[number]
    filing = state.ledger.outbox.filing
    assert filing
    found = _already_filed(run, {draft.key for draft in filing.drafts})
    found |= state.ledger.outbox.filed
    numbers: dict[str, int] = {}
    for draft in filing.drafts:
        body = f"{markers.mark('issue', draft.key)}\n{draft.body}\n\nFrom #{number}."
        if numbers and filing.purpose == "split":
            body += f"\n\nDepends on #{list(numbers.values())[-1]}"
        numbers[draft.key] = found.get(draft.key) or run.github.file_issue(draft.title, body)
    outbox = replace(state.ledger.outbox, filed=state.ledger.outbox.filed | numbers)
    run.backlog.update(number, replace(state.ledger, outbox=outbox))
    run.backlog.reread(numbers.values())
    children = [run.backlog.states[n] for n in numbers.values() if n in run.backlog.states]
    if filing.purpose == "repair":
        for child in children:
            enqueue(run, child, trust.last_word(state), child.ledger)
        return [child.number for child in children]
    previous = None
    for child in children:
        run.github.link(number, child.ticket, after=previous)
        if filing.purpose == "split":  # each part waits for the one before it
            previous = child.ticket
    return []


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
    parts = "\n".join(f"1. #{ledger.outbox.filed[draft.key]}" for draft in filing.drafts)
    detail = f"{parts}\n\nAdd `{Label.AUTO}` to those that Otto should take, which it does in this order."
    return stages.block(
        state,
        f"This is more than one job, so Otto split it into {len(filing.drafts)}.",
        detail,
        ledger=ledger,
    )
