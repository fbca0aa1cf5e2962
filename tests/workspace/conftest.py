import threading
import time
from types import SimpleNamespace

import pytest

from otto.workspace.lease import GitLease
from otto.workspace.mirror import Mirror
from tests.workspace.origin import AUTHOR, MAIN, TOKEN, Origin

FILES = {"app.py": "one\n", "lib/util.py": "two\n", ".gitignore": "*.log\nbuild/\n"}


@pytest.fixture
def origin(tmp_path):
    origin = Origin(tmp_path)
    origin.commit(FILES)
    return origin


@pytest.fixture
def open_mirror(tmp_path, origin):
    def open_mirror(url=str(origin.bare), token=lambda: TOKEN):
        hurried = SimpleNamespace(time=time.time, sleep=lambda seconds: None)
        return Mirror(tmp_path / "mirror", tmp_path / "scratch", url, token, AUTHOR, hurried)

    return open_mirror


@pytest.fixture
def mirror(open_mirror):
    return open_mirror()


@pytest.fixture
def base(mirror):
    return mirror.fetch(MAIN)[MAIN]


@pytest.fixture
def clock():
    return SimpleNamespace(now=1_800_000_000.0)  # 08:00 UTC


@pytest.fixture
def new_lease(open_mirror, clock):
    """Leases on a clock that the test moves. Unless given a `sleep`, they do not renew by themselves."""
    over = threading.Event()
    made = []

    def new_lease(mirror=None, *, sleep=lambda seconds: over.wait()):
        never = ("main", "otto/base")
        lease = GitLease(
            mirror or open_mirror(), seconds=300, now=lambda: clock.now, never=never, sleep=sleep
        )
        made.append(lease)
        return lease

    yield new_lease
    for lease in made:
        lease.release()
    over.set()


@pytest.fixture
def lease(new_lease, mirror, base):
    lease = new_lease(mirror)
    assert lease.take()
    return lease


@pytest.fixture
def fix(mirror, base):
    return mirror.commit(mirror.edit(base, {"app.py": b"fixed\n"}), [base], "Fix")
