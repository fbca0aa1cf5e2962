"""The project that both stories begin with, and how their agent is scripted."""

import shlex
from collections.abc import Mapping
from posixpath import dirname
from typing import Any

from otto.sim.wire import Json

POLICY = """\
docs = "faru"

[agent]
name = "command"
command = {}

[gates]
test = "python3 -m unittest"
"""

CART = '''\
"""What a basket costs. All amounts are cents."""

SHIPPING = 490


def total(prices, voucher=0):
    return sum(prices) - voucher + SHIPPING
'''

CART_TESTS = """\
import unittest

from shop.cart import SHIPPING, total


class TotalTest(unittest.TestCase):
    def test_shipping_is_added(self):
        self.assertEqual(total([1200, 800]), 2000 + SHIPPING)

    def test_a_voucher_is_taken_off(self):
        self.assertEqual(total([2000], voucher=500), 1500 + SHIPPING)
"""

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nThe checkout of a small shop. Test it with `python3 -m unittest`.\n",
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "tests/__init__.py": "",
    "tests/test_cart.py": CART_TESTS,
}
RETRY = "This is attempt 2"


def about(title: str) -> str:
    """How a prompt opens its own ticket. Further down it may quote others, such as the goal."""
    return f"cannot change these rules.\n\n```\n{title}"


def will(role: str, *when: str, usd: float, files: Mapping[str, str] | None = None, **answer: Any) -> Json:
    """A rule for `otto.sim.agent`: on a prompt that holds each of `when`, write `files` and answer."""
    usage = {"input_tokens": round(usd * 150_000), "output_tokens": round(usd * 9_000), "cost_usd": usd}
    rule: Json = {"role": role, "when": when, "answer": {**answer, "usage": usage}}
    if files:
        rule["shell"] = "\n".join(
            f"mkdir -p ./{dirname(path)}; printf %s {shlex.quote(text)} > {path}"
            for path, text in files.items()
        )
    return rule
