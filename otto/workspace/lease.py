"""The lease (promise 4): a ref on GitHub that moves only by compare-and-swap."""

import threading
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from otto.model.errors import LeaseLost, OttoError, Outage, Refused
from otto.workspace import lfs
from otto.workspace.holder import HELD_HERE, Holder, parse, this_process
from otto.workspace.mirror import LEASE, Mirror
from otto.workspace.push import NotAtomic, Swap, admit, push

DATE_RESOLUTION = 1  # two Ottos' readings of GitHub's clock may differ by this much
ROUNDS = 4  # of swapping, finding that the lease was elsewhere, and looking again


class GitLease:
    """`now` is GitHub's clock. `never` names the default and base branches."""

    def __init__(
        self,
        mirror: Mirror,
        *,
        seconds: float,
        now: Callable[[], float],
        never: Collection[str],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.spend: tuple[str, float] = ("", 0)
        self._mirror = mirror
        self._seconds, self._now, self._never, self._sleep = seconds, now, never, sleep
        self._moving = threading.RLock()  # a thread renews the lease while the run pushes
        self._me: Holder | None = None  # None unless it is held
        self._tip = ""
        self._moved_at = self._moved_at_local = 0.0  # by GitHub's clock, and by this machine's

    def holder(self) -> Holder | None:
        """Who is at work, if anyone. It writes nothing, and reads `spend` too."""
        with self._moving:
            self._mirror.fetch()
            _, seen = self._seen()
            if not self._me:
                self._read_spend(seen)
        return seen if self._at_work(seen) else None

    def take(self) -> bool:
        with self._moving:
            if self._me:
                return True
            me = this_process()
            HELD_HERE.add(me.id)
            try:
                taken = self._claim(me)
            finally:
                if not self._me:
                    HELD_HERE.discard(me.id)
        if taken:
            threading.Thread(target=self._keep_renewing, args=(me,), name="lease", daemon=True).start()
        return taken

    def check(self) -> None:
        for _ in range(ROUNDS):
            self._held()
            if self._age() < self._seconds:
                return
            try:
                self._renew(self._seconds)
            except (Outage, Refused) as error:
                raise LeaseLost(f"Otto's lease ran out and could not be renewed. {error}") from error
        raise LeaseLost("Otto's lease runs out before GitHub has renewed it. Raise OTTO_LEASE_SECONDS.")

    def push(self, updates: Mapping[str, str | None]) -> None:
        admit(updates, self._never)
        self._held()
        lfs.upload(self._mirror.repository, updates.values())
        with self._moving:
            try:
                self._move(updates)
            except NotAtomic:
                self._move({})
                push(self._mirror, updates, None, self._never)

    def release(self) -> None:
        with self._moving:
            try:
                with suppress(OttoError, OSError):  # then it expires, or this machine finds its holder gone
                    self._move({}, free=True)
            finally:
                self._drop()

    def _claim(self, me: Holder) -> bool:
        _, seen = self._seen()
        # If it was free when last seen, there is no need to look again: the swap fails if it has moved.
        if self._mirror.lease_tip is None or self._at_work(seen):
            self._mirror.fetch()
        for _ in range(ROUNDS):
            tip, seen = self._seen()
            if self._at_work(seen):
                return False
            self._read_spend(seen)
            if self._swap(me, tip, {}):
                self._me, self._mirror.holds_lease = me, True
                return True
        return False

    def _move(self, updates: Mapping[str, str | None], *, free: bool = False) -> None:
        me = self._held()
        for _ in range(ROUNDS):
            if self._swap(me, self._tip, updates, free=free):
                return
            tip, seen = self._seen()
            if not seen or seen.id != me.id:
                break
            self._tip = tip  # an earlier move, given up as failed, did arrive
        self._drop()
        raise LeaseLost("Another Otto has taken over this repository, so this one writes nothing more.")

    def _swap(self, me: Holder, old: str, updates: Mapping[str, str | None], *, free: bool = False) -> bool:
        """False if the lease was not at `old`. The mirror has then seen where it is."""
        now, local_now = self._now(), time.time()
        day, spent = self.spend
        expires = 0 if free else now + self._seconds + DATE_RESOLUTION
        text = me.but(expires=expires, day=day, spent=spent, move=uuid.uuid4().hex).model_dump_json()
        new = self._mirror.commit(self._mirror.repository.empty_tree, [], text)
        try:
            push(self._mirror, updates, Swap(old, new), self._never)
        except Refused:
            tip = self._mirror.fetch(LEASE).get(LEASE, "")
            if tip == old:
                raise
            if tip != new:  # at `new`, the push arrived, and what was refused was its repetition
                return False
        self._tip = self._mirror.lease_tip = new
        self._moved_at, self._moved_at_local = now, local_now
        return True

    def _keep_renewing(self, me: Holder) -> None:
        """Renew it until it is released. The sleeps are short, so that a missed renewal is soon made up."""
        while True:
            self._sleep(min(self._seconds / 12, 5))
            with self._moving, suppress(OttoError, OSError):  # check() reports what comes of it
                if self._me is not me:
                    return
                self._renew(self._seconds / 3)

    def _renew(self, age: float) -> None:
        with self._moving:
            if self._age() >= age:
                self._move({})

    def _age(self) -> float:
        # `now` may rest on the monotonic clock, which stands still while a laptop sleeps.
        return max(self._now() - self._moved_at, time.time() - self._moved_at_local)

    def _held(self) -> Holder:
        if not (me := self._me):
            raise LeaseLost("Otto does not hold this repository's lease any more, so it writes nothing.")
        return me

    def _drop(self) -> None:
        if self._me:
            HELD_HERE.discard(self._me.id)
        self._me, self._mirror.holds_lease = None, False

    def _seen(self) -> tuple[str, Holder | None]:
        tip = self._mirror.lease_tip or ""
        return tip, parse(self._mirror.message(tip)) if tip else None

    def _at_work(self, holder: Holder | None) -> bool:
        return holder is not None and holder.at_work(self._now())

    def _read_spend(self, seen: Holder | None) -> None:
        self.spend = (seen.day, max(seen.spent, 0)) if seen else ("", 0)
