"""The status comment: the hidden ledger, then a checklist for people."""

from otto.model.ledger import Ledger
from otto.rules import markers
from otto.text.render import render


def status_comment(ledger: Ledger) -> str:
    return f"{markers.encode(ledger)}\n{render('status', ledger=ledger)}"
