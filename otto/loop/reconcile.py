"""RECONCILE: make the repairs that `rules.repairs` finds. Every change of stage goes through here too."""

from contextlib import suppress
from dataclasses import replace

from otto.loop import filing, storage
from otto.loop.run import Run
from otto.model.errors import Gone, Refused
from otto.model.jobs import Usage
from otto.model.ledger import Ledger, TicketState
from otto.model.tickets import PULL_LABELS, Comment, Label
from otto.model.work import gated_ref, work_ref
from otto.rules import commands, labels, markers, repairs, spending, trust, writes
from otto.rules.writes import Adopt, ChargeKill, FileIssues, Merged, Move, Post, React, Repair, Respond, Save

MOST_REPAIRS = 200  # promise 5; the longest real chain is one reply for each thread of a review


def due(run: Run) -> list[int]:
    return [number for number, state in run.backlog.states.items() if _next_write(run, state)]


def _next_write(run: Run, state: TicketState) -> Repair | None:
    people, now = run.people, run.github.now()
    others = commands.Queue(run.backlog.states.values(), run.backlog.blockers, run.policy.limits.open_prs)
    return (
        commands.reaction_due(state, people, now)
        or repairs.next_repair(state, run.context)
        or commands.answer_due(state, people, now, others)
    )


def reconcile(run: Run) -> None:
    run.phase("RECONCILE")
    if numbers := due(run):
        run.take_lease()
        run.backlog.reread(numbers)
        for number in numbers:
            with run.passing_over_trouble(number):
                settle(run, number)


def acknowledge(run: Run, number: int) -> None:
    for reaction in commands.reactions_before_a_call(run.backlog[number], run.people, run.github.now()):
        apply(run, number, reaction)


def transition(run: Run, number: int, ledger: Ledger) -> None:
    run.backlog.save(number, ledger)
    settle(run, number)


def settle(run: Run, number: int) -> None:
    for _ in range(MOST_REPAIRS):
        repair = _next_write(run, run.backlog[number])
        if repair is None:
            return
        apply(run, number, repair)
    raise Refused(f"Otto could not bring #{number} into order. Delete its status comment to start anew.")


def apply(run: Run, number: int, repair: Repair) -> None:
    state, comment_id = run.backlog[number], 0
    match repair:
        case FileIssues():
            for child in filing.file_issues(run, number):
                settle(run, child)
            run.backlog.save(number, filing.filed(run.backlog[number]))
            return
        case ChargeKill():
            _charge_kill(run, state)
            return
        case React(comment, inline):
            run.github.react(comment, inline=inline)
            run.backlog.put(writes.after_reaction(state, comment))
            return
        case Respond(on_pull=on_pull, thread=thread):
            id = _post(run, state, repair.body, on_pull=on_pull, thread=thread)
            answer = Comment(id, run.people.me, repair.body, run.github.now())
            run.backlog.put(writes.after_comment(state, answer, on_pull=on_pull))
            return
        case Move(label, add=True):
            _create_labels(run)
            run.github.add_labels(number, [label])
        case Move(label):
            run.github.remove_label(number, label)
        case Post(note):
            body = f"{markers.mark('note', note.key)}\n{note.text}"
            comment_id = _post(run, state, body, on_pull=note.on_pull, thread=note.thread)
        case _:
            _before_saving(run, state, repair)
            saved = run.backlog.save(number, repair.ledger)
            repair, comment_id = replace(repair, ledger=saved.ledger), saved.status_id or 0
            _tell(run, state, repair)
    run.backlog.put(writes.after(state, repair, run.people.me, run.github.now(), comment_id))


def charge_estimate(run: Run, before: Ledger, after: Ledger) -> None:
    """An estimate counts against the day too."""
    run.charge(Usage(cost_usd=after.spend.usd - before.spend.usd), this_run=False)


def _charge_kill(run: Run, state: TicketState) -> None:
    ref = gated_ref(state.number)
    stored = storage.stored_work(run, state.ledger, run.tools.workspace.fetch(ref).get(ref))
    ledger = spending.after_kill(state, stored, run.policy.limits)
    # The push that stored a bill also moved the lease, and so the day's spend has that call already.
    was_billed = stored is not None and spending.is_behind(state.ledger, stored)
    estimated = not was_billed and ledger.spend.usd > state.ledger.spend.usd
    if estimated:
        charge_estimate(run, state.ledger, ledger)
    run.backlog.save(state.number, ledger)
    if estimated:
        text = f"Charged an estimate for a call ({state.ledger.spend.running}) that was cut off."
        run.journal.emit("repair", ticket=state.number, text=text)


def _create_labels(run: Run) -> None:
    if missing := [label for label in Label if label not in run.repository.labels]:
        run.github.create_labels([*missing, *PULL_LABELS] if Label.REVIEW_NEEDED in missing else missing)
        run.repository = replace(run.repository, labels=frozenset(Label))


def _post(run: Run, state: TicketState, body: str, *, on_pull: bool, thread: int | None) -> int:
    """In the nearest place that takes it, since every other repair waits for the outbox."""
    pull = state.ledger.delivery.pull if on_pull else None
    if pull and thread:
        with suppress(Gone, Refused):  # the thread was deleted
            return run.github.comment(pull, body, thread=thread)
    if pull:
        with suppress(Gone, Refused):  # it is locked or full
            return run.github.comment(pull, body)
    return run.github.comment(state.number, body)


def _before_saving(run: Run, state: TicketState, repair: Save | Adopt | Merged) -> None:
    if isinstance(repair, Adopt) and state.pull and state.pull.state == "open":
        word = trust.last_word(state)
        run.github.add_labels(state.pull.number, labels.for_the_pull(state.ticket, run.policy))
        run.github.request_review(state.pull.number, word.by if word else "")
    if isinstance(repair, Merged):
        if refs := run.tools.workspace.fetch(work_ref(state.number), gated_ref(state.number)):
            with suppress(Refused):  # a rule against deleting refs must not keep the ticket from its end
                run.tools.lease.push(dict.fromkeys(refs))
        if repair.close:
            run.github.close(state.number, completed=True)


def _tell(run: Run, state: TicketState, repair: Save | Adopt | Merged) -> None:
    if isinstance(repair, Merged):
        run.journal.emit("merged", ticket=state.number, pull=repair.ledger.delivery.pull)
    if isinstance(repair, Save) and repair.why:
        run.journal.emit("repair", ticket=state.number, text=repair.why)
    if isinstance(repair, Save) and repair.approval and (ask := state.ledger.approvals.asking):
        answer, by = repair.approval
        run.journal.emit(
            "approval", ticket=state.number, gate=ask.gate, state=answer, by=by, digest=ask.digest
        )
