"""A ticket's commit messages, title and body, by the house rules."""

import json
from collections.abc import Sequence

from otto.loop.agents import agent_for
from otto.loop.claim import TicketClaim
from otto.model.answers import Section
from otto.model.drafts import TrialMerge
from otto.model.work import Progress, Work
from otto.rules import refusals
from otto.text import form, pull
from otto.text.commit import Wording
from otto.text.render import render


def commit_message(claim: TicketClaim, work: Work) -> str:
    """The issue's title is the last resort, and was held against the rules before anything was spent."""
    step = f"Answer {claim.feedback[0].source}" if claim.feedback else claim.ledger.task
    said = work.commit_subject if step else work.title
    message = _wording(claim).message([said, step, claim.ticket.title], work.commit_body)
    return claim.run.secrets.redact(message)


def message_for_the_whole(claim: TicketClaim, work: Work) -> str:
    message = _wording(claim).message([work.title, claim.ticket.title], work.whole_summary)
    return claim.run.secrets.redact(message)


def title(claim: TicketClaim, said: str) -> str:
    return _wording(claim).title([said, claim.ticket.title])


def body(claim: TicketClaim, work: Work, title: str, trials: Sequence[TrialMerge]) -> str:
    changes = claim.workspace.changes(work.base, work.commit)
    template = claim.run.secrets.redact(claim.run.house.template(claim.tip))
    return pull.body(claim.state, work, title=title, changes=changes, template=template, trials=trials)


def for_the_author(claim: TicketClaim, progress: Progress) -> str:
    """What the prompt says about the title, the summary, the commit and the template."""
    wording, template = _wording(claim), claim.run.house.template(claim.tip)
    so_far, request = progress.work or progress.past, claim.state.pull
    headings = form.for_the_agent(template) if template else []
    return render(
        "_manners",
        style=wording.style,
        room=wording.room,
        is_a_part=bool(claim.feedback or claim.ledger.task),
        is_follow_up=bool(claim.feedback),
        template=template.strip(),
        headings=json.dumps(dict.fromkeys(headings, "..."), ensure_ascii=False) if headings else "",
        demands=dict.fromkeys(map(refusals.demand, (*wording.style.branch_rules, *wording.style.base_rules))),
        title=request.title if request else so_far.title if so_far else "",
        summary=so_far.whole_summary if so_far else "",
        sections={section.heading: section.text for section in so_far.sections} if so_far else {},
    )


def with_sections(old: Sequence[Section], new: Sequence[Section]) -> tuple[Section, ...]:
    return tuple({form.name_of(each.heading): each for each in (*old, *new)}.values())


def _wording(claim: TicketClaim) -> Wording:
    house, plan = claim.run.house, claim.ledger.plan
    style = house.style(claim.tip, claim.base_branch)
    kind = plan.triage.kind if plan.triage else None
    return house.wording(style, claim.number, kind, agent_for(claim, "implement").name)
