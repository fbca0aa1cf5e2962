"""Loading the progress that an earlier run stored (promise 3), on top of what people did since."""

from dataclasses import dataclass, replace

from otto.loop import history, storage
from otto.loop.claim import TicketClaim
from otto.model.work import Progress, Work, gated_ref, work_ref
from otto.rules import spending, steps, verdicts


@dataclass(frozen=True)
class Stored:
    """What GitHub has of a ticket's work."""

    work: Work | None = None
    ref: str = ""  # that fetches the work's commit
    head: str = ""  # of Otto's branch


def fetch_stored(claim: TicketClaim) -> Stored:
    number, workspace = claim.number, claim.workspace
    tips = workspace.fetch(claim.branch_ref, gated_ref(number), work_ref(number))
    work = storage.stored_work(claim.run, claim.ledger, tips.get(gated_ref(number)))
    claim.update(spending.caught_up(claim.ledger, work))
    head = tips.get(claim.branch_ref, "")
    if head and not claim.ledger.delivery.pull:
        # Without a pull request, a branch of that name is Otto's only if its work is on it.
        commits = (work.commit, work.head) if work else ()
        if not any(workspace.contains(head, commit) for commit in commits if commit):
            head = ""
    if not work:
        return Stored(head=head)
    has_own_ref = tips.get(work_ref(number)) == work.commit
    return Stored(work, work_ref(number) if has_own_ref else gated_ref(number), head)


def load_progress(claim: TicketClaim, stored: Stored) -> Progress:
    """With nothing stored, that is the tip of the base, or else of Otto's branch."""
    start = stored.head or claim.tip
    progress = Progress(tip=claim.tip, base=claim.tip, start=start, parents=(start,), head=stored.head)
    if stored.work:
        progress = _with_stored_work(claim, progress, stored.work, stored.ref)
    if progress.head:
        progress = history.merge_in(claim, progress, progress.head)
    if claim.ledger.delivery.pull:
        if any(item.kind == "conflict" for item in claim.feedback):
            progress = history.merge_in_tip(claim, progress)
    elif stored.work and _stands_on_removed_history(claim, progress, stored.work):
        moved = history.move_to_tip(claim, progress, stored.work.base)
        return _regated(claim, moved, even_if_it_passed=True)
    else:
        progress = history.merge_in_tip(claim, progress)
    progress = replace(progress, base=history.base_of(claim, progress.start, claim.tip))
    return _regated(claim, progress, even_if_it_passed=False)


def _with_stored_work(claim: TicketClaim, progress: Progress, work: Work, ref: str) -> Progress:
    """Decide whether it is the work in hand, or only history."""
    ledger, pushed = claim.ledger, history.is_pushed(claim, work, progress.head)
    current, passed = verdicts.is_current(work, ledger), verdicts.has_passed(work, ledger)
    if pushed:
        work = replace(work, last_pushed=work.commit)
    if not _may_go_on(claim, progress, work, pushed=pushed):
        if not passed and not pushed:
            work = verdicts.given_up(work)
        return replace(progress, past=work)
    if passed and work.task < ledger.attempts.task:  # a finished task, which the next builds on
        return steps.starting_from(replace(progress, past=work), work.commit)
    if not current:  # it is a start for the new request, but may never ship in its place
        work = replace(work, fallback=None)
    progress = replace(progress, work=work, stored_at=ref)
    if pushed:
        return progress
    return replace(steps.starting_from(progress, work.commit, work.parents), conflicts=work.conflicts)


def _may_go_on(claim: TicketClaim, progress: Progress, work: Work, *, pushed: bool) -> bool:
    current = verdicts.is_current(work, claim.ledger)
    if pushed:
        return current
    if claim.ledger.delivery.pull:
        return (
            current and bool(progress.head) and history.fits_the_pull(claim, work, progress.head, claim.tip)
        )
    return True  # even for a new instruction, the work so far is the better start


def _stands_on_removed_history(claim: TicketClaim, progress: Progress, work: Work) -> bool:
    contains = claim.workspace.contains
    return not contains(claim.tip, work.base) and contains(progress.start, work.base)


def _regated(claim: TicketClaim, progress: Progress, *, even_if_it_passed: bool) -> Progress:
    """Work that awaits its verdict goes back to the gates if newer commits have changed its files."""
    work = progress.work
    if not work or not verdicts.is_current(work, claim.ledger):
        return progress
    if (progress.start, progress.base) == (work.commit, work.base):
        return progress
    could_ship = work.status == "improve" or verdicts.has_passed(work, claim.ledger)
    if work.status in ("pending", "gated") or (even_if_it_passed and could_ship):
        return history.for_the_gates(claim, progress)
    return progress
