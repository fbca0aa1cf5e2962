"""RECONCILE: make the repairs that `rules.repairs` finds. Every change of stage goes through here too."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from otto.loop import filing
from otto.loop.run import Run
from otto.model.errors import Gone, Refused
from otto.model.jobs import Usage
from otto.model.ledger import Ledger, PendingComment, TicketState
from otto.model.tickets import PULL_LABELS, Label
from otto.model.work import gated_ref, work_ref
from otto.rules import markers, repairs, trust
from otto.rules.repairs import Adopt, File, Merged, Move, Post, Repair, Save

MOST_REPAIRS = 200  # promise 5; the longest real chain is one reply for each thread of a review


def due(run: Run) -> list[int]:
    return [number for number, case in run.board.cases.items() if repairs.next_repair(case, run.context)]


def reconcile(run: Run) -> None:
    run.phase("RECONCILE")
    if numbers := due(run):
        run.hold()
        run.board.reread(numbers)
        for number in numbers:
            with passing_over(run, number):
                settle(run, number)


@contextmanager
def passing_over(run: Run, number: int) -> Iterator[None]:
    """One issue that is gone, or takes no writes, must not hold up the others."""
    try:
        yield
    except (Gone, Refused) as error:
        run.passed_over[number] = str(error)
        run.journal.emit("note", ticket=number, text=str(error))


def transition(run: Run, number: int, ledger: Ledger) -> None:
    run.board.save(number, ledger)
    settle(run, number)


def settle(run: Run, number: int) -> None:
    for _ in range(MOST_REPAIRS):
        repair = repairs.next_repair(run.board[number], run.context)
        if repair is None:
            return
        apply(run, number, repair)
    raise Refused(f"Otto could not bring #{number} into order. Delete its status comment to start anew.")


def apply(run: Run, number: int, repair: Repair) -> None:
    case, comment_id = run.board[number], 0
    match repair:
        case File():
            for child in filing.file_issues(run, number):
                settle(run, child)
            run.board.save(number, filing.filed(run.board[number]))
            return
        case Move(label, add=True):
            _create_labels(run)
            run.github.add_labels(number, [label])
        case Move(label):
            run.github.remove_label(number, label)
        case Post(note):
            comment_id = _post(run, case, note)
        case _:
            _before_saving(run, case, repair)
            saved = run.board.save(number, repair.ledger)
            repair, comment_id = replace(repair, ledger=saved.ledger), saved.status_id or 0
            _tell(run, case, repair)
    run.board.put(repairs.after(case, repair, run.people.me, run.github.now(), comment_id))


def _create_labels(run: Run) -> None:
    if missing := [label for label in Label if label not in run.repository.labels]:
        run.github.create_labels([*missing, *(PULL_LABELS if Label.REVIEW_NEEDED in missing else ())])
        run.repository = replace(run.repository, labels=frozenset(Label))


def _post(run: Run, case: TicketState, note: PendingComment) -> int:
    body = f"{markers.mark('note', note.key)}\n{note.text}"
    where = case.ledger.pull if note.on_pull and case.ledger.pull else case.number
    if note.thread:
        with suppress(Gone, Refused):  # the thread was deleted: answer below the pull request instead
            return run.github.comment(where, body, thread=note.thread)
    return run.github.comment(where, body)


def _before_saving(run: Run, case: TicketState, repair: Save | Adopt | Merged) -> None:
    if estimate := repair.ledger.cost_usd - case.ledger.cost_usd:
        run.charge(Usage(cost_usd=estimate), this_run=False)
    if isinstance(repair, Adopt) and case.pull and case.pull.state == "open":
        word = trust.last_word(case)
        run.github.add_labels(case.pull.number, PULL_LABELS)
        run.github.request_review(case.pull.number, word.by if word else "")
    if isinstance(repair, Merged):
        if refs := run.tools.workspace.fetch(work_ref(case.number), gated_ref(case.number)):
            run.tools.lease.push(dict.fromkeys(refs))
        if repair.close:
            run.github.close(case.number, completed=True)


def _tell(run: Run, case: TicketState, repair: Save | Adopt | Merged) -> None:
    if isinstance(repair, Merged):
        run.journal.emit("merged", ticket=case.number, pull=repair.ledger.pull)
    if isinstance(repair, Save) and repair.why:
        run.journal.emit("repair", ticket=case.number, text=repair.why)
    if isinstance(repair, Save) and repair.approval and (ask := case.ledger.asking):
        state, by = repair.approval
        run.journal.emit("approval", ticket=case.number, gate=ask.gate, state=state, by=by, digest=ask.digest)
