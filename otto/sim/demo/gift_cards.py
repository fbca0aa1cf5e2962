"""The goal of the month: the agent's plans, and what it writes for each task."""

from otto.sim.demo.shop import RETRY, about, will
from otto.sim.wire import Json

GOAL = "Sell gift cards"
RULES_DOC, CODES, PAY = "Write down the rules for gift cards", "Give each card a code", "Pay with a gift card"
MAIL, PRINT, LAUNCH = "Send cards by email", "Print cards at home", "Put gift cards on sale"
TYPED, REVIEW = "Accept codes as people type them", "List what is left to do"

ENVIRONMENTS = """
[environments.staging]
deploy = 'echo "This is where $OTTO_COMMIT would go to staging."'
smoke = "python3 -c 'from shop.catalogue import ON_SALE; assert ON_SALE[\\"gift card\\"]'"

[environments.production]
deploy = 'echo "This is where $OTTO_COMMIT would go to production."'
promote_from = "staging"
"""


def _task(title: str, lane: str, days: tuple[int, int], why: str, *, approval: bool = False) -> Json:
    body = f"{title}. {why}"
    return {"title": title, "body": body, "lane": lane, "days": days, "rationale": why, "approval": approval}


_FIRST = [
    _task(RULES_DOC, "research", (1, 3), "All else follows from them."),
    _task(CODES, "build", (4, 8), "A check digit catches typing errors."),
    _task(PAY, "build", (8, 12), "What is not spent stays on the card."),
    _task(MAIL, "build", (12, 16), "A gift has to reach someone."),
]
_LAST = [
    _task(LAUNCH, "release", (19, 23), "From here on it is real money.", approval=True),
    _task(TYPED, "respond", (24, 27), "Expect spaces and small letters."),
    _task(REVIEW, "review", (29, 30), "The next goal starts from it."),
]
_INSTEAD = _task(PRINT, "build", (15, 18), "It needs no mail provider.")


def _module(name: str, source: str, claim: str, actual: str, expected: str) -> dict[str, str]:
    """A module of the shop, and a test of it."""
    test = f"""\
import unittest

from shop import {name}


class {name.title()}Test(unittest.TestCase):
    def test_{claim}(self):
        self.assertEqual({name}.{actual}, {expected})
"""
    return {f"shop/{name}.py": source, f"tests/test_{name}.py": test}


def _codes(digits: str) -> dict[str, str]:
    source = f'def code(serial):\n    return f"GC{{serial:06}}{{sum(map(int, str(serial))){digits}}}"\n'
    return _module("codes", source, "a_code_ends_in_one_check_digit", "code(99)", '"GC0000998"')


_PAY = "def pay(due, balance):\n    spent = min(due, balance)\n    return due - spent, balance - spent\n"
_PRINT = 'def card(code, cents):\n    return f"Gift card {code}: ${cents / 100:.2f}"\n'
_TYPED = 'def tidy(typed):\n    return "".join(typed.split()).upper()\n'
_WORK = {
    RULES_DOC: (
        0.21,
        {"docs/gift-cards.md": "# Gift cards\n\nA card never expires, and may pay for shipping.\n"},
    ),
    CODES: (0.48, _codes("")),
    PAY: (0.62, _module("payment", _PAY, "the_rest_stays_on_the_card", "pay(1200, 5000)", "(0, 3800)")),
    PRINT: (
        0.39,
        _module("printing", _PRINT, "a_card_shows_its_value", 'card("GC1", 500)', '"Gift card GC1: $5.00"'),
    ),
    LAUNCH: (
        0.27,
        _module("catalogue", 'ON_SALE = {"gift card": 2500}\n', "cards_sell", 'ON_SALE["gift card"]', "2500"),
    ),
    TYPED: (0.33, _module("entry", _TYPED, "spaces_and_case_do_not_count", 'tidy("gc 01")', '"GC01"')),
    REVIEW: (0.18, {"docs/next.md": "# Next\n\nSend cards by email, once the shop has a mail provider.\n"}),
}
_FINDING = {"severity": "minor", "path": "shop/payment.py", "line": 3, "text": "Name the two results."}

RULES = [
    will("goal", "Revise the plan", usd=0.16, tasks=[_INSTEAD, *_LAST]),
    will("goal", usd=0.24, tasks=[*_FIRST, *_LAST]),
    will("triage", about(MAIL), usd=0.04, verdict="refuse", reason="The shop has no mail provider."),
    *(
        will("triage", about(title), usd=0.02, verdict="go", kind="docs", size="S")
        for title in (RULES_DOC, REVIEW)
    ),
    will("triage", usd=0.03, verdict="go", kind="feature", size="S"),
    will(
        "implement",
        about(CODES),
        RETRY,
        usd=0.17,
        files=_codes(" % 10"),
        summary="A code ends in a check digit.",
    ),
    *(will("implement", about(title), usd=usd, files=files) for title, (usd, files) in _WORK.items()),
    will("review", about(PAY), usd=0.09, findings=[_FINDING]),
    will("review", usd=0.07, findings=[]),
]
