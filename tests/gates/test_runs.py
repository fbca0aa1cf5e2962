"""How often the gates run what, and what they make of tests that vary. The runner is the real unittest."""

from dataclasses import replace

import pytest

from tests.gates.changes import BREAK, CODE, FIX, HONEST_FIX, NO_REPORT, TESTS, UNITTEST, append, unit_test
from tests.gates.changes import replace as edit
from tests.gates.project import verdict

pytestmark = pytest.mark.slow


def method(name, *lines):
    return append(
        "tests/test_calc.py",
        "\n".join(["", f"    def test_{name}(self):", *(f"        {line}" for line in lines)]),
    )


ODD = method("odd", "self.assertEqual(calc.half(3), 1.5)")
# The suite is large, so that a run of all is told from a run of a few.
MANY = UNITTEST | {
    "tests/test_many.py": "import os, unittest\n\n\nclass ManyTest(unittest.TestCase):\n"
    + "".join(
        f"    def test_{n}(self):\n        self.assertNotIn('{n}', os.environ['DOWN'].split())\n"
        for n in range(40)
    )
}


@pytest.fixture
def shop(project):
    """`down` names the tests of test_many.py that fail for a reason outside the repository."""
    shop = project(MANY)
    shop.down, shop.sizes, run = "", [], shop.run

    def watched(job):
        finished = run(replace(job, env={**job.env, "DOWN": shop.down}))
        shop.sizes.append(int(job.stdout.read_text().partition("Ran ")[2].split()[0]))
        return finished

    shop.run = watched
    return shop


def whole_runs(shop):
    return sum(size >= 40 for size in shop.sizes)


def test_the_whole_suite_runs_once_for_a_fix_and_once_for_each_new_base_tree(shop):
    assert shop.gates.check_base(shop.base) is None
    evidence = shop.judge(FIX + ODD)
    merged = shop.mirror.commit(evidence.commit, [shop.base], "The same tree, squashed")

    assert shop.new_gates().check_base(merged) is None
    assert whole_runs(shop) == 2
    assert verdict(evidence) == "proven"
    [test] = evidence.proving
    assert "test_odd" in test.id and test.failure == "AssertionError: 1 != 1.5"
    assert "AssertionError" in evidence.old_failure
    logged = [event["name"] for event in shop.events if event["kind"] == "check"]
    assert logged[1:] == [check.name for check in evidence.checks]
    assert (evidence.unchecked, evidence.notices) == ((), ())


def test_a_slow_suite_bounds_the_short_runs_and_the_receipt_says_what_was_left(shop):
    shop.takes = lambda job: 100 if "Ran 4" in job.stdout.read_text() else 6
    shop.gates.check_base(shop.base)
    started = shop.now
    guards = "".join(
        edit("calc.py", head, f"{head}\\n    assert {name}")
        for head, name in [("def add(a, b):", "a"), ("def greet(name):", "name"), ("def half(n):", "n")]
    )
    evidence = shop.judge(FIX + guards + ODD)

    assert shop.now - started <= 150
    assert evidence.proof in ("proven", "partly-proven")
    luck, blocks = evidence.unchecked
    assert "may take 40 s" in luck and "and not 10" in luck
    assert "calc.py:" in blocks


def test_a_test_that_passes_by_a_coin_toss_proves_nothing(project):
    shop = project(UNITTEST)
    run = shop.run
    toss = method("toss", "import os", "self.assertEqual(os.environ['COIN'], 'heads')")
    # Whatever the code, the coin lands as a proof needs it to, until one of the last runs.
    for unlucky in (8, 9, 10):
        seen = []

        def tossed(job, seen=seen, unlucky=unlucky):
            is_old_code = "//" in (job.place.path / "calc.py").read_text()
            has_toss = "toss" in (job.place.path / "tests/test_calc.py").read_text()
            is_canary = "raise" in (job.place.path / "tests/test_calc.py").read_text()
            seen += [job] if has_toss and not is_canary else []
            heads = (not is_old_code) != (len(seen) == unlucky)
            return run(replace(job, env={"COIN": "heads" if heads else "tails"}))

        shop.run = tossed
        evidence = shop.judge(FIX + toss)
        assert (evidence.proof, evidence.problems) == ("unproven", ())
        assert "vary from run to run" in evidence.proof_reason


def test_a_nearly_green_base_goes_on_and_what_failed_there_is_listed(shop):
    shop.down = "7 8"
    assert shop.gates.check_base(shop.base) is None
    evidence = shop.judge(FIX + ODD)

    assert verdict(evidence) == "proven"
    assert [name.rpartition(".")[2].rpartition(":")[2] for name in evidence.already_failing] == [
        "test_7",
        "test_8",
    ]
    assert whole_runs(shop) == 2


def test_nothing_that_passed_on_a_nearly_green_base_may_fail(shop):
    shop.down = "7"
    [problem] = shop.judge(edit("calc.py", "a + b", "a")).problems

    assert problem.weight == "red" and "test_add" in problem.text and "test_7" not in problem.text


def test_more_than_one_failure_in_twenty_is_a_red_base(shop):
    shop.down = "7 8 9"
    assert shop.gates.check_base(shop.base).code == 1


def test_a_file_that_does_not_load_counts_for_as_many_tests_as_the_others_hold(project):
    shop = project(
        MANY | {"tests/test_gone.py": "import gone\n"}, gates={"test": "DOWN= python3 -m unittest"}
    )
    assert shop.gates.check_base(shop.base).code == 1


def test_the_base_is_asked_again_before_a_change_is_blamed_for_a_test_that_it_did_not_touch(shop):
    shop.gates.check_base(shop.base)
    shop.down = "7"
    evidence = shop.judge(FIX + ODD)
    assert (verdict(evidence), len(evidence.already_failing), evidence.red_base) == ("proven", 1, None)

    shop.down = "1 2 3 7"
    assert shop.judge(FIX + ODD).red_base.commit == shop.base
    assert shop.new_gates().check_base(shop.base) is not None


def test_a_failure_that_the_base_no_longer_has_is_no_excuse(project):
    files = MANY | {
        "tests/test_many.py": MANY["tests/test_many.py"]
        + "    def test_sum(self):\n        import calc\n"
        + "        self.assertEqual(calc.add(-1, 1), len(os.environ['DOWN']))\n"
    }
    shop = project(files)
    run, down = shop.run, ["x"]
    shop.run = lambda job: run(replace(job, env={"DOWN": down[0]}))
    assert shop.gates.check_base(shop.base) is None
    down[0] = ""

    assert verdict(shop.judge(BREAK)) == "red"


def test_a_test_that_fails_once_is_named_as_flaky(shop):
    shop.gates.check_base(shop.base)
    run, downs = shop.run, iter(["7"])

    def once(job):
        shop.down = next(downs, "")
        return run(job)

    shop.run = once
    evidence = shop.judge(FIX + ODD)

    assert verdict(evidence) == "proven"
    assert evidence.checks[0].flaky and "Flaky" in evidence.notices[0] and "test_7" in evidence.notices[0]


def test_a_test_that_spoils_a_later_one_is_not_taken_for_a_flake(shop):
    spoil = method("spoil", "import os", "os.environ['DOWN'] = '7'")
    assert verdict(shop.judge(FIX + ODD + spoil)) == "red"


def test_a_fix_for_a_hang_is_proven(project, monkeypatch):
    monkeypatch.setattr("otto.gates.short_runs.PATIENCE", 0.3)
    shop = project(
        UNITTEST | {"calc.py": CODE.replace("return n // 2", "while n % 2:\n        pass\n    return n // 2")}
    )
    shop.takes = lambda job: 20 if "Ran" not in job.stdout.read_text() else 0
    evidence = shop.judge(
        edit("calc.py", "while n % 2", "if n % 2") + method("odd", "self.assertEqual(calc.half(3), 1)")
    )

    assert verdict(evidence) == "proven"


def test_a_slow_old_test_is_not_taken_to_hang(project, monkeypatch):
    monkeypatch.setattr("otto.gates.short_runs.PATIENCE", 0)
    shop = project(
        MANY | {"tests/test_slow.py": unit_test("slow", "import time", "time.sleep(2)")},
        gates={"test": "DOWN= python3 -m unittest"},
    )

    evidence = shop.judge(edit("calc.py", "a + b", "b + a") + append(".coveragerc", "[run]"))

    assert evidence.problems == ()
    assert [check.code for check in evidence.checks if "unedited" in check.name] == [0]


def test_with_exit_codes_alone_a_red_base_explains_no_proof(project):
    red = NO_REPORT | {"tests/test_calc.py": TESTS.replace("(8) == 4", "(1) == 0.5")}
    idle = append("tests/test_new.py", "def test_new():\n    assert 1 + 1 == 2")
    assert verdict(project(red).judge(FIX + idle)) == "unproven"

    shop = project(red, test_files="python3 -S run.py {files}")
    assert verdict(shop.judge(FIX + idle)) == "unproven"
    assert verdict(shop.judge(HONEST_FIX)) == "proven"


def test_test_files_takes_the_place_of_ottos_own_narrowing(project):
    shop = project(UNITTEST, test_files="python3 -m unittest {files}")

    assert verdict(shop.judge(FIX + ODD)) == "proven"
    assert shop.commands.count("python3 -m unittest tests/test_calc.py") == 9


def test_a_canary_that_never_ran_gets_no_tick(project):
    refuses = "! grep -rq raise tests && python3 -S run.py"
    evidence = project(NO_REPORT, gates={"test": refuses}).judge(HONEST_FIX)

    assert not any("broken on purpose" in check.name for check in evidence.checks)
    assert any("were not seen to fail" in line for line in evidence.unchecked)


def test_an_approval_would_cover_only_the_same_damage(project):
    shop = project(NO_REPORT | {"tests/cases.json": "[[1, 2], [3, 4], [5, 6]]"})

    def key(script):
        [problem] = shop.judge(script).problems
        return problem.key

    one_row = "echo '[[1, 2], [3, 4]]' > tests/cases.json\n"
    assert key(one_row) == key(one_row + "echo More >> README.md")
    assert key(one_row) != key("echo [] > tests/cases.json")
