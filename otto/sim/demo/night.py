"""Three tickets: one ships after a retry, one is split, and one needs an answer."""

import re
from collections.abc import Iterable, Iterator

from otto.journal.words import LogEvent
from otto.sim.demo.narrator import Narrator, SpokenLine, ending
from otto.sim.demo.shop import CART, CART_TESTS, RETRY, about, will
from otto.sim.demo.stage import Otto, stage
from otto.sim.repo import Repo
from otto.sim.state import SimPull

BUG, BIG, VAGUE = "A large voucher makes the total negative", "Add customer accounts", "Improve the checkout"
ISSUES = {
    BUG: "A $50 voucher on a $20 basket gives a total of -$25.10. Shipping should still be paid.",
    BIG: "Customers want to sign up, and to see what they ordered before.",
    VAGUE: "It could be better.",
}
_OLD = "sum(prices) - voucher + SHIPPING"
_TEST = """
    def test_a_voucher_never_pays_for_shipping(self):
        self.assertEqual(total([2000], voucher=5000), SHIPPING)
"""
RULES = [
    will("triage", BUG, usd=0.03, verdict="go", kind="fix", size="S", confidence=0.95),
    will(
        "implement",
        BUG,
        RETRY,
        usd=0.14,
        files={"shop/cart.py": CART.replace(_OLD, "max(0, sum(prices) - voucher) + SHIPPING")},
        title="Cap a voucher at the price of the goods",
        commit_body="The voucher was taken off the whole total, so a large one paid for shipping and more.",
        summary="A voucher now covers at most the goods, so the total never falls below the shipping.",
    ),
    will(
        "implement",
        BUG,
        usd=0.19,
        files={
            "shop/cart.py": CART.replace(_OLD, f"max(0, {_OLD})"),
            "tests/test_cart.py": CART_TESTS + _TEST,
        },
    ),
    will("review", usd=0.06, findings=[]),
    will(
        "triage",
        about(BIG),
        usd=0.04,
        verdict="split",
        reason="These are two jobs, and the second needs the first.",
        subtasks=[
            {"title": "Let customers sign up", "body": "Keep an account for each email address."},
            {"title": "Show a customer's past orders", "body": "List an account's orders, newest first."},
        ],
    ),
    will(
        "triage",
        VAGUE,
        usd=0.02,
        verdict="ask",
        questions=["Which step of the checkout goes wrong, and what should happen there?"],
    ),
]


def play(otto: Otto, narrator: Narrator) -> SimPull:
    with stage(otto, narrator, RULES) as scene:
        repo = scene.repo
        for title, body in ISSUES.items():
            repo.open_issue(title, body)

        narrator.heading("First night")
        narrator.person("The maintainer labels three issues ulk:auto and runs `otto`.")
        narrator.tell(_steps(scene.run(), repo))
        [pull] = repo.pulls.values()

        repo.hub.sleep(86_400)
        narrator.heading("Second night")
        repo.merge(pull)
        narrator.person(
            f"The maintainer merges #{pull.number}, which Otto never does, and runs `otto` again."
        )
        narrator.tell(_steps(scene.run(), repo))

        narrator.document(f"#{pull.number} {pull.title}", pull.body)
        scene.leave_replay()
        return pull


def _steps(events: Iterable[LogEvent], repo: Repo) -> Iterator[SpokenLine]:
    attempt = 0
    for event in events:
        match event["kind"]:
            case "ticket.started":
                yield "", f"#{event['ticket']} {event['title']}"
            case "attempt":
                attempt = event["number"]
            case "problem":
                cause = re.search(r"^\w*Error: .*", event.get("output") or "", re.MULTILINE)
                yield "red", f"Attempt {attempt} fails: {cause[0] if cause else event['text']}"
            case "ticket.done":
                issue = repo.issues[event["ticket"]]
                if event["proof"] == "proven":
                    yield "green", f"Attempt {attempt} passes, and its new test fails on the old code."
                split = "yellow", f"#{issue.number} is more than one job, and is split:"
                yield split if issue.sub_issues else ending(event, f"#{issue.number}")
                yield from (("dim", f"#{part.number} {part.title}") for part in issue.sub_issues)
                if event["outcome"] == "blocked":
                    questions = re.findall(r"\w[^\n]*\?$", issue.comments[-1].body, re.MULTILINE)
                    yield from (("dim", question) for question in questions)
            case "run.ended":
                yield "", f"Otto stops ({event['stopped']}). {event['next']}"
