"""Runs to look at, written through the real log."""

from datetime import UTC, datetime

from otto.journal.log import EventLog

START = datetime(2026, 3, 2, 2, tzinfo=UTC).timestamp()
TASKS = [
    ("Find out why carts are abandoned", "research", [1, 3]),
    ("Keep the cart across sign-in", "build", [4, 9]),
    ("Show shipping costs before checkout", "build", [8, 15]),
    ("Release the new checkout", "release", [16, 19]),
    ("Answer reports from the first week", "respond", [20, 26]),
    ("Compare the figures with February's", "review", [27, 30]),
]


class Clock:
    def __init__(self, day=1):
        self.now = START + (day - 1) * 86400

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Run(EventLog):
    def __init__(self, home, day=1, repo="acme/shop", redact=str, listeners=()):
        self.clock = Clock(day)
        super().__init__(home, repo, clock=self.clock, redact=redact, listeners=listeners)
        self.emit("run.started", repo=repo, mode="full", sandbox="bubblewrap", dry_run=False)
        self.phases("PREFLIGHT", "RECONCILE")

    def phases(self, *names):
        for name in names:
            self.emit("phase", name=name)
            self.clock.sleep(2)

    def ask(self, role, cost, steps=(), estimated=False):
        self.emit("agent.prompt", role=role, agent="claude", text=f"Your role: {role}.\n\nRead the ticket.")
        for tool, text in steps:
            self.clock.sleep(9)
            self.emit("agent.step", role=role, tool=tool, text=text)
        self.clock.sleep(20)
        usage = {"seconds": 20.0, "tokens": 1000, "cost_usd": cost, "estimated": estimated}
        self.emit("agent.done", role=role, failure="", text="Done.", **usage)

    def check(self, name, passed, output=""):
        self.clock.sleep(12)
        result = {
            "code": int(not passed),
            "seconds": 12.0,
            "passed": passed,
            "flaky": False,
            "output": output,
        }
        self.emit("check", name=name, command=f"make {name}", commit="3f9c2ab" * 5, **result)

    def ticket(self, number, title="Round totals", outcome="shipped", retries=0, proof="proven", **usage):
        """Each attempt costs $0.25, and triage $0.05."""
        self.phases("SELECT", "GUARD")
        self.emit("ticket.started", ticket=number, title=title)
        self.phases("TRIAGE")
        self.ask("triage", 0.05)
        self.phases("PLAN")
        for attempt in range(retries + 1):
            self.phases("EXECUTE")
            self.emit("attempt", number=attempt + 1, task="")
            steps = [("Read", "shop/cart.py"), ("Edit", "shop/cart.py"), ("Bash", "make test")]
            self.ask("implement", 0.25, steps, **usage)
            self.phases("GATES")
            passed = attempt == retries and outcome == "shipped"
            self.check("test", passed, "" if passed else "def test_total():\nE   assert 9.99 == 10\n1 failed")
        ending = {"pull": None, "reason": "The test gate still fails."}
        if outcome == "shipped":
            self.emit(
                "finding", id="F1", severity="minor", path="shop/cart.py", line=7, text="Name the rate."
            )
            self.phases("SHIP")
            ending = {"pull": number + 100, "reason": ""}
        cost = 0.05 + 0.25 * (retries + 1)
        self.emit("ticket.done", outcome=outcome, retries=retries, proof=proof, cost_usd=cost, **ending)
        return self

    def plan(self, tasks=TASKS, title="Halve abandoned carts", kind="goal.plan"):
        rows = [
            {"number": n, "title": name, "lane": lane, "days": days, "rationale": name, "approval": False}
            for n, (name, lane, days) in enumerate(tasks, start=2)
            if days
        ]
        self.emit(kind, ticket=1, title=title, start="2026-03-02", tasks=rows)
        return self

    def end(self, stopped="backlog-empty", next="Nothing needs you.", error=""):
        self.phases("REPORT")
        self.emit("run.ended", stopped=stopped, next=next, error=error)
        self.close()
        return self


def month(home):
    """Five tickets shipped (four proven), three merged, two blocked; six retries; $3.60."""
    first = Run(home).plan()
    first.emit("approval", ticket=1, gate="plan", state="approved", by="maintainer", digest="9d1c")
    first.ticket(2, TASKS[0][0], retries=1).ticket(20, outcome="blocked", retries=2).end()
    for day, merged, number, ending in [
        (4, 2, 3, {}),
        (8, 3, 4, {"outcome": "blocked", "retries": 2}),
        (12, None, 4, {"proof": "unproven", "estimated": True}),
        (16, 4, 5, {"retries": 1}),
        (21, None, 21, {}),
    ]:
        run = Run(home, day)
        if merged:
            run.emit("merged", ticket=merged, pull=merged + 100)
        run.ticket(number, **ending).end()
