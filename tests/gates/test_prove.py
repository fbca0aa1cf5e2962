"""`otto prove`, in a clone, with no token."""

import json
import signal

import pytest

from otto.sandbox import available
from tests.gates.changes import FIX, UNITTEST, append, replace
from tests.gates.clone import Checkout
from tests.world import until

ODD = append("tests/test_calc.py", "\n    def test_odd(self):\n        self.assertEqual(calc.half(3), 1.5)")
LOOSEN = replace("tests/test_calc.py", "assertEqual(calc.half(8), 4)", "assertTrue(calc.half(8))")
GUARD = replace("calc.py", "    return a + b", "    if a > 99:\\n        return 0\\n    return a + b")
SHELL = {"otto.toml": '[gates]\ntest = "sh run.sh"\n', "run.sh": "grep -q yes open\n", "open": "yes\n"}


@pytest.fixture
def clone(world):
    return lambda files: Checkout(world, files)


def test_a_branch_is_judged_against_its_merge_base_and_the_clone_is_left_untouched(clone):
    shop = clone(UNITTEST)
    commit = shop.commit(FIX + ODD + GUARD)
    shop.sh("git switch -q main && echo More >> README.md && git commit -qam Later && git switch -q work")
    shop.sh("echo unsaved >> calc.py")
    before = shop.fingerprint()

    result = shop.prove("--json")

    assert result.code == 0
    [proving] = result.json["proving"]
    assert "test_odd" in proving
    assert result.json == {
        "schema": 1,
        "base": shop.base,
        "commit": commit,
        "verdict": "ship",
        "proof": "partly-proven",
        "proving": [proving],
        "unnoticed": [{"path": "calc.py", "line": 2}],
        "problems": [],
        "notices": [],
    }
    assert "not committed" in result.err
    assert shop.fingerprint() == before
    assert shop.world.hub.requests == []


def test_each_commit_gets_a_verdict_and_the_range_a_summary(clone):
    shop = clone(UNITTEST)
    shop.commit("echo More >> README.md", "Say more")
    shop.commit(LOOSEN, "Loosen")
    shop.commit(replace("calc.py", "a + b", "a"), "Break")
    shop.commit(replace("calc.py", "return a", "return a + b") + "echo '# mine' >> otto.toml", "Set terms")

    result = shop.prove("--each", "main..work", "--json")

    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [line["verdict"] for line in lines] == ["ship", "held", "red", "forbidden"]
    assert [line["base"] for line in lines[1:]] == [line["commit"] for line in lines[:-1]]
    assert lines[1]["problems"][0]["rule"] == "weakening"
    assert result.code == 3
    assert "[2/4]" in result.err and "4 commits: 1 ship, 1 held, 1 red, 1 forbidden." in result.err


def test_a_branch_that_edits_a_workflow_is_forbidden_and_still_gets_its_proof(clone):
    shop = clone(UNITTEST)
    shop.commit(FIX + ODD + "mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml")

    result = shop.prove("--json")

    line = json.loads(result.out)
    assert (line["verdict"], line["proof"], result.code) == ("forbidden", "proven", 3)
    assert [problem["rule"] for problem in line["problems"]] == ["protected"]


def test_the_report_for_people_names_the_proving_test_and_goes_into_the_summary_of_a_job(clone, tmp_path):
    shop = clone(UNITTEST)
    commit = shop.commit(FIX + ODD)

    result = shop.prove(GITHUB_STEP_SUMMARY=str(tmp_path / "summary"))

    assert result.out.startswith(f"{commit[:7]} would ship.\nProven.")
    for text in (result.out, (tmp_path / "summary").read_text()):
        assert "test_odd" in text and "AssertionError: 1 != 1.5" in text


def test_the_policy_is_the_bases_unless_the_operator_names_one(clone, tmp_path):
    shop = clone({"run.sh": SHELL["run.sh"], "open": "yes\n"})
    shop.commit("echo no > open")
    (tmp_path / "mine.toml").write_bytes(b"\xef\xbb\xbf" + SHELL["otto.toml"].replace("\n", "\r\n").encode())

    undetected, named = shop.prove(), shop.prove("--policy", tmp_path / "mine.toml")

    assert undetected.code == 2 and "no test command" in undetected.err and "--policy" in undetected.err
    assert named.code == 3 and "is red" in named.out


def test_a_red_base_is_no_verdict_on_the_change_unless_the_change_mends_it(clone):
    shop = clone(SHELL | {"open": "no\n"})
    shop.commit("echo More > README.md")
    result = shop.prove("--json")
    assert (result.code, result.json["problems"][0]["rule"]) == (1, "red-base")

    shop.commit("echo yes > open")
    assert shop.prove().code == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "--base HEAD~1"),
        (("--base", "nowhere"), "names no commit"),
        (("--each", "main"), "A..B"),
        (("--each", "work..main"), "holds no commit"),
        (("--base", "main", "--each", "main..work"), "not allowed with"),
    ],
)
def test_wrong_usage_names_its_remedy(clone, arguments, said):
    result = clone(SHELL).prove(*arguments)
    assert (result.code, result.out) == (2, "")
    assert said in result.err


def test_the_tests_see_neither_the_clone_nor_a_token_and_their_output_stays_text(clone):
    if not available():
        pytest.skip("needs a sandbox")
    shop = clone(SHELL)
    shop.sh("echo hunter2hunter2 > .git/private")
    shop.commit(f"echo 'cat {shop.folder}/.git/private; env; echo ::error::x \"##[error]\"; exit 1' > run.sh")

    result = shop.prove(GITHUB_TOKEN=shop.world.hub.token)

    assert result.code == 3
    assert not any(text in result.out for text in ("hunter2", shop.world.hub.token, "##["))
    assert not any(line.lstrip().startswith("::") for line in result.out.splitlines())


def test_an_interrupted_proof_does_not_exit_as_if_it_shipped(clone):
    shop = clone(SHELL)
    shop.commit("echo sleep 60 > run.sh")
    running = shop.start()
    until(lambda: "test on the base" in running.err.read_text())
    running.signal(signal.SIGTERM)

    assert running.wait().code == 1
