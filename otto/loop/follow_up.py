"""Follow-up on an open pull request: reviews, instructions, red checks and conflicts."""

from dataclasses import replace

from otto.loop import approval, guard, history, reconcile, resume, ship
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Withdrawn
from otto.loop.handling import claim_ticket, handle
from otto.loop.run import Run
from otto.model.ledger import Ask, TicketState
from otto.model.work import Work
from otto.rules import feedback as rules
from otto.rules import markers, stages, verdicts
from otto.rules.feedback import Feedback
from otto.rules.switches import TicketResult
from otto.text import clean, pull
from otto.text.excerpt import excerpt
from otto.text.render import render


def follow_up(run: Run) -> None:
    for state in list(run.backlog.states.values()):
        with run.passing_over_trouble(state.number):
            if not run.concerns(state.number) or not rules.follows_up(state, run.people):
                continue
            if state.ledger.follow_ups.round or _feedback(run, state, logs=False):
                _follow_up_on(run, state.number)


def _follow_up_on(run: Run, number: int) -> None:
    run.phase("GUARD")
    run.check_switches()
    claim = claim_ticket(run, number)
    if not rules.follows_up(claim.state, run.people):
        return
    feedback, under_way = _feedback(run, claim.state, logs=True), claim.ledger.follow_ups.round
    if under_way:  # what was asked for since then waits for the next round
        feedback = [item for item in feedback if item.key in under_way or not item.asked]
    if feedback or under_way:
        guard.check_base(claim)
        handle(replace(claim, feedback=tuple(feedback)), _round)
        run.check_switches()


def _feedback(run: Run, state: TicketState, *, logs: bool) -> list[Feedback]:
    found, request = rules.asked_for(state, run.people), state.pull
    assert request
    if not request.draft:  # a person marked it ready, and so took it over
        return found
    if request.red and f"ci:{request.head}" not in state.ledger.follow_ups.handled:
        red = run.github.red_checks(request.head, logs=logs)
        on_base = run.github.red_checks(run.tip_of(request.base), logs=False)
        if texts := [f"{name}\n{excerpt(log)}" for name, log in red.items() if name not in on_base]:
            found.append(Feedback(f"ci:{request.head}", "a red check", "\n\n".join(texts[:5]), asked=False))
    if request.may_conflict:
        refs = (f"refs/heads/{state.ledger.plan.branch}", f"refs/heads/{request.base}")
        tips = run.tools.workspace.fetch(*refs)
        if len(tips) == 2 and (paths := run.tools.workspace.merge(*(tips[ref] for ref in refs))[1]):
            source = f"a conflict with {request.base}"
            found.append(Feedback(f"conflict:{request.head}", source, "\n".join(paths), asked=False))
    return found


def _round(claim: TicketClaim) -> TicketResult:
    stored = resume.fetch_stored(claim)
    work = stored.work
    if not stored.head:
        raise Withdrawn
    if not claim.ledger.follow_ups.round:
        _begin(claim)
    elif work and verdicts.is_current(work, claim.ledger) and history.is_pushed(claim, work, stored.head):
        return _reply(claim, work, work.summary)  # the round was cut off after its push
    elif not claim.feedback:  # it was withdrawn, or a person dealt with it
        claim.update(stages.without_round(claim.ledger))
        raise Withdrawn
    if work:
        _check_history(claim, work, stored.head)
    progress = ship.execute_and_push(claim, resume.load_progress(claim, stored))
    if progress.answer is not None:
        return _reply(claim, None, progress.answer)
    assert progress.work
    return _reply(claim, progress.work, progress.work.summary)


def _begin(claim: TicketClaim) -> None:
    ledger, asked = claim.ledger, any(item.asked for item in claim.feedback)
    rounds = ledger.follow_ups.unasked
    if not asked and rounds >= claim.run.policy.limits.follow_ups:
        left = clean.line(" and ".join(item.source for item in claim.feedback), 300)
        raise Blocked(
            f"Pull request #{ledger.delivery.pull} still has {left} after {rounds} rounds of repair."
        )
    claim.update(stages.with_round(ledger, tuple(item.key for item in claim.feedback), asked=asked))


def _check_history(claim: TicketClaim, work: Work, head: str) -> None:
    """Otto never rewrites its branch, so only a person can take out what they took out of the base."""
    contains, same_base = claim.workspace.contains, (work.base_branch or claim.run.base) == claim.base_branch
    if not same_base or contains(claim.tip, work.base) or not contains(head, work.base):
        return
    what = "going on with the branch as it is"
    ask = Ask(gate="change", digest=markers.digest("removed", work.base), what=what)
    why = (
        f"Commit {work.base[:7]} has left the history of {clean.code(claim.base_branch)}, "
        f"and pull request #{claim.ledger.delivery.pull} would bring it back."
    )
    detail = (
        "Rebase the branch, or close the pull request so that Otto starts anew, and then remove the label. "
        f"An approval means {what}."
    )
    approval.require(claim.run, claim.number, ask, why, detail)


def _reply(claim: TicketClaim, work: Work | None, summary: str) -> TicketResult:
    state = claim.state
    assert state.pull
    if work and (body := pull.refreshed(state.pull.body, pull.body(state, work))) and body != state.pull.body:
        claim.run.github.edit_pull(state.pull.number, body)
    about = pull.about(state, work) if work else {"work": None}
    sources = dict.fromkeys(rules.source_of(key, claim.feedback) for key in state.ledger.follow_ups.round)
    reply = render("reply", sources=sources, summary=summary, most=8, **about)
    ledger = stages.with_failure(stages.round_handled(state.ledger), "")
    ledger = stages.with_note(state, ledger, reply, on_pull=True)
    said = f"Otto pushed {work.commit} for this." if work else "Otto changed nothing for this: see its reply."
    for thread in dict.fromkeys(item.thread for item in claim.feedback if item.thread):
        ledger = stages.with_note(state, ledger, said, on_pull=True, thread=thread)
    reconcile.transition(claim.run, claim.number, ledger)
    return TicketResult("updated", work.evidence.proof if work else None)
