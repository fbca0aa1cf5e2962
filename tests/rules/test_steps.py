"""Whatever the agents and the gates answer, and wherever Otto is killed, `next_step` keeps the promises."""

from dataclasses import dataclass, field, replace

from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.answers import Finding, Triage
from otto.model.evidence import Evidence, Problem
from otto.model.formats import dump_work, load_work
from otto.model.jobs import Usage
from otto.model.ledger import Ledger, TicketPlan, TicketState
from otto.model.policy import Limits, Policy, ReviewPolicy
from otto.model.tickets import Ticket
from otto.model.work import Progress, Work
from otto.rules import spending, steps, verdicts
from otto.rules.steps import Step

RED = Problem(rule="test", text="It fails.", weight="red")
HELD = Problem(rule="weakening", text="A test was dropped.", weight="held", subject="t", digest="d")
FRESH = Progress(tip="base", base="base", start="base", parents=("base",))
ENDS = (Step.SHIP, Step.HOLD, Step.GIVE_UP)

policies = st.builds(
    Policy,
    limits=st.builds(Limits, retries=st.integers(0, 3), ticket_usd=st.sampled_from([3, 100])),
    review=st.builds(ReviewPolicy, conflict=st.sampled_from(["ask", "reviewer", "author", "strict-first"])),
)
problems = st.sampled_from([(), (), (), (RED,), (HELD,)])
proofs = st.sampled_from(["proven", "partly-proven", "unproven"])
severities = st.sampled_from([(), (), ("minor",), ("major",), ("critical",)])
seldom = st.sampled_from([False] * 5 + [True])


@dataclass
class Play:
    """The loop's part, with drawn answers in place of agents, gates and GitHub."""

    draw: object
    policy: Policy
    ledger: Ledger
    progress: Progress = FRESH
    stored: Work | None = None
    attempts: int = 0
    reviewed: set = field(default_factory=set)

    def take(self, step):
        if step in (Step.ATTEMPT, Step.REVIEW):
            assert self.ledger.spend.usd < self.policy.limits.ticket_usd, "a call past the cap"
        if step in (Step.ATTEMPT, Step.GATE, Step.NEXT_TASK) and self.progress.work:
            assert self.stored.commit == self.progress.work.commit, "finished work was not stored first"
        activity = {Step.ATTEMPT: "implement", Step.GATE: "gates", Step.REVIEW: "review"}.get(step)
        if activity and self.draw(seldom):
            self.kill(activity)
        else:
            getattr(self, step.name.lower())()

    def kill(self, activity):
        state = TicketState(Ticket(1, "T"), spending.running(self.ledger, activity))
        self.ledger = spending.after_kill(state, self.stored, self.policy.limits)
        work = self.stored and load_work(dump_work(self.stored))
        is_past = work and work.task < self.ledger.attempts.task
        self.progress = replace(FRESH, past=work) if is_past else replace(FRESH, work=work)

    def store(self):
        self.stored = replace(self.progress.work, bill=spending.bill(self.ledger))
        self.progress = replace(self.progress, store_due=False)

    def attempt(self):
        self.attempts += 1
        self.ledger = spending.ended(self.ledger, "implement", Usage(cost_usd=1), cut_short=False)
        if self.draw(seldom):  # the agent failed
            return
        work = Work(
            branch="otto/t",
            serial=0,
            budgets=0,
            digest="",
            task=self.ledger.attempts.task,
            parents=("base",),
            evidence=Evidence(base="base", commit=f"c{self.attempts}"),
            questions=("Why?",) if self.draw(seldom) else (),
        )
        work = verdicts.with_history(work, self.progress.work, self.progress.past, self.ledger)
        self.progress = steps.with_work(self.progress, work)

    def gate(self):
        evidence = self.progress.work.evidence.but(problems=self.draw(problems), proof=self.draw(proofs))
        self.progress = steps.after_gates(self.progress, evidence, self.ledger, self.policy)

    def review(self):
        work = self.progress.work
        assert not verdicts.red(work), "a review of red work"
        assert work.commit not in self.reviewed, "a review was paid for twice"
        self.reviewed.add(work.commit)
        self.ledger = spending.ended(self.ledger, "review", Usage(cost_usd=0.5), cut_short=False)
        findings = tuple(Finding(severity=severity, id="F1") for severity in self.draw(severities))
        self.progress = steps.after_review(self.progress, findings, self.ledger, self.policy)

    def next_task(self):
        assert self.progress.work.status == "ship"
        self.progress, self.ledger = steps.next_task(self.progress, self.ledger)

    def fall_back(self):
        self.progress = steps.fall_back(self.progress)


@settings(max_examples=400)
@given(st.data(), policies, st.sampled_from([("One",), ("One", "Two")]))
def test_the_steps_end_within_their_bounds_and_ship_only_what_has_passed(data, policy, tasks):
    play = Play(
        data.draw, policy, Ledger(plan=TicketPlan(triage=Triage(verdict="go", size="l", tasks=tasks)))
    )
    for _ in range(200):
        step = steps.next_step(play.progress, play.ledger, policy.limits)
        if step in ENDS:
            break
        play.take(step)

    work = play.progress.work
    assert step in ENDS
    assert play.attempts <= (policy.limits.retries + 1) * len(tasks)
    if step is Step.SHIP:
        assert (work.evidence.problems, verdicts.critical(work), work.questions) == ((), [], ())
        assert (work.commit in play.reviewed, work.task) == (True, len(tasks) - 1)
    elif work:
        assert (play.stored.commit, play.stored.status) == (work.commit, work.status)
    if step is Step.HOLD:
        assert not verdicts.red(work)


def decided(evidence, **fields):
    work = Work(
        branch="b",
        serial=0,
        budgets=0,
        digest="",
        task=0,
        parents=(),
        evidence=evidence,
        reviewed=True,
        **fields,
    )
    return steps.after_gates(replace(FRESH, work=work), evidence, Ledger(), Policy()).work.status


def test_partly_proven_work_ships_and_only_unproven_work_earns_a_retry():
    evidence = Evidence(base="base", commit="c")
    assert decided(evidence.but(proof="partly-proven")) == "ship"
    assert decided(evidence.but(proof="unproven")) == "improve"
    assert decided(evidence.but(proof="unproven"), retried_for=("unproven",)) == "ship"


def test_a_waiver_names_the_damage_and_not_its_wording():
    def with_problem(**changes):
        return decided(Evidence(base="base", commit="c", problems=(HELD.but(**changes),)), waived=(HELD.key,))

    assert with_problem(text="Other words.") == "ship"
    assert with_problem(digest="more damage") == "retry"
    assert with_problem(digest="") == "retry"
