import pickle
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.errors import Interrupted, UsageError
from otto.sandbox import output
from tests.sandbox.rig import PYTHON, eventually, sleepers

every_kind = pytest.mark.parametrize("kind", ["none", "bwrap", "user", "srt"])
quick_kinds = pytest.mark.parametrize("kind", ["none", "bwrap"])


@pytest.fixture
def kind():
    return "none"


def strays(mark):
    """A command that starts a background process and one in a session of its own, and waits for both."""
    detach = f"import os; os.setsid(); os.fork() or os.execvp('sleep', ['sleep', '{mark}'])"
    return f'sleep {mark} & {PYTHON} -ISc "{detach}"; echo ready'


@every_kind
def test_a_long_prompt_arrives_whole_and_then_ends(rig):
    prompt, lines = "é字 $(x) 'y'\n" * 30_000, []
    errors = rig.otto / "logs/err"

    finished = rig.run("cat; echo aside >&2; exit 75", lines.append, stdin=prompt, stderr=errors)

    assert (finished.code, finished.cut) == (75, None)
    assert rig.output == prompt
    assert lines == prompt.splitlines()
    assert errors.read_text() == "aside\n"


@pytest.mark.parametrize("kind", ["bwrap"])
def test_the_jobs_user_has_bash_if_the_machine_does(rig):
    shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
    assert rig.says("grep ^otto: /etc/passwd").endswith(f":{shell}\n")


def test_a_job_need_not_read_its_prompt(rig):
    assert rig.run("true", stdin="x" * 1_000_000).code == 0


@every_kind
def test_a_signal_is_a_negative_code(rig):
    assert rig.run("kill -TERM $$").code == -signal.SIGTERM


@quick_kinds
def test_a_high_exit_code_is_not_a_signal(rig):
    assert rig.run("exit 137").code == 137


@every_kind
def test_a_missing_program_gives_127(rig):
    assert rig.run(["no-such-program"]).code == 127
    assert "no-such-program" in rig.output


def test_a_closed_pipe_ends_its_writer_quietly(rig):
    assert rig.says("yes | head -1") == "y\n"


def test_a_command_that_cannot_exist_is_explained(rig):
    with pytest.raises(UsageError, match="NUL"):
        rig.run("echo \0")


@every_kind
def test_nothing_outlives_a_job_that_ends_by_itself(rig, mark):
    assert rig.run(strays(mark)).code == 0
    assert sleepers(mark) == []


@quick_kinds
def test_the_deadline_ends_the_tree_and_keeps_the_last_words(rig, mark):
    finished = rig.run(f"trap '' TERM; printf 'Shall I?'; sleep {mark} & sleep {mark}", timeout=0.7)

    assert (finished.cut, finished.code) == ("timeout", -signal.SIGKILL)
    assert rig.output == "Shall I?"
    assert sleepers(mark) == []


@quick_kinds
def test_an_interrupted_caller_leaves_nothing(rig, mark):
    def interrupt(_):
        eventually(lambda: len(sleepers(mark)) == 3)
        raise Interrupted

    with pytest.raises(Interrupted):
        rig.run(f"{strays(mark)}; sleep {mark}", interrupt)

    assert sleepers(mark) == []


@every_kind
def test_a_killed_otto_leaves_nothing(rig, mark):
    caller = "import pickle, sys; sandbox, job = pickle.load(sys.stdin.buffer); sandbox.run(job)"
    with subprocess.Popen([sys.executable, "-c", caller], stdin=subprocess.PIPE) as otto:
        pickle.dump((rig.open(), rig.job(f"{strays(mark)}; sleep {mark}")), otto.stdin)
        otto.stdin.close()
        try:
            eventually(lambda: len(sleepers(mark)) == 3)
        finally:
            otto.kill()

    eventually(lambda: not sleepers(mark))


def test_a_job_whose_supervisor_dies_is_ended_and_has_failed(rig, mark):
    finished = rig.run(f"sleep {mark} & kill -KILL $PPID; wait")

    assert finished.code < 0
    eventually(lambda: not sleepers(mark))


@quick_kinds
def test_a_job_inherits_its_three_streams_and_nothing_else(rig):
    probe = "import os; print([fd for fd in range(1024) if os.path.exists(f'/dev/fd/{fd}')])"
    assert rig.says([PYTHON, "-ISc", probe]) == "[0, 1, 2]\n"


def test_a_supervisor_ends_with_its_job(rig):
    assert not psutil.pid_exists(int(rig.says("echo $PPID")))


def test_traffic_with_a_service_of_ottos_is_no_stall(rig):
    assert rig.run("sleep 600", stall=0.2, timeout=0.6, last_traffic=time.monotonic).cut == "timeout"


def test_silence_is_a_stall(rig):
    assert rig.run("sleep 600", stall=0.2).cut == "stall"


@pytest.mark.parametrize(
    ("kind", "work"),
    [
        ("bwrap", "while :; do :; done"),
        ("none", "while :; do :; done"),
        ("none", "while echo; do sleep 0.1; done"),
    ],
)
def test_slow_work_is_no_stall(rig, work):
    assert rig.run(work, stall=0.8, timeout=1.3).cut == "timeout"


def test_an_endless_line_takes_bounded_memory_and_disk(rig, monkeypatch):
    monkeypatch.setattr(output, "MAX_FILE", 1 << 20)
    monkeypatch.setattr(output, "MAX_LINE", 1000)
    lines = []
    tracemalloc.start()

    rig.run("head -c 30000000 /dev/zero; printf '\\nthe end'", lines.append)

    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 << 20
    assert rig.log.stat().st_size <= 1 << 20
    assert rig.output.startswith("[Otto dropped") and rig.output.endswith("\0\nthe end")
    assert lines == ["\0" * 1000, "the end"]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text("aé字 ", min_size=1)), st.sampled_from(["\n", "\r\n"]), st.integers(1, 9))
def test_lines_are_the_same_however_the_bytes_arrive(tmp_path_factory, lines, ending, size):
    data, heard = ending.join(lines).encode(), []
    stored = output.Output(tmp_path_factory.getbasetemp() / "lines", heard.append)
    for start in range(0, len(data), size):
        stored.write(data[start : start + size])
    stored.write(b"")
    stored.close()
    assert heard == lines


@quick_kinds
def test_threads_keep_their_jobs_apart_and_leak_no_descriptor(rig):
    sandbox, before = rig.open(), psutil.Process().num_fds()

    def run(n):
        log = rig.otto / f"logs/{n}"
        return sandbox.run(rig.job(f"cat; exit {n}", stdin=str(n), stdout=log)).code, log.read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == [(n, str(n)) for n in range(8)]
    assert psutil.Process().num_fds() <= before
