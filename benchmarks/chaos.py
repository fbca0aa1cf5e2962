"""Work off a backlog under random kills and failing requests. Exits 1 if anything is doubled or lost.

The seed fixes the tickets and the dice. Timing is not fixed, so two runs with one seed can still differ.
"""

import argparse
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from otto.sim.hub import Hub
from tests.world import AUTO, BLOCKED, BREAK, World, ledger, notes, state

KINDS = {"ships": 6, "splits": 2, "asks": 1, "fails": 1}
PARTS = ("First half", "Second half")
LIMITS = "[limits]\ntickets = 10\nopen_prs = 3\ndaily_usd = 10_000\n"
RUNS_PER_TICKET, CALM_RUNS = 10, 5
KILLED = "times in a row while it worked"  # in the comment on a ticket that kills have blocked
KILL_CHANCE = 0.01  # just before each request, and again just after it
LIFE = 15  # mean seconds until a kill that heeds no request


class Chaos:
    def __init__(self, world, tickets, seed):
        self.world, self.dice, self.tally = world, random.Random(seed), Counter()
        self.repo, self.faults = world.create(LIMITS), []
        self.unblocked = 0
        world.environ["OTTO_SANDBOX"] = "auto"
        world.will("triage", when="[splits]", verdict="split", subtasks=[{"title": t} for t in PARTS])
        world.will("triage", when="The agent wrote this part.")  # its prompt holds its parent's title too
        world.will("triage", when="[asks]", verdict="ask", questions=["Which one?"])
        world.will("implement", BREAK, when="[fails]")
        kinds = self.dice.choices([*KINDS], [*KINDS.values()], k=tickets)
        self.tickets = {self.repo.open_issue(f"Ticket {n} [{k}]"): k for n, k in enumerate(kinds, 1)}

    def kill(self, _=None):
        with suppress(ProcessLookupError):
            if self.world.started[-1].process.exitcode is None:
                self.world.started[-1].signal()

    def run(self, seconds=600):
        """One run, killed after so many seconds. Then the maintainer merges and unblocks."""
        if self.dice.random() < 0.5:
            self.world.new_home()
        running = self.world.start("--json")
        running.process.join(seconds)
        self.kill()
        running.process.join()
        said = running.out.read_text() + running.err.read_text()
        stopped = re.search(r'"stopped": "([\w-]+)"', said)
        ending = "killed" if running.process.exitcode == -signal.SIGKILL else stopped and stopped[1]
        self.tally[ending] += 1
        if crash := re.search(r".*(Traceback|has a bug|otto: unexpected).*", said):
            self.faults.append(f"Run {len(self.world.started)} crashed: {crash[0]}")
        elif not ending:
            self.faults.append(f"Run {len(self.world.started)} gave no report: {said[-300:]}")
        for pull in [pull for pull in self.repo.pulls.values() if pull.state == "open"]:
            self.repo.merge(pull)
        for issue in self.tickets:
            if BLOCKED in issue.labels and KILLED in notes(issue)[-1]:
                self.repo.unlabel(issue, BLOCKED)
                self.unblocked += 1
        self.world.hub.sleep(600)  # a dead holder's lease runs out

    def left(self):
        return [issue for issue in self.tickets if issue.state == "open" and BLOCKED not in issue.labels]

    def storm(self, rate):
        faults, dice = self.world.hub.faults, random.Random(self.dice.random())
        kills = [
            faults.on(lambda _: dice.random() < KILL_CHANCE, self.kill, times=None, after=after)
            for after in (False, True)
        ]
        failures = faults.flaky(rate, self.dice.getrandbits(32))
        for number in range(1, RUNS_PER_TICKET * len(self.tickets) + 1):
            self.run(self.dice.expovariate(1 / LIFE))
            print(f"Run {number}: {len(self.left())} tickets left", file=sys.stderr)
            if not self.left():
                break
        for fault in (*kills, *failures):
            fault.stop()
        self.faults += [f"#{issue.number} was not finished under faults." for issue in self.left()]

    def calm(self):
        """The last run may have died halfway too. Otto must come to rest."""
        for _ in range(CALM_RUNS):
            writes = len(self.world.hub.writes)
            self.run()
            if len(self.world.hub.writes) == writes:
                return
        self.faults.append(f"Otto still writes after {CALM_RUNS} undisturbed runs.")

    def violations(self):
        yield from self.faults
        for issue, kind in self.tickets.items():
            yield from (f"#{issue.number} ({kind}): {text}" for text in check(self.repo, issue, kind))
        for issue in self.repo.issues.values():
            if issue not in self.tickets and not issue.parent:
                yield f"#{issue.number} is an issue that belongs to no ticket."
        for item in (*self.repo.issues.values(), *self.repo.pulls.values()):
            # Without its marker, so that the same words under a new key count too.
            bodies = Counter(
                comment.body.partition("\n")[2] for comment in item.comments if KILLED not in comment.body
            )
            yield from (f"#{item.number} has this {n} times: {body!r}" for body, n in bodies.items() if n > 1)


def check(repo, issue, kind):
    pulls = [pull for pull in repo.pulls.values() if re.search(rf"Closes #{issue.number}\b", pull.body)]
    ledgers = [comment for comment in issue.comments if comment.body.startswith("<!-- otto:ledger")]
    parts = tuple(part.title for part in issue.sub_issues)
    said = [note for note in notes(issue) if KILLED not in note]
    if len(pulls) != (1 if kind == "ships" else 0):
        yield f"pull requests {[pull.number for pull in pulls]}"
    if len(ledgers) != 1:
        yield f"{len(ledgers)} status comments"
    if parts != (PARTS if kind == "splits" else ()):
        yield f"sub-issues {parts}"
    if AUTO not in issue.labels or state(issue) != (set() if pulls else {BLOCKED}):
        yield f"labels {issue.labels}, {issue.state}"
    if pulls and issue.state == "open":
        yield "still open after its merge"
    if len(said) != (0 if pulls else 1):
        yield f"{len(said)} comments: {said}"
    if pulls and ledger(issue).attempts.retries:
        yield "a fault cost it an attempt"
    if ledger(issue).spend.running:
        yield "a call was never charged"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rate", type=float, default=0.2, help="share of requests that fail")
    parser.add_argument("--keep", action="store_true", help="keep the logs and the repository")
    arguments, started = parser.parse_args(), time.monotonic()

    with tempfile.TemporaryDirectory(prefix="otto-chaos-") as temporary:
        folder = Path(tempfile.mkdtemp(prefix="otto-chaos-") if arguments.keep else temporary)
        with Hub(folder / "hub") as hub:
            world = World(hub, folder)
            try:
                chaos = Chaos(world, arguments.tickets, arguments.seed)
                chaos.storm(arguments.rate)
                failed = sum(request.status in (0, 500, 502, 503) for request in hub.requests)
                requests = len(hub.requests)
                chaos.calm()
            finally:
                world.close()
    violations = list(chaos.violations())
    ends = Counter(
        f"{kind} ({'merged' if issue.state == 'closed' else 'blocked'})"
        for issue, kind in chaos.tickets.items()
    )
    kept = f", kept in {folder}" if arguments.keep else ""
    print(f"Seed {arguments.seed}, {time.monotonic() - started:.0f} s{kept}")
    print(f"Tickets: {listed(ends)}\nRuns: {listed(chaos.tally)}")
    print(f"Blocked by kills in a row, and unblocked: {chaos.unblocked}")
    print(f"Requests: {failed:,} of {requests:,} failed")
    print("\n".join(violations) or "No duplicate, no stuck label and no ticket lost.")
    return int(bool(violations))


def listed(counts):
    return ", ".join(f"{number} {name}" for name, number in counts.most_common())


if __name__ == "__main__":
    sys.exit(main())
