"""The cost of the gates: all of them for one change, against one plain run of a suite of a minute or more."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rig import OTTO

TEST = "python3 -m pytest -q -p no:cacheprovider"
TESTS_IN_A_FILE = 100
BUDGET = 1.5
ENVIRON = os.environ | {"PATH": f"{OTTO.parent}:{os.environ['PATH']}"}


def module(functions, operator):
    return "".join(f"def half_{n}(value):\n    return value {operator} 2\n\n\n" for n in range(functions))


def suite(tests, seconds):
    """Each test waits for its share of the time, so that the suite takes as long on any machine."""
    one = "def test_{0}():\n    time.sleep({1})\n    assert calc.half_0({0} * 2) == {0}\n\n\n"
    body = "".join(one.format(n, seconds / tests) for n in range(TESTS_IN_A_FILE))
    return {
        f"tests/test_{n}.py": f"import time\n\nimport calc\n\n\n{body}"
        for n in range(tests // TESTS_IN_A_FILE)
    }


def commit(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    script = "git init -qb main && git add -A && git -c user.name=m -c user.email=m@m commit -qm Work"
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)


def timed(command, folder, **environ):
    started = time.monotonic()
    done = subprocess.run(
        command, shell=True, cwd=folder, env=ENVIRON | environ, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"`{command}` failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - started, done


def measure(tests, seconds, blocks, folder):
    clone, home = folder / "clone", str(folder / "otto")
    clone.mkdir()
    policy = {"otto.toml": f'[gates]\ntest = "{TEST}"\n', ".gitignore": "__pycache__/\n"}
    commit(clone, policy | {"calc.py": module(blocks, "//")} | suite(tests, seconds))
    commit(clone, {"README.md": "Halves.\n"})
    timed("otto prove --base HEAD~1", clone, OTTO_HOME=home)  # as a run does before it takes a ticket
    odd = "".join(f"def test_odd_{n}():\n    assert calc.half_{n}(3) == 1.5\n\n\n" for n in range(blocks))
    commit(clone, {"calc.py": module(blocks, "/"), "tests/test_odd.py": f"import calc\n\n\n{odd}"})
    gates, done = timed("otto prove --base HEAD~1 --json", clone, OTTO_HOME=home)
    plain, _ = timed(TEST, clone)
    verdict = json.loads(done.stdout)
    left = "; ".join(notice for notice in verdict["notices"] if notice.startswith("Not checked"))
    whole = done.stderr.count("Check test")
    row = [
        f"{tests:,}",
        blocks,
        f"{plain:.0f} s",
        f"{gates:.0f} s",
        f"{gates / plain:.2f}",
        whole,
        verdict["proof"],
    ]
    print(f"| {' | '.join(map(str, row))} | {'yes' if left else 'no'} |", flush=True)
    return gates / plain <= BUDGET and whole == 1


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Tests | Changed blocks | Plain run | All gates | Ratio | Whole runs | Verdict | Bound reached |")
    print("|---" * 8 + "|")
    met = []
    for tests, seconds, blocks in ((1000, 60, 1), (1000, 60, 40), (10_000, 60, 5)):
        with tempfile.TemporaryDirectory(prefix="otto-bench-") as folder:
            met.append(measure(tests, seconds, blocks, Path(folder)))
    if not all(met):
        sys.exit(f"The budget of {BUDGET} times a plain run, with one whole run, was missed.")


if __name__ == "__main__":
    main()
