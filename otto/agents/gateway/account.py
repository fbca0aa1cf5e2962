"""What one call of an agent has used, and whether the model may be asked again (promise 5)."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from otto.agents.gateway.admission import ModelCall
from otto.agents.gateway.counting import ReplyReader, Tokens
from otto.agents.gateway.prices import Prices
from otto.model.jobs import Allowance, Usage

LONGEST_REPLY = 128_000  # tokens


class CapReached(Exception):
    pass


class Account:
    def __init__(self, allowance: Allowance, prices: Prices) -> None:
        self._allowance, self._prices = allowance, prices
        self._changed = threading.Condition()
        self._reporting = threading.Lock()  # the loop hears of one total at a time, and of none after the end
        self._admitted: list[ModelCall] = []
        self._under_way: list[ReplyReader] = []
        self._closed = False
        self.used = Usage()

    @contextmanager
    def turn(self, call: ModelCall) -> Iterator[None]:
        """Requests go side by side only while all but one of them, at their dearest, fit under the cap."""
        with self._changed:
            self._changed.wait_for(self._has_room_or_is_idle)
            if self._closed or self._allowance.is_spent(self.used):
                raise CapReached
            self._admitted.append(call)
        try:
            yield
        finally:
            with self._changed:
                self._admitted.remove(call)
                self._changed.notify_all()
            self._report()

    @contextmanager
    def counting(self, call: ModelCall) -> Iterator[ReplyReader]:
        """For one sending of an admitted request."""
        reader = ReplyReader(call)
        with self._changed:
            self._under_way.append(reader)
        try:
            yield reader
        finally:
            with self._changed:
                if not self._closed:
                    self._under_way.remove(reader)
                    self.used += self._cost(reader)

    def settle(self) -> None:
        """A CLI may exit while the last bytes of its reply are still being read."""
        with self._changed:
            self._changed.wait_for(lambda: not self._admitted, timeout=2)

    def close(self) -> None:
        """A reply that is still under way is paid for all the same."""
        with self._changed:
            for reader in self._under_way:
                self.used += self._cost(reader)
            self._closed = True
            self._changed.notify_all()
        with self._reporting:
            self._allowance.counted(self.used)

    def _report(self) -> None:
        """While the loop is busy with an earlier total, a later report will have to bring this one."""
        if self._reporting.acquire(blocking=False):
            try:
                if not self._closed:
                    self._allowance.counted(self.used)
            finally:
                self._reporting.release()

    def _has_room_or_is_idle(self) -> bool:
        if self._closed or not self._admitted:
            return True
        return not self._allowance.is_spent(sum(map(self._dearest, self._admitted), self.used))

    def _dearest(self, call: ModelCall) -> Usage:
        given = len(call.body) // 2  # twice the tokens of usual text
        most = Tokens(given, call.most_output or LONGEST_REPLY, cache_write=given)
        return self._prices.of(most, [call.model], call.tier)

    def _cost(self, reader: ReplyReader) -> Usage:
        tokens, guessed = reader.tokens()
        if tokens == Tokens():
            return Usage()
        usage = self._prices.of(tokens, [reader.model, reader.call.model], reader.call.tier)
        return replace(usage, estimated=usage.estimated or guessed)
