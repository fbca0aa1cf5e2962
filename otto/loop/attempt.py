"""One attempt by the author: entered in the ledger before it starts, and its cost when it ends."""

from typing import Literal

from pydantic import ValidationError

from otto.loop import ask, plan, reconcile
from otto.loop.job import Job
from otto.model.answers import Implementation
from otto.model.evidence import Evidence
from otto.model.jobs import Reply
from otto.model.tickets import Label
from otto.model.work import Work
from otto.ports import Copy
from otto.rules import feedback, stack, stages, verdicts
from otto.rules.repairs import Move
from otto.text import clean
from otto.text.excerpt import excerpt

Result = Literal["changed", "unchanged", "failed"]


def attempt(job: Job) -> Result:
    """After "changed", the work waits for the gates in `job.work`."""
    run = job.run
    run.phase("EXECUTE")
    run.check_budget()
    is_first = "author" not in job.copies
    copy, failure = _working_copy(job), job.ledger.failure
    job.confirm(if_stale=is_first)
    _enter(job)
    before = job.ledger.cost_usd
    reply = ask.call(job, "implement", _prompt(job, failure), copy.place)
    job.jot(running="gates", last_usd=job.ledger.cost_usd - before)
    result = _take_in(job, reply, copy, failure)
    run.board.save(job.number)
    return result


def _take_in(job: Job, reply: Reply, copy: Copy, last_failure: str) -> Result:
    if reply.failure:  # its half-made edits go with the next checkout
        job.jot(running="", failure=f"{reply.failure}\n{excerpt(reply.text, 1500)}")
        return "failed"
    answer = _answer(reply)
    tree = plan.with_card(job, copy.tree(), done=job.ledger.step + 1)
    job.summary = answer.summary
    only_talk = job.feedback and job.parents == (job.head,) and not answer.questions
    if only_talk and not job.run.tools.workspace.changes(job.head, tree):
        return "unchanged"
    job.work, job.conflicts = _work(job, tree, answer, last_failure), ()
    return "changed"


def _working_copy(job: Job) -> Copy:
    workspace = job.run.tools.workspace
    if "author" not in job.copies:
        job.run.tools.gates.prepare(job.copy("author", job.base), job.base)
    tree = plan.with_card(job, job.start, done=job.ledger.step)
    return job.copy(
        "author", job.start if tree == job.start else workspace.commit(tree, job.parents, "Work so far")
    )


def _enter(job: Job) -> None:
    if not job.feedback:  # these go into the prompt now, and so are no feedback on the pull request later
        told = [item.key for item in feedback.instructions(job.case, job.run.people)]
        job.jot(handled=tuple(dict.fromkeys([*job.ledger.handled, *told])))
    ledger = job.ledger
    counts = {"attempts": ledger.attempts + 1, "retries": ledger.retries + (ledger.attempts > 0)}
    entered = stages.enter(job.case, "working") if ledger.stage == "queued" else ledger
    job.run.board.save(job.number, entered.but(running="attempt", failure="", **counts))
    if ledger.stage == "queued":
        reconcile.apply(job.run, job.number, Move(Label.IN_PROGRESS, add=True))
    job.run.journal.emit("attempt", number=job.ledger.attempts, task=job.steps[job.ledger.step])


def _prompt(job: Job, failure: str) -> str:
    repository, work = job.run.repository, job.work
    return ask.prompt(
        job,
        "implement",
        ledger=job.ledger,
        stack=stack.detect(repository.root, repository.files).name,
        gates=job.run.policy.gates,
        task=job.steps[job.ledger.step],
        feedback=job.feedback,
        conflicts=job.conflicts,
        failure=failure,
        work=work,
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


def _commit(job: Job, tree: str) -> Evidence:
    run, task = job.run, job.steps[job.ledger.step]
    subject = f"Answer {job.feedback[0].source}" if job.feedback else task or job.ticket.title
    message = f"{clean.title(subject, 72)}\n\nFor issue #{job.number}.\n"
    if run.policy.signoff:
        message += f"\nSigned-off-by: {run.repository.login} <{run.repository.email}>\n"
    job.start = run.tools.workspace.commit(tree, job.parents, run.secrets.redact(message))
    return Evidence(base=job.base, commit=job.start)


def restate(job: Job, work: Work) -> Work:
    """The same work as a commit on top of whatever was merged in since, ready for the gates."""
    evidence = _commit(job, job.start)
    built_on = {"parents": job.parents, "head": job.head, "budgets": job.ledger.budgets}
    return work.but(evidence=evidence, verdict="pending", **built_on)


def _work(job: Job, tree: str, answer: Implementation, failure: str) -> Work:
    ledger, last, task = job.ledger, job.work, job.steps[job.ledger.step]
    evidence = _commit(job, tree)
    changed = not task or any(
        c.path != ledger.card for c in job.run.tools.workspace.changes(job.parents[0], tree)
    )
    work = Work(
        branch=ledger.branch,
        serial=ledger.serial,
        budgets=ledger.budgets,
        digest=ledger.digest,
        step=ledger.step,
        parents=job.parents,
        head=job.head,
        verdict="pending",
        evidence=evidence,
        summary=answer.summary or (last.summary if last else ""),
        questions=answer.questions,
    )
    work = verdicts.with_history(work, last, job.past, ledger)
    given = tuple(
        each for each in answer.dispositions if last and any(each.id == f.id for f in last.findings)
    )
    for disposition in given:
        job.run.journal.emit("disposition", **disposition.model_dump())
    return work.but(
        rounds=(*work.rounds[:-1], work.rounds[-1].but(dispositions=given)) if given else work.rounds,
        setbacks=(*work.setbacks, *failure.splitlines()[:1]),
        idle=(*(other for other in work.idle if other != task), *([] if changed else [task])),
    )
