"""Work on GitHub, so that none is paid for twice (promise 3).

refs/otto/work/N is the commit. refs/otto/gated/N is a commit on top of it, whose message is the `Work`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from otto.loop.claim import TicketClaim
from otto.loop.run import Run
from otto.model.errors import Interrupted, LeaseLost, Outage, Refused
from otto.model.formats import dump_work, load_work
from otto.model.ledger import Ledger
from otto.model.work import Progress, Work, gated_ref, work_ref
from otto.rules import spending, verdicts
from otto.rules.paths import Layout

MOST_SCREENINGS = 10  # a change that is too large names one file at a time
STORE_TRIES = 6  # with waits from half a minute, doubled each time: a quarter of an hour in all


def stored_work(run: Run, ledger: Ledger, record: str | None) -> Work | None:
    """What the commit at the gated ref holds, if that is about the ledger's branch."""
    work = load_work(run.tools.workspace.message(record)) if record else None
    return work if work and work.branch in (ledger.plan.branch, ledger.plan.former_branch) else None


def store(claim: TicketClaim, progress: Progress) -> Progress:
    """The work exists only on this machine, so it is worth waiting for a GitHub that is down."""
    patiently = Retrying(
        retry=retry_if_exception_type(Outage),
        stop=stop_after_attempt(STORE_TRIES),
        wait=wait_exponential(multiplier=30),
        sleep=claim.run.clock.sleep,
        reraise=True,
    )
    return patiently(_store_once, claim, progress)


@contextmanager
def stored_if_cut_short(claim: TicketClaim, progress: Progress) -> Iterator[None]:
    """Whatever ends the work early, such as a cap, a signal or a person, the progress is stored first."""
    try:
        yield
    except LeaseLost:
        raise
    except (Exception, Interrupted):
        store_in_haste(claim, progress)
        raise


def store_in_haste(claim: TicketClaim, progress: Progress) -> None:
    """One try. If GitHub is down and good work is lost by that, its attempt is not counted."""
    work = progress.work
    if not work or not progress.store_due:
        return
    try:
        _store_once(claim, progress)
    except Outage:
        if not progress.stored_at and not verdicts.red(work) and not work.unfinished:
            claim.update(spending.refunded(claim.ledger))


def push_to_branch(claim: TicketClaim, work: Work) -> None:
    """The record goes along. If that is what GitHub refuses, it gets the default branch's files."""
    try:
        _push(claim, work, {claim.branch_ref: work.commit}, record_on=work.commit)
    except Refused:
        if not (tip := _newer_default_tip(claim, work)):
            raise
        _push(claim, work, {claim.branch_ref: work.commit}, record_on=tip)


def not_the_authors(claim: TicketClaim, progress: Progress, work: Work) -> list[str]:
    """Paths that the gates pass over: the card, and protected files that people changed on the branch."""
    paths = [claim.ledger.plan.card] if claim.ledger.plan.card else []
    if progress.head:
        changes, layout = claim.workspace.changes, Layout(claim.run.policy)
        own = {change.path for change in changes(progress.head, work.commit)}
        others = (change.path for change in changes(work.base, work.commit) if change.path not in own)
        paths += filter(layout.protects, others)
    return paths


def fit_to_be_stored(claim: TicketClaim, progress: Progress, start: str, tree: str) -> str:
    """Half-done work may hold a scratch file that is never pushed, which must not cost all the rest."""
    workspace, edited = claim.workspace, {change.path for change in claim.workspace.changes(start, tree)}
    for _ in range(MOST_SCREENINGS):
        commit = workspace.commit(tree, progress.parents, "Work so far")
        problems = claim.run.tools.gates.screen(progress.base, commit)
        paths = edited & {problem.subject for problem in problems if problem.weight == "forbidden"}
        if not paths:
            break
        claim.run.journal.emit("note", text=f"These edits cannot be kept: {', '.join(sorted(paths)[:10])}.")
        tree, edited = workspace.overlay(tree, start, paths), edited - paths
    return tree


def _store_once(claim: TicketClaim, progress: Progress) -> Progress:
    """Work that may not be pushed, or that GitHub refuses, goes on without being stored."""
    work, tried = progress.work, replace(progress, store_due=False)
    assert work
    ignore = not_the_authors(claim, progress, work)
    problems = claim.run.tools.gates.screen(work.base, work.commit, ignore=ignore)
    if any(problem.weight == "forbidden" or problem.rule == "empty" for problem in problems):
        return tried
    try:
        return replace(tried, stored_at=_push_to_own_refs(claim, work))
    except Refused as refusal:
        claim.run.journal.emit("note", text=f"The work could not be stored. {refusal}")
        return tried


def _push_to_own_refs(claim: TicketClaim, work: Work) -> str:
    """Returns the ref that fetches the commit."""
    try:
        _push(claim, work, {work_ref(claim.number): work.commit}, record_on=work.commit)
        return work_ref(claim.number)
    except Refused:
        if not (tip := _newer_default_tip(claim, work)):
            raise
        _push(claim, work, {}, record_on=tip)
        return gated_ref(claim.number)


def _newer_default_tip(claim: TicketClaim, work: Work) -> str | None:
    """GitHub may refuse a ref whose workflows differ from the default branch's, whoever changed them."""
    tip = claim.run.tip_of(claim.run.repository.default_branch)
    return None if claim.workspace.contains(work.commit, tip) else tip


def _push(claim: TicketClaim, work: Work, updates: dict[str, str], *, record_on: str) -> None:
    """The record has the files of `record_on`, and its parents keep the work's commits from being lost."""
    work = replace(work, branch=claim.ledger.plan.branch, bill=spending.bill(claim.ledger))
    parents = dict.fromkeys(each.commit for each in (work, work.fallback) if each)
    record = claim.workspace.commit(record_on, list(parents), dump_work(work))
    claim.run.tools.lease.push({**updates, gated_ref(claim.number): record})
