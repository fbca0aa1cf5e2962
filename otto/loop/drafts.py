"""Otto's open drafts must be worth having together, so each new one is tried against the others."""

from dataclasses import replace

from otto.loop import history, storage
from otto.loop.claim import TicketClaim
from otto.loop.endings import Withdrawn
from otto.model.drafts import TrialMerge
from otto.model.work import Progress, Work
from otto.ports import Workspace
from otto.rules import queue


def trial_merges(claim: TicketClaim, work: Work) -> list[TrialMerge]:
    """Onto the base as it is now. They cost nothing where no other pull request is open."""
    others = {
        state.pull.number: f"refs/heads/{state.ledger.plan.branch}"
        for state in queue.with_open_pull(claim.run.backlog.states.values())
        if state.pull and state.number != claim.number and state.pull.base == claim.base_branch
    }
    if not others:
        return []
    base, workspace = f"refs/heads/{claim.base_branch}", claim.workspace
    tips = workspace.fetch(base, *others.values())
    tip = tips.get(base, claim.tip)
    ours = _merged(workspace, tip, work.commit)
    trials = []
    for pull, ref in sorted(others.items()):
        head = tips.get(ref)
        if not head or workspace.contains(tip, head):  # it was closed or merged a moment ago
            continue
        if ours and (theirs := _merged(workspace, tip, head)):
            paths = {*workspace.merge(ours, head)[1], *workspace.merge(theirs, work.commit)[1]}
            trials.append(TrialMerge(pull, head, tuple(sorted(paths))))
        else:
            trials.append(TrialMerge(pull, head, tried=False))
    return trials


def make_room(claim: TicketClaim, progress: Progress) -> Progress | None:
    """Before a ticket's first push. None if the work can go out, or else the work back before the gates.

    Work that conflicts with another draft is stored, and its ticket waits in the queue.
    """
    work, ledger = progress.work, claim.ledger
    assert work
    if ledger.delivery.pull or history.is_pushed(claim, work, progress.head):
        return None
    waits_for = tuple(trial.pull for trial in trial_merges(claim, work) if trial.conflicts)
    if not waits_for and ledger.plan.waits_for and not _merged(claim.workspace, progress.tip, work.commit):
        return _onto_the_merged_draft(claim, replace(progress, work=replace(work, fallback=None)))
    if waits_for and progress.store_due:
        progress = storage.store(claim, progress)
    if not progress.stored_at:  # waiting would lose the work, so the draft goes out and names the conflict
        waits_for = ()
    planned, why = replace(claim.ledger.plan, waits_for=waits_for), queue.conflict_note(waits_for)
    claim.update(replace(claim.ledger, plan=planned, why=why if waits_for else ""))
    if waits_for:
        raise Withdrawn
    return None


def _onto_the_merged_draft(claim: TicketClaim, progress: Progress) -> Progress:
    """The conflict is no failure of the author's, so resolving it gets attempts of its own."""
    claim.save(replace(claim.ledger, attempts=replace(claim.ledger.attempts, used=0)))
    return history.for_the_gates(claim, history.merge_in_tip(claim, progress))


def _merged(workspace: Workspace, tip: str, commit: str) -> str | None:
    """The base after a merge of that commit. None if they conflict."""
    tree, conflicts = workspace.merge(tip, commit)
    return None if conflicts else workspace.commit(tree, (tip, commit), "Trial merge")
