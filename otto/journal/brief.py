"""The one brief: what went wrong, what waits for a person, and what became of each ticket.

The terminal, the notice, the Actions summary, `status`, `inbox` and the page only lay it out.
Every text in it is plain and may be foreign, so each of them escapes it in its own way.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from otto.journal.report import Report, TicketFacts
from otto.journal.words import LogEvent, describe, money, outcome, proof_words, tone, unescaped
from otto.model.waiting import Waiting
from otto.rules.gates.words import counted
from otto.rules.switches import STOPS, StopReason
from otto.rules.waiting import sentences

_STOPS: dict[str, StopReason] = {str(name): reason for name, reason in STOPS.items()}
_UNKNOWN_STOP = StopReason("the run ended")
_NEEDS = {
    "review": "to review",
    "question": "has a question",
    "approval": "needs approval",
    "goal-plan": "has a plan to approve",
    "deployment": "is not deployed",
}


@dataclass(frozen=True)
class Entry:
    """A ticket, as in "#5 shipped as #9: Round totals"."""

    repo: str
    number: int | None
    name: str  # "#5", with its repository where there are several
    state: str = ""
    title: str = ""
    tone: str = ""
    url: str = ""
    lines: tuple[str, ...] = ()
    action: str = ""
    comment: str = ""  # Markdown, for a view that has room for it

    @property
    def heading(self) -> str:
        subject = f"{self.name} {self.state}".strip()
        if not (self.state and self.title):
            return f"{subject} {self.title}".strip()
        return f"{subject}: {self.title}"


@dataclass(frozen=True)
class Brief:
    alerts: tuple[str, ...]
    headline: str
    waiting: tuple[Entry, ...]
    tickets: tuple[Entry, ...]
    tickets_heading: str
    rest: Mapping[str, tuple[Entry, ...]]  # lists by their heading
    ending: tuple[tuple[str, str], ...]  # facts with their names

    @property
    def sections(self) -> dict[str, tuple[Entry, ...]]:
        found = {"Waiting for you": self.waiting, self.tickets_heading: self.tickets, **self.rest}
        return {heading: entries for heading, entries in found.items() if entries}


@dataclass(frozen=True)
class _Repository:
    """Of one repository's runs, those that the brief rests on."""

    prefix: str  # its name, where there are several
    newest: Report  # has the queue and the next step
    ended: Report  # says how Otto's last real run ended
    worked: Report  # has the tickets
    informed: Report  # knows what waits
    news: tuple[LogEvent, ...]  # of `worked`, and the runs since


def brief(reports: Sequence[Report], *, past: bool = False) -> Brief:
    """`reports` are oldest first, of any repositories. `past` is for a reader who has not just run them."""
    repositories = _repositories(reports)
    waiting = [entry for each in repositories for entry in _waiting(each)]
    tickets = [entry for each in repositories for entry in _tickets(each, each.worked)]
    started = min(each.worked.started for each in repositories if each.worked.tickets or not tickets)
    return Brief(
        alerts=tuple(alert for each in repositories for alert in _alerts(each)),
        headline=_headline(repositories),
        waiting=tuple(waiting),
        tickets=tuple(tickets),
        tickets_heading=f"Last run with work, {moment(started)}" if past else "This run",
        rest={
            "Other news" if past else "Also in this run": tuple(
                _news(each, event) for each in repositories for event in each.news
            ),
            "Eligible, in order": tuple(entry for each in repositories for entry in _eligible(each)),
            "Skipped": tuple(entry for each in repositories for entry in _skipped(each)),
        },
        ending=tuple(_ending(repositories, past=past)),
    )


def earlier(reports: Sequence[Report]) -> list[tuple[str, list[Entry]]]:
    """The tickets of the runs that the brief leaves out, newest first, under the time of each run."""
    repositories = {each.newest.repo.lower(): each for each in _repositories(reports)}
    found = []
    for report in reversed(reports):
        repository = repositories[report.repo.lower()]
        if report.tickets and report is not repository.worked:
            found.append((moment(report.started), list(_tickets(repository, report))))
    return found


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


def _repositories(reports: Sequence[Report]) -> list[_Repository]:
    by_name: dict[str, list[Report]] = {}
    for report in reports:
        by_name.setdefault(report.repo.lower(), []).append(report)
    found = []
    for runs in by_name.values():
        newest = runs[-1]
        real = [run for run in runs if not run.dry_run and run.stopped != "busy"]
        with_tickets = [run for run in runs if run.tickets]
        with_news = [run for run in runs if run.worked]
        worked = (with_tickets or with_news or runs)[-1]
        informed = [run for run in runs if run.waiting is not None]
        found.append(
            _Repository(
                prefix=newest.repo if len(by_name) > 1 else "",
                newest=newest,
                ended=real[-1] if real else newest,
                worked=worked,
                news=tuple(event for run in runs[runs.index(worked) :] for event in run.news),
                informed=informed[-1] if informed else newest,
            )
        )
    return found


def _alerts(repository: _Repository) -> Iterator[str]:
    if alert := _alert(repository.ended):
        yield alert
    # A failed smoke test blocks no ticket, since Otto files one to repair it.
    waiting = {item["number"] for item in repository.informed.waiting or ()}
    latest = {event["environment"]: event for event in repository.news if event["kind"] == "deployment"}
    for name, event in latest.items():
        if event["state"] != "success" and event.get("ticket") not in waiting:
            yield f"{repository.newest.repo}: the deployment of #{event.get('ticket')} to {name} failed."


def _alert(report: Report) -> str | None:
    in_hand = "".join(f" while it worked on #{n}" for n, ticket in report.tickets.items() if not ticket.done)
    if not report.ended:
        if report.running:
            return f"{report.repo}: Otto is still at work."
        return f"{report.repo}: the run was killed{in_hand}. {_STOPS['interrupted'].next}"
    stop = _STOPS.get(report.stopped, _UNKNOWN_STOP)
    if stop.then == "poll" or not stop.next:  # an ordinary end
        return f"{report.repo}: {report.error}" if report.error else None
    cause = report.error.partition("\n")[0]
    said = (f"{report.repo}: {stop.because}{in_hand} ({report.stopped}).", cause, stop.next)
    return " ".join(filter(None, said))


def _headline(repositories: Sequence[_Repository]) -> str:
    counts = Counter(
        ticket.done["outcome"] if ticket.done else _unfinished(each.worked)
        for each in repositories
        for ticket in each.worked.tickets.values()
    )
    facts = [", ".join(f"{number} {name}" for name, number in counts.items())]
    known = [each.informed.waiting for each in repositories if each.informed.waiting is not None]
    if (waiting := sum(map(len, known))) or len(known) == len(repositories):
        facts.append(f"{waiting or 'nothing'} waiting for you")
    names = ", ".join(each.newest.repo for each in repositories)
    return f"{names}: {'; '.join(filter(None, facts)) or 'no ticket was taken'}."


def _unfinished(report: Report) -> str:
    return "in progress" if report.running else "killed"


def _waiting(repository: _Repository) -> Iterator[Entry]:
    for item in repository.informed.waiting or ():
        state = _NEEDS.get(item["kind"], "is blocked")
        yield Entry(
            repository.newest.repo,
            item["number"],
            name=f"{repository.prefix}#{item['number']}",
            state=f"has #{item['pull']} {state}" if item["kind"] == "review" else state,
            title=item["title"],
            tone={"review": "good", "deployment": "bad", "blocked": "bad"}.get(item["kind"], "warn"),
            url=item["url"],
            lines=_why(item),
            action=item["action"],
            comment=item["comment"],
        )


def _why(item: Mapping[str, Any]) -> tuple[str, ...]:
    questions = tuple(f"The agent asks: {question}" for question in item["questions"])
    return questions or tuple(filter(None, [item["reason"]]))


def _tickets(repository: _Repository, report: Report) -> Iterator[Entry]:
    url = repository.informed.url
    for number, ticket in report.tickets.items():
        yield Entry(
            report.repo,
            number,
            name=f"{repository.prefix}#{number}",
            state=outcome(ticket.done) if ticket.done else _unfinished(report),
            title=ticket.title,
            tone=tone(ticket.done) if ticket.done else "bad",
            url=f"{url}/issues/{number}" if url else "",
            lines=(*_reasons(report, ticket), _facts(ticket)),
        )


def _reasons(report: Report, ticket: TicketFacts) -> tuple[str, ...]:
    if not ticket.done:
        place = f" in {ticket.phase}" if ticket.phase else ""
        return (f"It is{place} now.",) if report.running else (f"Cut off{place}. The next run carries on.",)
    for item in report.waiting or ():
        if item["number"] == ticket.number and item["questions"]:
            return _why(item)
    if reason := ticket.done.get("reason"):
        return (unescaped(reason),)
    if ticket.done["outcome"] != "returned":
        return ()
    stop = _STOPS.get(report.stopped, _UNKNOWN_STOP)
    if report.ended and stop.next and ticket is [*report.tickets.values()][-1]:
        return (f"Back in the queue, because {stop.because}.",)
    return ("A person changed the issue or a branch meanwhile, so Otto let go of it.",)


def _facts(ticket: TicketFacts) -> str:
    done, facts = ticket.done or {}, []
    if done.get("outcome") in ("shipped", "updated"):
        facts.append(proof_words(done.get("proof") or "not-applicable"))
    if done.get("retries"):
        facts.append(counted(done["retries"], "retry", "retries"))
    facts.append(f"{money(ticket.run_usd, ticket.run_estimated)} in this run")
    facts.append(f"{money(ticket.total_usd, ticket.total_estimated)} in all")
    if ticket.in_a_call:
        facts.append("without the call that was under way")
    gates = ", ".join(f"{name} {result}" for name, result in ticket.gates.items())
    return ", ".join(facts) + (f"; {gates}" if gates else "")


def _news(repository: _Repository, event: LogEvent) -> Entry:
    number = event.get("ticket")
    name = f"{repository.prefix}#{number}" if number else repository.prefix
    return Entry(repository.newest.repo, number, name, title=describe(event), tone=tone(event))


def _eligible(repository: _Repository) -> Iterator[Entry]:
    for each in repository.newest.eligible:
        number = each["number"]
        yield Entry(repository.newest.repo, number, f"{repository.prefix}#{number}", title=each["title"])


def _skipped(repository: _Repository) -> Iterator[Entry]:
    """Those that wait for a person are named already."""
    named = {item["number"] for item in repository.informed.waiting or ()}
    for each in repository.newest.skipped:
        if (number := each["number"]) not in named:
            name = f"{repository.prefix}#{number}"
            yield Entry(repository.newest.repo, number, name, title=unescaped(each["reason"]))


def _ending(repositories: Sequence[_Repository], *, past: bool) -> Iterator[tuple[str, str]]:
    worked = [each.worked for each in repositories]
    usd, tokens = sum(run.cost_usd for run in worked), sum(run.tokens for run in worked)
    if usd or tokens:
        yield "Cost", f"{money(usd, any(run.estimated for run in worked))}, {counted(tokens, 'token')}"
    for each in repositories:
        where, ended = f" in {each.prefix}" if each.prefix else "", each.ended
        if ended.ended and not _alert(ended) and not (past and ended.dry_run):
            yield f"Stopped{where}", f"{_STOPS.get(ended.stopped, _UNKNOWN_STOP).because} ({ended.stopped})."
        if output := ended.error.partition("\n")[2].strip():
            yield f"Output{where}", output
        if step := _next(each.newest):
            yield f"Next{where}", step


def _next(report: Report) -> str:
    if report.ended or report.running:
        return report.next
    waiting = [Waiting(**item) for item in report.waiting or ()]
    return " ".join([_STOPS["interrupted"].next, *sentences(waiting)])
