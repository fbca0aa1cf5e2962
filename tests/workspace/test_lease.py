import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.model.errors import LeaseLost
from otto.workspace.mirror import LEASE
from tests.workspace.origin import MAIN, git

BRANCH = "refs/heads/otto/fix"
HOLD = """
import pathlib, sys, time
from otto.workspace.lease import GitLease
from otto.workspace.mirror import Mirror
home = pathlib.Path(sys.argv[1])
mirror = Mirror(home / "mirror", home / "other", sys.argv[2], str, ("Otto", "o@example.invalid"), time)
print(GitLease(mirror, seconds=300, now=lambda: float(sys.argv[3]), never=()).take(), flush=True)
sys.stdin.read()
"""


def stated(origin):
    return json.loads(git(origin.bare, "log", "--format=%B", LEASE))


def test_of_eight_takers_exactly_one_wins(new_lease):
    leases = [new_lease() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda lease: lease.take(), leases)) == [False] * 7 + [True]


def test_an_undisturbed_ticket_costs_three_pushes(origin, mirror, fix, new_lease, tmp_path):
    origin.hook("pre-receive", f"wc -l >> {tmp_path}/pushes")
    lease = new_lease(mirror)
    lease.take()
    lease.check()
    lease.push({BRANCH: fix})
    lease.release()

    assert (tmp_path / "pushes").read_text().split() == ["1", "2", "1"]


def test_a_stale_view_of_a_free_lease_takes_nothing(open_mirror, new_lease):
    late = open_mirror()
    late.fetch(MAIN)
    assert new_lease().take()
    assert not new_lease(late).take()


def test_release_frees_at_once_and_keeps_the_spend_for_the_day(lease, new_lease, clock):
    reader = new_lease()
    assert reader.holder().pid == os.getpid()
    lease.spend = ("2030-01-01", 4.5)
    lease.release()

    assert (reader.holder(), reader.spend) == (None, ("2030-01-01", 4.5))
    with pytest.raises(LeaseLost):
        lease.check()
    assert reader.take()


def test_a_holder_that_was_replaced_writes_nothing(origin, lease, new_lease, clock, fix):
    clock.now += 299
    assert not new_lease().take()
    clock.now += 2
    assert new_lease().take()
    before = origin.refs()

    with pytest.raises(LeaseLost):
        lease.push({BRANCH: fix})
    with pytest.raises(LeaseLost):
        lease.check()
    lease.release()
    assert origin.refs() == before


def test_past_its_expiry_a_holder_goes_on_only_if_nobody_took_over(origin, lease, new_lease, clock):
    clock.now += 1000
    lease.check()
    assert not new_lease().take()

    clock.now += 1000
    origin.bare.rename(origin.bare.with_name("away"))
    with pytest.raises(LeaseLost, match="could not be renewed"):
        lease.check()


def test_a_laptops_sleep_is_noticed_though_githubs_clock_stood_still(origin, lease, monkeypatch):
    origin.commit({}, LEASE)
    lease.check()
    later = time.time() + 1000
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(LeaseLost):
        lease.check()


def test_it_is_renewed_in_the_background_so_age_alone_frees_nothing(new_lease, clock):
    napping, woken = threading.Semaphore(0), threading.Semaphore(0)
    lease = new_lease(sleep=lambda seconds: (napping.release(), woken.acquire()))
    lease.take()
    napping.acquire()
    for _ in range(5):
        clock.now += 200
        woken.release()
        assert napping.acquire(timeout=30)

    assert not new_lease().take()
    lease.release()
    woken.release()


def test_a_dead_holder_on_this_machine_is_replaced_at_once(tmp_path, origin, new_lease, clock):
    argv = [sys.executable, "-c", HOLD, tmp_path, origin.bare, str(clock.now)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"True\n"
        assert not new_lease().take()
        other.kill()
        os.waitid(os.P_PID, other.pid, os.WEXITED | os.WNOWAIT)  # leaves the zombie
        assert new_lease().take()


@pytest.mark.parametrize(
    ("edit", "free"),
    [
        ({"process": "an earlier one with this pid"}, True),
        ({"process": "unknown", "machine": "another"}, False),
        ({"version": 2, "process": "unknown"}, False),
        ({"version": 2, "pid": {"new": "shape"}}, False),
        ({"version": 2, "expires": 5}, True),
        ({"expires": float("inf")}, True),
        ({"version": "garbage"}, True),
    ],
)
def test_what_a_lease_says_decides_whether_it_is_free(origin, lease, new_lease, edit, free):
    origin.commit({}, LEASE, json.dumps(stated(origin) | edit))
    assert new_lease().take() == free


def test_a_lease_that_could_not_be_released_does_not_lock_its_process_out(origin, lease, new_lease):
    hook = origin.hook("pre-receive", "exit 1")
    lease.release()
    hook.unlink()
    assert stated(origin)["expires"] > 0
    assert new_lease().take()
