"""Nothing is exhausted here. The jobs are small, and each test says how much the machine has left."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.sandbox import headroom, shortage
from otto.sandbox.footprint import Footprint
from tests import needs
from tests.sandbox.rig import PYTHON, sleepers, write

MB = 1 << 20
linux = pytest.mark.skipif(not psutil.LINUX, reason="Linux only")


def python(code):
    """Runs the code, says so, and stays."""
    return [PYTHON, "-ISc", f"import mmap, os, time\n{code}\nprint('ready', flush=True); time.sleep(600)"]


def shell(command):
    return f"{command}; echo ready; sleep 600"


class Spared(Exception):
    """The watch has looked at the job, and let it live."""


@pytest.fixture
def squeeze(rig, monkeypatch):
    """The cut of a job on a machine that has `free` of something, and none once the job is ready."""

    def run(command, reading, free):
        left, judge = [free], shortage.is_to_blame

        def judged(**facts):
            if not judge(**facts):
                raise Spared
            return True

        def none_left(line):
            assert line == "ready"
            left[0] = 0

        monkeypatch.setattr(headroom, reading, lambda *_: left[0])
        monkeypatch.setattr(shortage, "is_to_blame", judged)
        try:
            finished = rig.run(command, none_left)
        except Spared:
            return None
        assert finished.code == -signal.SIGKILL
        return finished.cut

    return run


TAKE_MEMORY = python("held = b'x' * (64 << 20)")
FILL = "head -c 64000000 /dev/zero >"


@pytest.mark.parametrize("kind", ["none", "bwrap", "user", "srt"])
def test_a_job_that_takes_the_last_memory_is_ended(squeeze):
    assert squeeze(TAKE_MEMORY, "memory", 100 * MB) == "memory"


@linux
@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("bwrap", shell(f"{FILL} /tmp/file")),
        ("bwrap", shell(f"{FILL} /dev/shm/file")),
        ("user", python("os.write(os.memfd_create('file'), b'x' * (64 << 20))")),
        ("user", python("shared = mmap.mmap(-1, 64 << 20); shared.write(b'x' * (64 << 20))")),
    ],
)
def test_files_in_memory_are_memory(squeeze, command):
    assert squeeze(command, "memory", 100 * MB) == "memory"


SHARE_WITH_CHILDREN = """held = b'x' * (32 << 20)
for _ in range(8):
    if not os.fork(): time.sleep(600)"""
MAP_A_MEMORY_FILE = """file = open('/dev/shm/file', 'w+b'); file.truncate(48 << 20)
mapped = mmap.mmap(file.fileno(), 0); mapped.write(b'x' * (48 << 20))"""


@linux
@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("bwrap", python("reserved = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, prot=0)")),
        ("bwrap", python(SHARE_WITH_CHILDREN)),
        ("user", python(SHARE_WITH_CHILDREN)),
        ("bwrap", python(MAP_A_MEMORY_FILE)),
    ],
    ids=["address space", "shared pages", "shared pages of another user", "a mapped file"],
)
def test_memory_that_is_not_in_use_or_is_shared_is_not_counted_against_a_job(squeeze, command):
    assert squeeze(command, "memory", 170 * MB) is None


@pytest.mark.parametrize("kind", ["none"])
@pytest.mark.parametrize(
    ("reading", "free"),
    [("memory", 1000 * MB), ("disk_space", 1000 * MB), ("files", 100), ("processes", 100)],
)
def test_a_job_is_not_blamed_for_what_others_took(squeeze, reading, free):
    command = python("held = b'x' * (64 << 20); open('file', 'wb').write(held)")
    assert squeeze(command, reading, free) is None


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("bwrap", shell(f"mkdir -p a/b; {FILL} a/b/file")),
        ("none", shell(f"{FILL} ~/file")),
        ("srt", shell(f"{FILL} $TMPDIR/file")),
        pytest.param("bwrap", shell(f"exec 3>file; rm file; {FILL}&3"), marks=linux, id="deleted and open"),
    ],
)
def test_a_job_that_takes_the_last_of_a_disk_is_ended(squeeze, command):
    assert squeeze(command, "disk_space", 100 * MB) == "disk space"


@pytest.mark.parametrize("kind", ["user"])
def test_what_another_user_left_in_its_temporary_folder_is_counted_and_removed(rig, squeeze):
    command = shell(f"{FILL} $TMPDIR/file; ln -s $TMPDIR link")

    assert squeeze(command, "disk_space", 100 * MB) == "disk space"
    assert not (rig.place.path / "link").readlink().exists()


def test_links_holes_and_what_was_there_before_take_no_disk(rig, squeeze, monkeypatch):
    write(rig.place.path / "installed", "x" * 8 * MB)
    monkeypatch.setattr("otto.sandbox.footprint.TICK", 0)
    command = (
        "head -c 2000000 /dev/zero >0; for n in 1 2 3 4; do ln 0 $n; done; truncate -s 1G hole; ln -s / up"
    )

    assert squeeze(shell(command), "disk_space", 10 * MB) is None


def test_a_job_that_takes_the_last_inodes_is_ended(squeeze):
    assert squeeze(shell("touch $(seq 80)"), "files", 100) == "disk space"


@pytest.mark.parametrize("kind", ["none", "bwrap", "user", "srt"])
def test_a_job_that_takes_the_last_processes_is_ended_with_all_of_them(squeeze, mark):
    assert squeeze(shell(f"for n in $(seq 30); do sleep {mark} & done"), "processes", 50) == "processes"
    assert sleepers(mark) == []


@linux
def test_threads_count_as_processes(squeeze):
    code = "import _thread\nfor _ in range(30): _thread.start_new_thread(time.sleep, (600,))"
    assert squeeze(python(code), "processes", 50) == "processes"


def test_a_job_may_take_nearly_all_and_is_not_measured_while_there_is_room(rig, monkeypatch):
    readings = []

    def memory():
        readings.append(6 * MB if readings else 100 * MB)
        if len(readings) == 3:
            write(rig.place.path / "enough")
        return readings[-1]

    monkeypatch.setattr(headroom, "memory", memory)
    monkeypatch.setattr(Footprint, "memory", lambda _: pytest.fail("measured"))

    finished = rig.run("until test -e enough; do sleep 0.02; done")

    assert (finished.code, finished.cut) == (0, None)


@settings(derandomize=True, max_examples=100)
@given(st.integers(1, 1 << 40), st.integers(0, 1 << 40))
def test_of_two_programs_only_the_one_that_took_more_is_to_blame(one, other):
    facts = {"most_free": one + other + 5, "free": 5}
    assert shortage.is_to_blame(held=one, **facts) is (one > other)


V2 = {"memory.max": 100 * MB, "memory.current": 99 * MB, "pids.max": 50, "pids.current": 43}
V2["memory.stat"] = f"anon 5\nshmem {50 * MB}\nactive_file {10 * MB}\ninactive_file {20 * MB}\n"
V1 = {"memory/memory.limit_in_bytes": 100 * MB, "memory/memory.usage_in_bytes": 99 * MB}
V1 |= {"memory/memory.stat": f"total_active_file {10 * MB}\ntotal_inactive_file {20 * MB}\n"}
V1 |= {"pids/pids.max": 50, "pids/pids.current": 43}
V1_SWAP = {"memory/memory.memsw.limit_in_bytes": 104 * MB, "memory/memory.memsw.usage_in_bytes": 99 * MB}


@linux
@pytest.mark.parametrize(
    ("member", "files", "megabytes"),
    [
        ("0::/", V2 | {"memory.swap.max": 0, "memory.swap.current": 0}, 31),
        ("0::/", V2 | {"memory.swap.max": "max"}, 39),
        ("0::/user/otto", {f"user/{name}": V2[name] for name in V2} | {"user/otto/memory.max": "max"}, 39),
        ("8:pids:/docker/1f\n4:memory:/docker/1f\n0::/", V1 | V1_SWAP, 35),
    ],
    ids=["container", "with swap", "a limit further up", "version 1"],
)
def test_a_containers_limits_count_and_its_cache_does_not(tmp_path, monkeypatch, member, files, megabytes):
    for name, value in files.items():
        write(tmp_path / "groups" / name, f"{value}\n")
    write(tmp_path / "proc/self/cgroup", f"{member}\n")
    write(tmp_path / "proc/loadavg", "0.1 0.1 0.1 2/300 9\n")
    monkeypatch.setattr(headroom, "PROC", tmp_path / "proc")
    monkeypatch.setattr(headroom, "CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=8 * MB))

    assert (headroom.memory() / MB, headroom.processes()) == (megabytes, 7)


def test_only_the_users_own_processes_count_against_its_limit(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (100, 100))
    monkeypatch.setattr(os, "getuid", lambda: 54321)

    assert headroom.tasks_left_to_user(on_machine=5000) == 100


FILL_A_SMALL_DISK = """
import sys
from pathlib import Path
from tests.sandbox.rig import Rig
rig = Rig(Path(sys.argv[1]), "user")
print(rig.run(sys.argv[2]).cut)
"""


@pytest.mark.parametrize("kind", ["user"])
@pytest.mark.parametrize(
    "job",
    [f"exec 3>file; rm file; {FILL}&3; sleep 600", f"{FILL} file; yes", f"{FILL} file 2>/dev/null"],
    ids=["a deleted file", "no room for its log", "it fails by itself"],
)
def test_a_job_that_fills_a_tiny_disk_is_named_by_a_root_that_may_not_trace(rig, job):
    apart = [needs.program("unshare"), "--mount"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("this root cannot make namespaces")
    script = (
        'mount -t tmpfs -o size=8m,mode=755 small "$2"; exec setpriv --bounding-set=-sys_ptrace "$0" -c "$@"'
    )
    command = [*apart, "sh", "-ec", script, sys.executable, FILL_A_SMALL_DISK, rig.root, job]

    assert subprocess.check_output(command, cwd=Path(__file__).parents[2]) == b"disk space\n"
