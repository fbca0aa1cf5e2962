"""EXECUTE: one attempt by the author. What it leaves in the files becomes a commit for the gates."""

from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from otto.loop import calls, cards, describe, storage
from otto.loop.claim import TicketClaim
from otto.model.answers import Implementation
from otto.model.errors import Interrupted, OttoError
from otto.model.evidence import Evidence
from otto.model.jobs import Reply
from otto.model.work import MOST_PATHS, Progress, Work
from otto.ports import Copy
from otto.rules import feedback, spending, stages, steps, verdicts
from otto.stacks.names import name_of
from otto.text.excerpt import excerpt


def attempt(claim: TicketClaim, progress: Progress) -> Progress:
    run = claim.run
    is_first_of_this_run = "author" not in claim.had_the_copy
    run.phase("EXECUTE")
    run.check_caps()  # before setup takes its time
    start = _starting_point(claim, progress)
    copy = claim.copy("author", start)
    claim.confirm(if_stale=is_first_of_this_run)  # before a retry, always
    mark_as_working(claim)
    if not claim.feedback:  # these go into the prompt now, and so are no feedback on the pull request later
        told = tuple(item.key for item in feedback.instructions(claim.state, run.people))
        claim.update(stages.with_handled(claim.ledger, told))
    last_failure = claim.ledger.attempts.failure
    run.journal.emit("attempt", number=claim.ledger.attempts.used + 1, task=claim.ledger.task)

    try:
        reply = calls.call(claim, "implement", _prompt(claim, progress), copy.place)
    except Interrupted:
        with suppress(OttoError, OSError):
            storage.store_in_haste(claim, _keep_edits(claim, progress, copy, start))
        raise

    if reply.cut_short:
        return _keep_edits(claim, replace(progress, outage=reply if reply.outage else None), copy, start)
    if reply.failure:
        claim.update(stages.with_failure(claim.ledger, f"{reply.failure}\n{excerpt(reply.text, 1500)}"))
        # Files that filled the disk cannot be stored on it, and go with the next checkout.
        return _keep_edits(claim, progress, copy, start) if reply.broken_off else progress
    try:
        return _take_in(claim, progress, copy, reply, start, last_failure)
    except Interrupted:
        try:  # the files are paid for, and no second signal interrupts
            storage.store_in_haste(claim, _take_in(claim, progress, copy, reply, start, last_failure))
        except (OttoError, OSError):  # the work goes with the copy, which is not the ticket's fault
            claim.update(spending.refunded(claim.ledger))
        raise


def _take_in(
    claim: TicketClaim, progress: Progress, copy: Copy, reply: Reply, start: str, last_failure: str
) -> Progress:
    """The files become new work. In a follow-up that changed and merged nothing, only the words are kept."""
    answer, written = _answer(reply), copy.tree()
    tree = cards.with_card(claim, progress, written, done=claim.ledger.attempts.task + 1)
    merged_nothing = progress.parents == (progress.head,)
    may_be_an_answer = claim.feedback and merged_nothing and not answer.questions
    if may_be_an_answer and not claim.workspace.changes(progress.head, tree):
        return replace(progress, answer=answer)
    work = _with_history(claim, progress, _new_work(claim, progress, tree, answer), last_failure)
    undone = dict.fromkeys(reply.set_aside, "the agent's settings, which Otto put back as they were")
    work = _with_left_out(
        claim, work, {**copy.left_out, **undone, **cards.undone(claim, start, written, tree)}
    )
    work = _with_dispositions(claim, work, progress.work, answer)
    return steps.with_work(steps.starting_from(progress, work.commit, progress.parents), work)


def _keep_edits(claim: TicketClaim, progress: Progress, copy: Copy, start: str) -> Progress:
    """They are not for the gates. The next attempt starts from them, and is told what this one was."""
    written = cards.with_card(claim, progress, copy.tree(), done=claim.ledger.attempts.task)
    tree = storage.fit_to_be_stored(claim, progress, start, written)
    if not claim.workspace.changes(start, tree):
        return progress
    last, ledger = progress.work, claim.ledger
    work = _new_work(claim, progress, tree, Implementation())
    work = verdicts.with_history(work, last, progress.past, ledger)
    unfit = {each.path: "it may not be pushed" for each in claim.workspace.changes(tree, written)}
    work = _with_left_out(claim, work, {**copy.left_out, **unfit})
    if last and verdicts.is_current(last, ledger):
        work = replace(work, evidence=last.evidence.but(base=work.base, commit=work.commit))
    work = replace(work, status="retry", unfinished=True, conflicts=progress.conflicts)
    return steps.with_work(replace(progress, start=work.commit), work)


def mark_as_working(claim: TicketClaim) -> None:
    """The label follows with the next entry in the ledger, so that one write serves both."""
    if claim.ledger.stage == "queued":
        claim.update(stages.enter(claim.state, "working"))


def _starting_point(claim: TicketClaim, progress: Progress) -> str:
    tree = cards.with_card(claim, progress, progress.start, done=claim.ledger.attempts.task)
    if tree == progress.start:
        return progress.start
    return claim.workspace.commit(tree, progress.parents, "Work so far")


def _prompt(claim: TicketClaim, progress: Progress) -> str:
    repository, work = claim.run.repository, progress.work
    return calls.prompt(
        claim,
        "implement",
        ledger=claim.ledger,
        stack=name_of(repository.root),
        task=claim.ledger.task,
        feedback=claim.feedback,
        base=progress.base,
        conflicts=progress.conflicts,
        failure=claim.ledger.attempts.failure,
        work=work,
        manners=describe.for_the_author(claim, progress),
        problems=[*verdicts.red(work), *verdicts.held(work)] if work else [],
        disputes=verdicts.disputes(work) if work else {},
    )


def _answer(reply: Reply) -> Implementation:
    """The files are the answer, so a malformed one loses only its malformed parts."""
    fields = dict(reply.answer or {})
    if isinstance(fields.get("questions"), str):
        fields["questions"] = [fields["questions"]]
    try:
        return Implementation.model_validate(fields)
    except ValidationError as error:
        wrong = {detail["loc"][0] for detail in error.errors()}
        return Implementation.model_validate(
            {key: value for key, value in fields.items() if key not in wrong}
        )


def _new_work(claim: TicketClaim, progress: Progress, tree: str, answer: Implementation) -> Work:
    """What the answer does not say stands as the last attempt said it."""
    ledger, last, before = claim.ledger, progress.work, progress.work or progress.past
    replies = {reply.id: reply for reply in (*(last.replies if last else ()), *answer.replies)}
    titled = last if ledger.delivery.pull else before  # an open pull request keeps the title that it has
    work = Work(
        branch=ledger.plan.branch,
        base_branch=claim.base_branch,
        serial=ledger.attempts.serial,
        budgets=ledger.attempts.budgets,
        digest=ledger.plan.digest,
        task=ledger.attempts.task,
        parents=progress.parents,
        head=progress.head,
        evidence=Evidence(base=progress.base, commit=""),
        summary=answer.summary or (last.summary if last else ""),
        is_whole=bool(answer.title and answer.summary) or bool(last and last.is_whole),
        title=answer.title or (titled.title if titled else ""),
        commit_subject=answer.commit_subject or (last.commit_subject if last else ""),
        commit_body=answer.commit_body or (last.commit_body if last else ""),
        replies=tuple(replies.values()),
        questions=answer.questions,
        sections=describe.with_sections(before.sections if before else (), answer.sections),
        left_out=before.left_out if before else (),
    )
    commit = claim.workspace.commit(tree, progress.parents, describe.commit_message(claim, work))
    return replace(work, evidence=work.evidence.but(commit=commit))


def _with_history(claim: TicketClaim, progress: Progress, work: Work, last_failure: str) -> Work:
    """What it inherits, whether it repeats the last attempt, and whether its task changed nothing."""
    ledger, last, changes = claim.ledger, progress.work, claim.workspace.changes
    work = verdicts.with_history(work, last, progress.past, ledger)
    if last_failure:
        work = replace(work, setbacks=(*work.setbacks, last_failure.partition("\n")[0]))
    is_retry = last and verdicts.is_current(last, ledger) and last.budgets == work.budgets
    if last and is_retry and not last.unfinished and not changes(last.commit, work.commit):
        work = replace(work, same_as=verdicts.failure_digest(last))
    if ledger.task:
        idle = [task for task in work.idle if task != ledger.task]
        if all(change.path == ledger.plan.card for change in changes(progress.parents[0], work.commit)):
            idle.append(ledger.task)
        work = replace(work, idle=tuple(idle))
    return work


def _with_left_out(claim: TicketClaim, work: Work, left_out: dict[str, str]) -> Work:
    """A name may hold a secret too, or bytes that are no text."""
    names = claim.run.secrets.redact_all([*left_out])
    known = dict(work.left_out) | dict(zip(names, left_out.values(), strict=True))
    return replace(work, left_out=tuple(known.items())[:MOST_PATHS])


def _with_dispositions(claim: TicketClaim, work: Work, last: Work | None, answer: Implementation) -> Work:
    raised = {finding.id for finding in last.findings} if last else set()
    given = tuple(disposition for disposition in answer.dispositions if disposition.id in raised)
    if not given:
        return work
    for disposition in given:
        claim.run.journal.emit("disposition", **disposition.model_dump())
    return replace(work, rounds=(*work.rounds[:-1], work.rounds[-1].but(dispositions=given)))
