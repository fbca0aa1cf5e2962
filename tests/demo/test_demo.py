import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from otto.sim.hub import Hub
from tests import needs
from tests.world import BLOCKED

pytestmark = pytest.mark.slow

PROGRAMS = ("git", "sh", "bash", "env", "mkdir", "printf")


def path_of(folder, programs):
    (folder / "bin").mkdir()
    for name in programs:
        (folder / "bin" / name).symlink_to(shutil.which(name))
    return str(folder / "bin")


def demo(folder, path, *story):
    """Run by a user who has a GitHub, a proxy and settings of their own. None of them may be touched."""
    user, temporary, record = folder / "user", folder / "tmp", folder / "record.json"
    user.mkdir()
    temporary.mkdir()
    with Hub(folder / "theirs") as theirs:
        environ = {
            "PATH": path,
            "LANG": "C.UTF-8",
            "HOME": str(user),
            "TMPDIR": str(temporary),
            "OTTO_HOME": str(user / "otto"),
            "GITHUB_STEP_SUMMARY": str(user / "summary"),
            "GITHUB_TOKEN": theirs.token,
            "OTTO_APP_ID": "1",
            **dict.fromkeys(("GITHUB_API_URL", "http_proxy", "OTTO_NOTIFY_URL"), theirs.url),
        }
        command = [sys.executable, Path(__file__).with_name("recorded.py"), record, "demo", *story]
        done = subprocess.run(command, env=environ, cwd=user, capture_output=True, text=True, umask=0o077)
    assert (theirs.requests, list(user.iterdir())) == ([], [])
    if done.returncode:
        return SimpleNamespace(code=done.returncode, err=done.stderr, out="")
    [page] = temporary.iterdir()
    assert (done.stdout.splitlines()[-1], done.stderr) == (page.as_uri(), "")
    assert "\x1b" not in done.stdout
    return SimpleNamespace(code=0, out=done.stdout, page=page.read_text(), **json.loads(record.read_text()))


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    folder = tmp_path_factory.mktemp("month")
    played = demo(folder, path_of(folder, PROGRAMS), "goal")
    assert played.code == 0, played.err
    return played


def test_the_demo_ships_waits_splits_and_blocks_in_the_sandbox(tmp_path):
    needs.sandbox()
    night = demo(tmp_path, os.environ["PATH"])
    assert night.code == 0, night.err
    [pull] = night.pulls
    assert in_order(
        night.out,
        "costs are scripted",
        "run in the sandbox",
        "Attempt 1 fails: AssertionError",
        "#1 ships as draft #4: proven, 1 retry, $0.42",
        "waiting-for-review",
        "merges #4",
        "#2 is more than one job",
        "#3 is blocked",
        "Which step of the checkout",
        pull["body"].partition("<!--")[0].strip(),
    )
    assert [BLOCKED in issue["labels"] for issue in night.issues] == [False, True, True, False, False]


def test_the_demo_says_so_when_git_is_missing(tmp_path):
    played = demo(tmp_path, path_of(tmp_path, ()))
    assert (played.code, played.err) == (2, "otto: git is not on PATH. Install it, and run the demo again.\n")


def test_the_month_goes_from_its_plan_to_its_report_without_a_sandbox(month):
    assert in_order(
        month.out,
        "has no sandbox",
        "waits for your approval",
        "otto approve 1",
        "is blocked",
        "A revised plan waits",
        "otto approve 1",
        "is flagged",
        "otto approve 6",
        "staging, and passes its smoke test",
        "deployment waits",
        "otto approve 6",
        "production",
        "Final report",
    )
    assert {issue["state"] for issue in month.issues} == {"closed"}


def test_one_version_reaches_production_after_staging_and_an_approval(month):
    staging, production = month.deployments
    assert [staging[:3], production[:3]] == [
        [name, staging[1], "success"] for name in ("staging", "production")
    ]
    [approved] = [
        at for at, body in month.issues[5]["comments"] if body == "/otto approve" and at > staging[3]
    ]
    assert approved <= production[3]


def test_the_figures_of_the_page_agree_with_the_stand_ins_record(month):
    shown = re.findall(r'data-figure="(\w+)" data-value="([\d.]+)"', month.page)
    ledgers = [issue["ledger"] for issue in month.issues]
    provable = [pull["body"] for pull in month.pulls if not pull["body"].startswith("**No proof applies")]
    # The label also stands for a wait for an approval, which the page does not count as a blocked ticket.
    stops = sum(issue["labelled"].count(BLOCKED) for issue in month.issues)
    approvals = sum(body == "/otto approve" for issue in month.issues for _, body in issue["comments"])
    recorded = {
        "shipped": len(month.pulls),
        "merged": sum(pull["merged"] for pull in month.pulls),
        "blocked": stops - approvals,
        "proven": sum(body.startswith("**Proven") for body in provable) / len(provable),
        "retries": sum(ledger["retries"] for ledger in ledgers),
        "cost": sum(ledger["cost_usd"] for ledger in ledgers),
    }
    assert all(recorded.values())
    assert {name: float(value) for name, value in shown} == pytest.approx(recorded)


def test_the_lanes_name_the_goal_once_and_show_the_dropped_task(month):
    assert '"title":"Sell gift cards"' in month.page
    assert re.findall(r'"number":(\d+),[^{}]*"state":"dropped"', month.page) == ["5"]
