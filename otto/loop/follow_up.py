"""Follow-up on an open pull request: reviews, instructions, red checks and conflicts."""

from otto.loop import attempt, claim, reconcile
from otto.loop.endings import Blocked, Withdrawn
from otto.loop.execute import execute
from otto.loop.job import Job
from otto.loop.resume import resume
from otto.loop.run import Run
from otto.model.errors import Refused
from otto.model.events import Outcome
from otto.model.ledger import TicketState
from otto.model.work import Work
from otto.rules import feedback as rules
from otto.rules import stages
from otto.rules.feedback import Feedback
from otto.text import pull
from otto.text.excerpt import excerpt
from otto.text.render import render

CATCH_UPS = 3  # times that a person may push while one round is at work


def follow_up(run: Run) -> None:
    for case in list(run.board.cases.values()):
        if not run.concerns(case.number) or not rules.follows_up(case, run.people):
            continue
        if not case.ledger.round and not _feedback(run, case, logs=False):
            continue
        run.phase("GUARD")
        run.check_switches()
        job = claim.claim(run, case.number)
        if job and rules.follows_up(job.case, run.people):
            job.feedback = _feedback(run, job.case, logs=True)
            if job.feedback or job.ledger.round:
                claim.check_base(job)
                claim.attend(job, _round)
                run.check_switches()


def _feedback(run: Run, case: TicketState, *, logs: bool) -> list[Feedback]:
    found, request = rules.asked_for(case, run.people), case.pull
    assert request
    if not request.draft:  # a person marked it ready, and so took it over
        return found
    if request.red and f"ci:{request.head}" not in case.ledger.handled:
        red = run.github.red_checks(request.head, logs=logs)
        on_base = run.github.red_checks(claim.base_tip(run), logs=False)
        if texts := [f"{name}\n{excerpt(log)}" for name, log in red.items() if name not in on_base]:
            found.append(Feedback(f"ci:{request.head}", "a red check", "\n\n".join(texts[:5]), asked=False))
    if request.may_conflict:
        refs = (f"refs/heads/{case.ledger.branch}", f"refs/heads/{run.base}")
        tips = run.tools.workspace.fetch(*refs)
        if len(tips) == 2 and (paths := run.tools.workspace.merge(*(tips[ref] for ref in refs))[1]):
            source = f"a conflict with {run.base}"
            found.append(Feedback(f"conflict:{request.head}", source, "\n".join(paths), asked=False))
    return found


def _round(job: Job) -> Outcome:
    if job.ledger.round:  # a round that was cut off, or waited for a person
        job.feedback = [item for item in job.feedback if item.key in job.ledger.round or not item.asked]
        resume(job)
        if job.work and job.is_pushed(job.work):
            return _finish(job, job.work)
        if not job.feedback:  # it was withdrawn, or a person dealt with it
            job.jot(round=())
            raise Withdrawn
    else:
        _begin(job)
        resume(job)
    if not job.head:
        raise Withdrawn
    return _finish(job, _push(job))


def _begin(job: Job) -> None:
    ledger, unasked = job.ledger, not any(item.asked for item in job.feedback)
    if unasked and ledger.follow_ups >= job.run.policy.limits.follow_ups:
        left = " and ".join(item.source for item in job.feedback)
        raise Blocked(
            f"Pull request #{ledger.pull} still has {left} after {ledger.follow_ups} rounds of repair."
        )
    job.jot(
        round=tuple(item.key for item in job.feedback),
        serial=ledger.serial + 1,
        step=0,
        attempts=0,
        follow_ups=ledger.follow_ups + unasked,
        # A writer's request is a fresh budget.
        budget_from=ledger.budget_from if unasked else ledger.cost_usd,
    )


def _push(job: Job) -> Work | None:
    ref = f"refs/heads/{job.ledger.branch}"
    for _ in range(CATCH_UPS):
        work = execute(job)
        job.run.phase("SHIP")
        job.confirm()
        if work is None:
            return None
        head = job.run.tools.workspace.fetch(ref).get(ref)
        if head is None or not job.contains(head, job.head):  # deleted or rewritten: the next run starts over
            raise Withdrawn
        if job.contains(work.commit, head):
            try:
                job.push(work, ref)
                return work
            except Refused:
                if job.run.tools.workspace.fetch(ref).get(ref) == head:
                    raise
                continue
        # A person pushed meanwhile. Their commit goes underneath, and the gates run again.
        job.head = head
        job.start_from(work.commit, work.parents)
        job.build_on(head)
        job.work = attempt.restate(job, work)
    raise Withdrawn


def _finish(job: Job, work: Work | None) -> Outcome:
    case, ledger = job.case, job.ledger
    assert case.pull
    if work and (body := pull.refreshed(case.pull.body, pull.body(case, work))) and body != case.pull.body:
        job.run.github.edit_pull(case.pull.number, body)
    about = pull.about(case, work) if work else {"work": None}
    sources = dict.fromkeys(rules.source_of(key, job.feedback) for key in ledger.round)
    reply = render("reply", sources=sources, summary=work.summary if work else job.summary, most=8, **about)
    done = ledger.but(round=(), handled=(*ledger.handled, *ledger.round), running="", failure="")
    done = stages.with_note(case, done, reply, on_pull=True)
    said = f"Otto pushed {work.commit} for this." if work else "Otto changed nothing for this: see its reply."
    for thread in dict.fromkeys(item.thread for item in job.feedback if item.thread):
        done = stages.with_note(case, done, said, on_pull=True, thread=thread)
    reconcile.transition(job.run, job.number, done)
    return "updated"
