"""Waiting for the model's service, where that can help within the run's hours."""

from dataclasses import replace
from datetime import UTC, datetime

from otto.loop.claim import TicketClaim
from otto.model.errors import Outage
from otto.model.jobs import Reply
from otto.text.excerpt import excerpt

SHORTEST_WAIT, LONGEST_GUESS = 60, 900  # seconds


def blamed(claim: TicketClaim, reply: Reply) -> Reply:
    """An outage that spares other requests, and comes again after a wait, is the ticket's own failure."""
    suspected = claim.run.suspected
    if reply.suspect and claim.number in suspected:
        return replace(reply, outage=False)
    if reply.suspect:
        suspected.add(claim.number)
    else:
        suspected.discard(claim.number)
    return reply


def wait_out(claim: TicketClaim, reply: Reply) -> None:
    """Raises Outage if waiting will not do, which hands the ticket back."""
    run = claim.run
    if reply.over_in is None:
        raise Outage(f"{reply.failure} {excerpt(reply.text, 600)}".strip())
    seconds = max(reply.over_in, min(SHORTEST_WAIT * 2**run.outages, LONGEST_GUESS))
    until = f"{datetime.fromtimestamp(run.clock.time() + seconds, UTC):%Y-%m-%d %H:%M} UTC"
    if seconds >= run.seconds_left():
        raise Outage(
            f"{reply.failure}\nOtto would have to wait until {until}, which is past the run's hours."
        )
    run.outages += 1
    run.backlog.save_updates(claim.number)  # or a kill in the wait would be taken for one in the call
    run.journal.emit("note", text=f"Waiting until {until}. {reply.failure}")
    run.clock.sleep(seconds)
    claim.confirm()
