"""What a call may spend (promise 5), and keeping count of it where a kill cannot lose it (promise 3)."""

from contextlib import suppress

from otto.loop.claim import TicketClaim
from otto.model.errors import OttoError
from otto.model.jobs import Allowance, Usage
from otto.rules import spending

SAVE_AFTER = 60  # seconds, however little the call has cost since


def allowance(claim: TicketClaim) -> Allowance:
    run = claim.run
    limits = run.policy.limits
    return Allowance(
        usd=min(run.usd_left(), spending.usd_left(claim.ledger, limits)),
        tokens=limits.tokens - run.meter.tokens,
        counted=RunningCount(claim),
    )


class RunningCount:
    """The gateway calls it while the loop waits for the agent, so the two never use the ledger at once."""

    def __init__(self, claim: TicketClaim) -> None:
        self._claim = claim
        self._step = claim.run.policy.limits.ticket_usd / spending.STEPS
        self._saved_usd, self._saved_at = 0.0, claim.run.clock.time()

    def __call__(self, used: Usage) -> None:
        claim, now = self._claim, self._claim.run.clock.time()
        claim.update(spending.with_count(claim.ledger, used.cost_usd))
        unsaved = used.cost_usd - self._saved_usd
        if unsaved >= self._step or (unsaved > 0 and now - self._saved_at >= SAVE_AFTER):
            with suppress(OttoError):  # the loop's next write meets the same trouble
                claim.save(claim.ledger)
                self._saved_usd, self._saved_at = used.cost_usd, now
