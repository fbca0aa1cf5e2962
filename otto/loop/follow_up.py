"""Follow-up on an open pull request: reviews, instructions, red checks, conflicts, a rewritten base."""

from dataclasses import replace

from otto.loop import (
    delivery,
    describe,
    guard,
    history,
    reconcile,
    red_checks,
    replies,
    resume,
    ship,
    storage,
)
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Withdrawn
from otto.loop.handling import claim_ticket, handle
from otto.loop.red_checks import Notice
from otto.loop.run import Run
from otto.model.answers import Implementation
from otto.model.ledger import Ask, Ledger, TicketState
from otto.model.work import Progress, Work, gated_ref
from otto.rules import feedback as rules
from otto.rules import markers, stages, verdicts
from otto.rules.feedback import Feedback
from otto.rules.switches import TicketResult
from otto.text import clean
from otto.text.render import render


def follow_up(run: Run) -> None:
    for state in list(run.backlog.states.values()):
        with run.passing_over_trouble(state.number):
            if not run.concerns(state.number) or not rules.follows_up(state, run.people):
                continue
            if _is_due(run, state):
                _follow_up_on(run, state.number)


def _is_due(run: Run, state: TicketState) -> bool:
    if state.ledger.follow_ups.round or any(_feedback(run, state, logs=False)):
        return True
    return rules.may_hold_removed_commit(state) and _removed_commit(run, state) is not None


def _follow_up_on(run: Run, number: int) -> None:
    run.phase("GUARD")
    run.check_switches()
    claim = claim_ticket(run, number)
    if not rules.follows_up(claim.state, run.people):
        return
    feedback, notices = _feedback(run, claim.state, logs=True)
    if notices:
        _give_notice(claim, notices)
    if under_way := claim.ledger.follow_ups.round:  # what was said since then waits for the next round
        feedback = [item for item in feedback if item.key in under_way or not item.comment]
    else:
        feedback = feedback[: rules.MOST_IN_A_ROUND]
    if feedback or under_way or _removed_commit(run, claim.state):
        handle(replace(claim, feedback=tuple(feedback)), _round)
        run.check_switches()


def _feedback(run: Run, state: TicketState, *, logs: bool) -> tuple[list[Feedback], list[Notice]]:
    asked, request = rules.asked_for(state, run.people), state.pull
    assert request
    if not request.draft:  # a person marked it ready, and so took it over
        return asked, []
    red, notices = red_checks.look(run, state, logs=logs)
    findings = rules.findings_of_bots(state, run.people, run.policy.review_bots)
    follow_ups = state.ledger.follow_ups
    if findings and not (asked or follow_ups.round) and follow_ups.unasked >= run.policy.limits.follow_ups:
        notices.append(_out_of_rounds(state, findings))
        findings = []
    return [*_conflicts(run, state), *red, *asked, *findings], notices


def _conflicts(run: Run, state: TicketState) -> list[Feedback]:
    request = state.pull
    if not request or not request.may_conflict:
        return []
    refs = (f"refs/heads/{state.ledger.plan.branch}", f"refs/heads/{request.base}")
    tips = run.tools.workspace.fetch(*refs)
    if len(tips) < 2 or not (paths := run.tools.workspace.merge(*(tips[ref] for ref in refs))[1]):
        return []
    source = f"a conflict with {request.base}"
    return [Feedback(f"conflict:{request.head}", source, asked=False, text="\n".join(paths))]


def _out_of_rounds(state: TicketState, findings: list[Feedback]) -> Notice:
    """A bot's findings are advice, so they block nothing."""
    told = f"findings:{state.ledger.attempts.budgets}"
    text = (
        "Otto has used the rounds that `limits.follow_ups` gives it, so it leaves further findings of review "
        "bots to you. Reply `/otto` in a thread to have that one taken up."
    )
    return Notice(
        (told, *(item.key for item in findings)), "" if told in state.ledger.follow_ups.handled else text
    )


def _give_notice(claim: TicketClaim, notices: list[Notice]) -> None:
    ledger = stages.with_handled(claim.ledger, tuple(key for notice in notices for key in notice.keys))
    if text := "\n\n".join(notice.text for notice in notices[:10] if notice.text):
        ledger = stages.with_note(claim.state, ledger, text, on_pull=True)
    reconcile.transition(claim.run, claim.number, ledger)


def _round(claim: TicketClaim) -> TicketResult:
    if question := _removed_commit(claim.run, claim.state):
        raise question
    guard.check_base(claim)
    stored = resume.fetch_stored(claim)
    work = stored.work
    if not stored.head:
        raise Withdrawn
    under_way = claim.ledger.follow_ups.round
    is_of_this_round = under_way and work and verdicts.is_current(work, claim.ledger)
    if work and is_of_this_round and history.is_pushed(claim, work, stored.head):
        return _report_work(claim, work)  # the round was cut off after its push
    if not claim.feedback:  # it was withdrawn, or a person dealt with it
        claim.update(stages.without_round(claim.ledger))
        raise Withdrawn
    delivery.check_follow_up(claim, stored.head)
    if not under_way:
        _begin(claim)
    progress = ship.execute_and_push(claim, resume.load_progress(claim, stored))
    if progress.answer is not None:
        return _report_answer(claim, progress, progress.answer)
    assert progress.work
    return _report_work(claim, progress.work)


def _begin(claim: TicketClaim) -> None:
    ledger, asked = claim.ledger, any(item.asked for item in claim.feedback)
    rounds = ledger.follow_ups.unasked
    if not asked and rounds >= claim.run.policy.limits.follow_ups:
        left = clean.line(" and ".join(item.source for item in claim.feedback), 300)
        raise Blocked(
            f"Pull request #{ledger.delivery.pull} still has {left} after {rounds} rounds of repair."
        )
    claim.update(stages.with_round(ledger, tuple(item.key for item in claim.feedback), asked=asked))


def _removed_commit(run: Run, state: TicketState) -> Blocked | None:
    """Otto never rewrites its branch, so only a person can take out what they took out of the base."""
    request, workspace = state.pull, run.tools.workspace
    assert request
    refs = (f"refs/heads/{state.ledger.plan.branch}", f"refs/heads/{request.base}", gated_ref(state.number))
    tips = workspace.fetch(*refs)
    head, tip, record = map(tips.get, refs)
    work = storage.stored_work(run, state.ledger, record)
    if not (head and tip and work) or (work.base_branch or run.base) != request.base:
        return None
    if workspace.contains(tip, work.base) or not workspace.contains(head, work.base):
        return None
    # The digest names both ends of what was removed, so that a further removal is asked about too.
    digest = markers.digest("removed", workspace.merge_base(work.base, tip), work.base)
    if digest in state.ledger.approvals.given:
        return None
    what = "going on with the branch as it is"
    why = (
        f"Commit {work.base[:7]} has left the history of {clean.code(request.base)}, "
        f"and pull request #{request.number} would bring it back."
    )
    detail = (
        "Rebase the branch, or close the pull request so that Otto starts anew, and then remove the label. "
        f"An approval means {what}."
    )
    return Blocked(why, detail, Ask(gate="change", digest=digest, what=what))


def _report_work(claim: TicketClaim, work: Work) -> TicketResult:
    ship.refresh_pull(claim, work, work.title)
    ledger = stages.with_built_on(_after_the_round(claim.ledger), work.base)
    ledger = replies.with_replies(claim.state, ledger, claim.feedback, work, work.replies, work.news)
    reconcile.transition(claim.run, claim.number, ledger)
    return TicketResult("updated", work.evidence.proof)


def _report_answer(claim: TicketClaim, progress: Progress, answer: Implementation) -> TicketResult:
    """No file changed, though the title or the description may."""
    is_reworded = ship.refresh_pull(claim, _reworded(claim, progress, answer), answer.title)
    state, ledger = claim.state, _after_the_round(claim.ledger)
    ledger = replies.with_replies(state, ledger, claim.feedback, None, answer.replies, answer.summary)
    if answer.new_summary and not is_reworded:
        ledger = stages.with_note(state, ledger, render("description_stays", answer=answer), on_pull=True)
    reconcile.transition(claim.run, claim.number, ledger)
    return TicketResult("updated")


def _reworded(claim: TicketClaim, progress: Progress, answer: Implementation) -> Work | None:
    """Otto's last pushed work with the new words. They are stored, since later rounds build on them."""
    work = progress.past
    if not work or not (answer.new_summary or answer.sections):
        return None
    if not history.is_pushed(claim, work, progress.head):
        return None
    work = replace(work, sections=describe.with_sections(work.sections, answer.sections))
    if answer.new_summary:
        work = replace(work, summary=answer.new_summary, is_whole=True)
    storage.store(claim, replace(progress, work=work))
    return work


def _after_the_round(ledger: Ledger) -> Ledger:
    return stages.with_failure(stages.round_handled(ledger), "")
