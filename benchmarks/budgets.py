"""Measure each budget, and each command at its usual size and at ten times that. Needs Linux.

Every measurement has a new stand-in and an empty OTTO_HOME. Memory is the peak of the largest process.
"""

import argparse
import compileall
import itertools
import json
import os
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import psutil

import otto
from benchmarks.rig import LATENCY, OTTO, POLICY, rig
from tests.world import AUTO, BLOCKED, until


def first_call(bench, tickets):
    bench.create(tickets)
    whole = bench.ship()
    moment = float(next(event["text"] for event in bench.events() if event["kind"] == "agent.step"))
    return {
        "requests": sum(request.time < moment for request in bench.hub.calls),
        "pushes": sum(request.time < moment for request in bench.hub.pushes),
        "s": moment - bench.started,
        "MB": whole["MB"],
    }


def whole_tickets(bench, tickets):
    bench.create(tickets)
    return bench.ship(tickets)


def dry_run(bench, tickets):
    bench.create(tickets)
    figures = bench.otto("--dry-run", "--json")
    assert (len(json.loads(bench.out)["eligible"]), bench.hub.writes) == (tickets, [])
    return figures


def idle_daemon(bench, polls):
    """From the time when the first run is over."""
    bench.create(0)
    hub, quiet = bench.hub, subprocess.DEVNULL

    def points():
        return hub.quota().used + hub.quota(resource="graphql").used

    command = [OTTO, "daemon", "--every", "1s"]
    with subprocess.Popen(command, env=bench.environ, cwd=bench.user, stdout=quiet, stderr=quiet) as daemon:
        try:
            until((bench.home / "autopilot.jsonl").exists)
            time.sleep(3)
            memory = psutil.Process(daemon.pid).memory_info
            calls, spent, size = len(hub.calls), points(), memory().rss
            time.sleep(polls)
            assert len(hub.calls) > calls, "the daemon did not poll"
            return {
                "requests": len(hub.calls) - calls,
                "points of quota": points() - spent,
                "MB": memory().rss / 2**20,
                "MB of growth": (memory().rss - size) / 2**20,
            }
        finally:
            daemon.terminate()


def installing(files):
    """A project whose setup writes that many files, ten in a package, and whose tests need the last."""
    last = f"node_modules/{(files - 1) // 10}/lib/{files - 1}.js"
    script = f"""from pathlib import Path
for number in range({files}):
    file = Path(f"node_modules/{{number // 10}}/lib/{{number}}.js")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"export default {{number}}")
"""
    policy = f'setup = "python3 install.py"\n{POLICY}'
    return {"otto.toml": policy, "install.py": script, "tests/test_installed.sh": f"test -f {last}"}


def runs_of_setup(bench, tickets):
    """One run of Otto for each ticket, with the last one's pull request merged."""
    bench.create(tickets, installing(100))
    for _ in range(tickets):
        bench.ship()
        bench.repo.merge(bench.repo.pulls[max(bench.repo.pulls)])
    notes = [event["text"] for event in bench.events() if event["kind"] == "note"]
    return {"runs of setup": sum(note.startswith("Running setup") for note in notes)}


def among_tracked(bench, files):
    return second_ticket(bench, {f"lib/{n // 200}/{n}.txt": f"File {n}\n" for n in range(files)})


def among_installed(bench, files):
    return second_ticket(bench, installing(files))


def second_ticket(bench, files):
    bench.create(2, files)
    first = bench.ship()
    cloned = bench.hub.fetched
    second = bench.ship()
    return second | {
        "kB fetched": (bench.hub.fetched - cloned) / 1000,
        "kB for the first ticket": cloned / 1000,
        "s for the first ticket": first["s"],
    }


def looking(command, *labels):
    def measure(bench, tickets):
        bench.create(tickets, labels=(AUTO, *labels))
        return bench.otto(command)

    return measure


def replay(bench, events):
    """The log is a real ticket's, over and over."""
    bench.create(1)
    bench.ship()
    real, log = bench.events(), bench.folder / "long.jsonl"
    with log.open("w") as lines:
        for index, event in zip(range(events), itertools.cycle(real)):
            turn = index // len(real)
            print(json.dumps(event | {"at": event["at"] + turn * 3600, "run": str(turn)}), file=lines)
    return local("replay", log, "--html", bench.folder / "page.html")(bench, events)


def local(*arguments):
    return lambda bench, _: {unit: n for unit, n in bench.otto(*arguments).items() if unit in ("s", "MB")}


@dataclass(frozen=True)
class Row:
    job: str
    measure: Callable
    sizes: dict = field(default_factory=lambda: {1: {}})  # each with its budget: the most of each unit


IDLE = {"points of quota": 0, "MB of growth": 1}
ONCE = {"runs of setup": 1}
LARGE = {5000: {}, 50_000: {"kB fetched": 10, "s": 10}}
ROWS = {
    "first-call": Row(
        "Start to first agent call, {:,} waiting",
        first_call,
        {1: {"requests": 5, "s": 2}, 10: {}, 200: {"requests": 6, "s": 2.3}, 2000: {}},
    ),
    "ticket": Row(
        "Whole tickets, {:,} in a run", whole_tickets, {1: {"requests": 16, "pushes": 5, "s": 5}, 10: {}}
    ),
    "dry-run": Row(
        "`--dry-run`, {:,} tickets",
        dry_run,
        {1000: {"requests": 12, "s": 3}, 10_000: {"requests": 102, "s": 30}},
    ),
    "idle": Row("Idle daemon, {:,} polls", idle_daemon, {10: IDLE, 100: IDLE}),
    "help": Row("`otto --help`", local("--help"), {1: {"s": 0.2}}),
    "setup": Row("Setup, {:,} tickets in as many runs", runs_of_setup, {2: ONCE, 20: ONCE}),
    "large": Row("Second ticket, {:,} tracked files", among_tracked, LARGE),
    "installed": Row("Second ticket, {:,} installed files", among_installed, LARGE),
    "status": Row("`otto status`, {:,} tickets", looking("status"), {100: {}, 1000: {}}),
    "inbox": Row("`otto inbox`, {:,} blocked", looking("inbox", BLOCKED), {20: {}, 200: {}}),
    "doctor": Row("`otto doctor`, {:,} tickets", looking("doctor"), {100: {}, 1000: {}}),
    "replay": Row("`otto replay --html`, {:,} events", replay, {5000: {}, 50_000: {}}),
    "demo": Row("`otto demo`", local("demo"), {1: {"s": 20}}),
    "demo-goal": Row("`otto demo goal`", local("demo", "goal"), {1: {"s": 120}}),
}


def median(row, size, repeats):
    samples = []
    for _ in range(repeats):
        with rig() as bench:
            samples.append(row.measure(bench, size))
    return {unit: statistics.median(sample[unit] for sample in samples) for unit in samples[0]}


def words(figures):
    text = ", ".join(f"{round(n, 2 if n < 10 else None):,g} {unit}" for unit, n in figures.items())
    return re.sub(r"(^| )1 (request|push|point|run)e?s", r"\g<1>1 \2", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", action="extend", choices=ROWS, metavar="NAME", help=", ".join(ROWS)
    )
    parser.add_argument(
        "--repeats", type=int, choices=range(1, 100), default=3, metavar="N", help="default: 3"
    )
    parser.add_argument("--smallest", action="store_true", help="each row at its first size only")
    arguments = parser.parse_args()

    compileall.compile_dir(Path(otto.__file__).parent, quiet=1)
    with rig() as bench:  # so that the libraries' bytecode is cached too
        whole_tickets(bench, 1)
    machine = f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}"
    print(f"{machine}, {LATENCY * 1000:.0f} ms a request, median of {arguments.repeats}.\n")
    print("| Job | Measured | Budget | Result |\n|---|---|---|---|")
    for row in (ROWS[name] for name in arguments.only or ROWS):
        for size, budget in list(row.sizes.items())[: 1 if arguments.smallest else None]:
            figures = median(row, size, arguments.repeats)
            missed = ", ".join(unit for unit, most in budget.items() if figures[unit] > most)
            result = f"missed ({missed})" if missed else "met" * bool(budget)
            print(f"| {row.job.format(size)} | {words(figures)} | {words(budget)} | {result} |", flush=True)


if __name__ == "__main__":
    main()
