"""Filing the issues that a ledger lists: the parts of a split, a goal's tasks, a repair ticket."""

from otto.loop.run import Run
from otto.model.ledger import Authorization, Ledger, TicketState
from otto.model.tickets import Label
from otto.rules import markers, stages, trust


def file_issues(run: Run, number: int) -> list[int]:
    """Each is known again by its marker, so that a second try files only the rest. Returns those to queue."""
    case = run.board[number]
    filing = case.ledger.filing
    assert filing
    issues = ((markers.marked(issue.body, "issue"), issue) for issue in run.github.recent_issues())
    found = {key: issue.number for key, issue in issues if key and run.people.may_be_otto(issue.author)}
    found |= case.ledger.filed
    numbers: dict[str, int] = {}
    for draft in filing.drafts:
        before = [f"Depends on #{n}" for n in list(numbers.values())[-1:] if filing.purpose == "split"]
        body = "\n\n".join([f"{markers.mark('issue', draft.key)}\n{draft.body}", f"From #{number}.", *before])
        numbers[draft.key] = found.get(draft.key) or run.github.file_issue(draft.title, body)
    run.board.jot(number, filed=case.ledger.filed | numbers)
    run.board.reread(numbers.values())
    children = [run.board.cases[n] for n in numbers.values() if n in run.board.cases]
    if filing.purpose == "repair":
        for child in children:
            enqueue(run, child, trust.last_word(case), child.ledger)
        return [child.number for child in children]
    for previous, child in zip([None, *children], children, strict=False):
        run.github.link(
            number, child.ticket, after=previous.ticket if previous and filing.purpose == "split" else None
        )
    return []


def enqueue(run: Run, case: TicketState, word: Authorization | None, ledger: Ledger) -> None:
    """Have Otto's own issue labelled on the word of the writer who vouched for its parent."""
    if word and not case.status_id and not trust.vouching_events(case.ticket):
        run.board.save(case.number, stages.relayed(case, ledger, word, Label.AUTO, run.people.me))


def filed(case: TicketState) -> Ledger:
    filing, ledger = case.ledger.filing, case.ledger.but(filing=None)
    if not filing or filing.purpose != "split":
        return ledger
    parts = "\n".join(f"1. #{ledger.filed[draft.key]}" for draft in filing.drafts)
    detail = f"{parts}\n\nAdd `{Label.AUTO}` to those that Otto should take, which it does in this order."
    return stages.block(
        case, f"This is more than one job, so Otto split it into {len(filing.drafts)}.", detail, ledger=ledger
    )
