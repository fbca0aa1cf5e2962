"""TRIAGE: ask the agent whether the ticket is one clear job."""

from dataclasses import replace

from otto.loop import approval, calls, reconcile
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked
from otto.model.answers import Review, Triage
from otto.model.ledger import Filing, PendingIssue
from otto.rules import markers, splits, stages, trust
from otto.text import clean, protected
from otto.text.render import render


def triage(claim: TicketClaim) -> Triage:
    claim.run.phase("TRIAGE")
    if claim.ledger.approvals.required:
        ask = stages.task_ask(claim.state.ticket)
        approval.require(claim.run, claim.number, ask, "This task still waits for your approval.")
    answer = claim.ledger.plan.triage
    if not answer or claim.ledger.plan.digest != trust.text_digest(claim.state.ticket):
        answer = _ask(claim)
    if answer.verdict != "split" and claim.ledger.plan.awaits_review:
        return _reviewed(claim, answer)
    return answer


def split(claim: TicketClaim, answer: Triage) -> None:
    claim.confirm()
    parts = {part.title.casefold(): part for part in answer.subtasks}  # a second split reuses their issues
    needs = splits.prerequisites(answer.subtasks)
    drafts = tuple(
        PendingIssue(
            key=markers.digest(claim.number, title),
            title=clean.title(part.title, 200),
            body=f"The agent wrote this part.\n\n{clean.prose(part.body, 3000)}",
            after=tuple(markers.digest(claim.number, other) for other in needs[title]),
        )
        for title, part in parts.items()
    )
    ledger = stages.with_filing(claim.ledger, Filing(purpose="split", drafts=drafts))
    reconcile.transition(claim.run, claim.number, ledger)


def _ask(claim: TicketClaim) -> Triage:
    claim.confirm(if_stale=True)
    digest = trust.text_digest(claim.state.ticket)
    answer = calls.answer(claim, "triage", calls.prompt(claim, "triage"), claim.tip, Triage)
    if answer.verdict == "refuse":
        words = f" In its words: {clean.line(answer.reason, 200)}" if answer.reason else ""
        remedy = protected.remedy(" ".join([answer.reason, *answer.questions]), claim.run.policy)
        detail = "\n\n".join(filter(None, (render("plan", triage=answer), remedy)))
        raise Blocked(f"The agent declined this ticket.{words}", detail)
    if answer.verdict != "split":
        ledger, large = claim.ledger, answer.size == "l"
        planned = replace(ledger.plan, triage=answer.but(subtasks=()), digest=digest, awaits_review=large)
        claim.update(replace(ledger, plan=planned, attempts=replace(ledger.attempts, task=0)))
    return answer


def _reviewed(claim: TicketClaim, answer: Triage) -> Triage:
    """A critical finding about a plan is an open question. The others go to the author as advice."""
    prompt = calls.prompt(claim, "review", change=None, triage=answer)
    review = calls.answer(claim, "review", prompt, claim.tip, Review)
    questions, advice = list(answer.questions), [answer.reason]
    critical_first = sorted(review.findings, key=lambda finding: finding.severity != "critical")
    for finding in critical_first[:10]:
        claim.run.journal.emit("finding", **finding.model_dump())
        said = f"The plan's reviewer: {finding.text[:300]}"
        if finding.severity == "critical":
            questions.append(said)
        else:
            advice.append(said)
    answer = answer.but(questions=questions[-20:], reason="\n\n".join(filter(None, advice)), subtasks=())
    claim.update(replace(claim.ledger, plan=replace(claim.ledger.plan, triage=answer, awaits_review=False)))
    return answer
