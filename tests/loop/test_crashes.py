"""Kill the real process before and after every write and during every call of an agent (promise 3).

The writes and calls are whatever an undisturbed run makes, so a new one is swept without a word here.
"""

import itertools
import json
import re
import signal
from collections import Counter

import pytest

from otto.sim import agent
from otto.sim.wire import DROP
from tests.loop.stories import STORIES, plans_a_goal, ships
from tests.world import ledger, until

PRICES = {"triage": 0.01, "implement": 0.4, "review": 0.06, "goal": 0.2}
FIRST_ESTIMATE = 1  # a tenth of the ticket's cap, for a role that has no call to go by


def end_state(world):
    """What people see, and the attempts. Commits, times and cost are left out."""
    repo = world.repo

    def said(comments):
        return [(re.match(r"<!-- otto:\w+|.*", each.body)[0], each.reactions) for each in comments]

    def files(commit):
        return {path: repo.read(commit, path) for path in repo.paths(commit)}

    def of_issue(issue):
        links = [[other.number for other in others] for others in (issue.sub_issues, issue.blockers)]
        return issue.number, issue.title, issue.state, sorted(issue.labels), said(issue.comments), links

    def of_pull(pull):
        threads = [said(thread.comments) for thread in pull.threads]
        code = files(pull.head_sha), len(repo.log(pull.head_sha))
        return of_issue(pull), pull.draft, pull.reviewers, threads, code

    issues, pulls = [*map(of_issue, repo.issues.values())], [*map(of_pull, repo.pulls.values())]
    refs = sorted(re.sub(r"\d{14}", "", ref) for ref in repo.refs())
    attempts = [(each.attempts.used, each.attempts.retries) for each in ledgers(world)]
    return issues, pulls, refs, attempts, [(each.environment, each.state) for each in repo.deployments]


def ledgers(world):
    return [ledger(issue) for issue in world.repo.issues.values()]


def money(world):
    """What the tickets were charged, and the day."""
    lease = json.loads(world.repo.log("refs/otto/lease")[0].message)
    _, day = max([(lease["day"], lease["spent"]), *(each.spend.day for each in ledgers(world))])
    return sum(each.spend.usd for each in ledgers(world)), day


def nth_write(index):
    count = itertools.count()
    return lambda request: request.is_write and next(count) == index


def first_tries():
    seen = set()

    def match(request):
        write = str(request), str(request.body), tuple(request.updates)
        is_new = write not in seen
        seen.add(write)
        return request.is_write and is_new

    return match


class Sweep:
    """A story, played once undisturbed, with a way back to its start."""

    def __init__(self, world, story):
        self.world, self.arguments = world, story(world) or ()
        self._record, self._stop_at = world.folder / "calls", world.folder / "stop-at"
        self._price_and_record_calls()
        self._restore = world.checkpoint()
        self.restore()
        self.writes, self.calls_before_write = [], []
        watch = world.hub.faults.on(lambda request: request.is_write, self._note_write, times=None)
        world.otto(*self.arguments)
        watch.stop()
        assert len(self.writes) > 3
        self.end, self.money, self.calls = end_state(world), money(world), self._calls()

    def restore(self):
        self._restore()
        self._record.write_text("")
        self._stop_at.write_text("0")

    def kill_at_write(self, index, after):
        self.restore()
        self.world.killed_at(nth_write(index), *self.arguments, after=after)
        self.world.otto(*self.arguments)
        # A call is open from the write that enters it until the first write after it.
        counts = [0, *self.calls_before_write, len(self.calls)]
        began, ended = counts[index + after], counts[index + after + 1]
        where = f"killed {'after' if after else 'before'} write {index}: {self.writes[index]}"
        open_call = self.calls[began] if ended > began else None
        self.check(where, charged=open_call, repeated=None if after else open_call)

    def kill_in_call(self, index):
        self.restore()
        self._stop_at.write_text(str(index + 1))
        otto = self.world.start(*self.arguments)
        until(lambda: len(self._calls()) > index)
        otto.signal()
        assert otto.wait().code == -signal.SIGKILL
        self.world.new_home()
        self.world.otto(*self.arguments)
        role = self.calls[index]
        self.check(f"killed in call {index}: {role}", charged=role, repeated=role)

    def check(self, where, *, charged=None, repeated=None):
        """Only the call that was open may be made again, and it is charged an estimate, once."""
        world, record = self.world, self.world.folder / "deployed"
        if record.exists():
            assert set(Counter(record.read_text().splitlines()).values()) <= {1}, where
        if any(deployment.state == "error" for deployment in world.repo.deployments):
            assert "cut off" in world.repo.issues[1].comments[-1].body, where  # reported, and not repeated
            return
        assert end_state(world) == self.end, where
        assert sorted(self._calls()) == sorted(filter(None, [*self.calls, repeated])), where
        extra = [round(now - then, 6) for now, then in zip(money(world), self.money, strict=True)]
        allowed = (FIRST_ESTIMATE, PRICES[charged]) if charged else (0,)
        assert extra in [[usd, usd] for usd in allowed], where
        assert any(each.spend.estimated for each in ledgers(world)) == bool(charged), where

    def _calls(self):
        return self._record.read_text().split()

    def _note_write(self, request):
        self.writes.append(request)
        self.calls_before_write.append(len(self._calls()))

    def _price_and_record_calls(self):
        """Each call writes down its role, and hangs if it is the one to be killed."""
        record = f"echo $OTTO_ROLE >> {self._record}"
        hang = f"[ $(wc -l < {self._record}) -ne $(cat {self._stop_at}) ] || sleep 60"
        rules = [*self.world.rules, *({"role": role} for role in agent.DEFAULTS)]
        for rule in rules:
            usage = {"input_tokens": 9, "output_tokens": 1, "cost_usd": PRICES[rule["role"]]}
            rule["answer"] = rule.get("answer", agent.DEFAULTS.get(rule["role"], {})) | {"usage": usage}
            rule["shell"] = f"{record}; {hang}; {rule.get('shell', '')}"
        self.world.script.write_text(json.dumps(rules))


def stories(*quick):
    """Those that are not named are swept only with the slow tests."""
    return [
        pytest.param(story, id=story.__name__, marks=() if story in quick else pytest.mark.slow)
        for story in STORIES
    ]


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("story", stories(ships))
def test_a_kill_at_any_write_loses_nothing(world, story, after):
    sweep = Sweep(world, story)
    for index in range(len(sweep.writes)):
        sweep.kill_at_write(index, after)


@pytest.mark.parametrize("story", stories(ships, plans_a_goal))
def test_a_kill_in_any_call_and_a_lost_answer_to_any_write_lose_nothing(world, story):
    sweep = Sweep(world, story)
    for index in range(len(sweep.calls)):
        sweep.kill_in_call(index)

    sweep.restore()
    world.hub.faults.on(first_tries(), lambda _: DROP, times=None, after=True)
    world.otto(*sweep.arguments)
    sweep.check("with the answer to each write lost")
