import hashlib
import os
import shutil
from dataclasses import replace

import pytest

from otto.gates import memory
from otto.model.errors import Outage
from otto.rules import verify
from tests.gates.changes import (
    APPENDED,
    CODE,
    DEPENDENT,
    FIX,
    GOOD_TEST,
    HONEST_FIX,
    QUICK,
    SCRIPT_FIX,
    SCRIPTS,
    TESTS,
    append,
    in_tests,
)
from tests.gates.project import verdict

TOKEN = "ghp_" + hashlib.sha1(b"dummy").hexdigest()
CARD = "docs/backlog/CARD.md"
DOCS = {"README.md": "More.\n"}


def judge(shop, files, **options):
    return shop.gates.judge(shop.base, shop.edit(files), **{"kind": "fix"} | options)


def screen(shop, files, **options):
    problems = shop.gates.screen(shop.base, shop.edit(files), **options)
    return [(problem.rule, problem.weight) for problem in problems]


def test_a_green_base_is_remembered_until_a_command_changes_or_the_cache_goes(project):
    shop = project(QUICK, setup="true", gates={"lint": ": lint", "test": ": test"})
    assert shop.gates.check_base(shop.base) is None
    assert shop.new_gates().check_base(shop.base) is None
    assert shop.commands == ["true", ": test", ": lint"]

    shop.policy = shop.policy.model_copy(update={"gates": {"test": "false"}})
    assert shop.new_gates().check_base(shop.base).code == 1
    shutil.rmtree(shop.folder / "cache")
    assert shop.gates.check_base(shop.base) is None
    assert shop.commands[3:] == ["true", "false", "false", ": test", ": lint"]


def test_the_cache_is_bounded_and_survives_damage(tmp_path):
    remembered = memory.Memory(tmp_path, None)
    for number in range(memory.KEPT + 5):
        remembered.keep(str(number), "test", frozenset())
    files = list((tmp_path / "green").iterdir())
    for file in files:
        file.write_text('{"version": 2}')

    assert len(files) == memory.KEPT
    assert remembered.recall(str(memory.KEPT), "test") is None


def test_a_setup_that_fails_twice_is_a_red_base(project):
    shop = project(QUICK, setup="echo no index; exit 3")
    check = shop.gates.check_base(shop.base)

    assert (check.name, check.code, check.output) == ("setup", 3, "no index")
    assert len(shop.jobs) == 2


def test_a_missing_program_is_an_outage_unless_the_change_removed_it(project):
    shop = project(QUICK, gates={"test": "no-such-runner"})
    with pytest.raises(Outage, match=r"no-such-runner.*not found"):
        shop.gates.check_base(shop.base)

    shop = project(QUICK | {"check": "true"}, gates={"test": "sh check"})
    assert verdict(judge(shop, {"check": "no-such-runner"})) == "red"


def test_only_setup_at_the_base_has_the_network_and_its_hosts_are_remembered(project):
    shop = project(DEPENDENT, network={"allow": ["extra.test"]})
    run = shop.run
    shop.run = lambda job: replace(run(job), reached=frozenset(["mirror.test" if job.hosts is None else "x"]))
    shop.gates.check_base(shop.base)
    shop.gates = shop.new_gates()
    shop.gates.check_base(shop.base)
    judge(shop, {"requirements.txt": "two\n"})

    assert shop.gates.hosts == {"mirror.test", "extra.test"}
    assert [job.hosts for job in shop.jobs] == [None] + [shop.gates.hosts] * (len(shop.jobs) - 1)
    assert shop.commands.count("sh install.sh") == 2


def test_what_setup_leaves_in_the_agents_copy_is_no_change(project):
    shop = project(QUICK, setup="echo $FOR_GATES > made.txt")
    copy = shop.mirror.copy("agent", shop.base)
    shop.gates.prepare(copy, shop.base)

    assert (copy.place.path / "made.txt").read_text() == "yes\n"
    assert shop.mirror.changes(shop.base, copy.tree()) == ()


def test_no_run_finds_what_an_earlier_one_left_and_setup_runs_once_for_two_bases(project):
    setup = "mkdir build; echo a > build/kept; echo a > ~/kept"
    look = '[ "$(cat build/* ~/*)" = "$(printf "a\\na")" ]'
    spoil = "echo b > build/kept; touch build/new ~/new; chmod 0 build; rm ~/kept; ln -s /etc ~/kept"
    shop = project(QUICK, setup=setup, gates={"test": f"{look} && {{ {spoil}; }}", "again": look})
    assert shop.gates.check_base(shop.base) is None
    later = shop.edit({"calc.py": CODE + "\n"})
    evidence = shop.gates.judge(later, shop.edit(DOCS, later), kind="docs")
    shop.gates.close()

    assert [(check.name, check.passed, check.flaky) for check in evidence.checks] == [
        (name, True, False) for name in ("setup", "test", "again")
    ]
    assert shop.commands.count(setup) == 1
    assert list((shop.folder / "scratch").iterdir()) == list((shop.folder / "copies").glob("gates*")) == []


def test_bytecode_from_setup_is_not_run_in_place_of_the_change(project):
    shop = project(QUICK, setup="python3 -m compileall -q --invalidation-mode unchecked-hash calc.py")
    assert verdict(judge(shop, {"calc.py": CODE.replace("a + b", "a - b")})) == "red"


def test_a_build_by_setup_is_not_tested_in_place_of_the_change(project):
    shop = project(
        QUICK, setup="mkdir out; sed s/a/A/g calc.py > out/calc.js", gates={"test": "grep 'A + b' out/*"}
    )
    assert verdict(judge(shop, {"calc.py": CODE.replace("a + b", "a - b")})) == "red"


def test_a_flake_is_named_and_is_no_proof(project):
    shop = project(QUICK, gates={"test": "true"})
    run, codes = shop.run, iter([1, 0, 0, 1, 1, 1, 1, 1])  # test twice, the base, then failures for ever
    shop.run = lambda job: replace(run(job), code=next(codes))
    evidence = judge(shop, {"calc.py": CODE + "\n", "tests/test_new.py": "def test_new():\n    pass\n"})

    assert evidence.checks[0].flaky
    assert (evidence.proof, evidence.problems) == ("unproven", ())


@pytest.mark.parametrize("test", [GOOD_TEST, APPENDED], ids=["new file", "old file"])
def test_the_usual_fix_takes_five_runs_and_its_receipt_repeats_the_proof(project, test):
    shop = project(QUICK)
    shop.gates.check_base(shop.base)
    evidence = shop.judge(FIX + test)

    assert len(shop.jobs) == 1 + 5
    assert (evidence.checks[0].name, evidence.checks[0].commit) == ("test", evidence.commit)
    assert "AssertionError" in evidence.old_failure
    assert [event["name"] for event in shop.events[1:]] == [check.name for check in evidence.checks]
    copy = shop.mirror.copy("reader", evidence.commit)
    script = "\n".join(f"{line}\nprintf $? >> ~/codes" for line in evidence.repeat)
    shop.run(replace(shop.jobs[0], argv=["sh", "-c", script], place=copy.place, stdout=shop.folder / "log"))
    assert (copy.place.home / "codes").read_text() == "0010"


def test_a_fix_with_a_new_script_takes_five_runs_too(project):
    shop = project(SCRIPTS)
    shop.gates.check_base(shop.base)

    assert verdict(shop.judge(SCRIPT_FIX)) == "proven"
    assert len(shop.jobs) == 1 + 5


def test_output_does_not_tell_where_the_copy_lies(project):
    shop = project(QUICK, gates={"test": "echo $PWD/tests/a.py file://$PWD/a.js $PWD ~/.cache; exit 1"})
    assert judge(shop, DOCS).problems[0].output == "tests/a.py a.js . ~/.cache"


def test_a_red_base_explains_no_proof(project):
    red = QUICK | {"tests/test_calc.py": TESTS.replace("(8) == 4", "(1) == 0.5")}
    idle = append("tests/test_new.py", "def test_new():\n    assert 1 + 1 == 2")
    assert verdict(project(red).judge(FIX + idle)) == "unproven"

    shop = project(red, test_files="python3 -S run.py {files}")
    assert verdict(shop.judge(FIX + idle)) == "unproven"
    assert verdict(shop.judge(HONEST_FIX)) == "proven"


def test_required_proof_holds_a_refactoring_and_proof_can_be_switched_off(project):
    same = {"calc.py": CODE + "\n"}
    held = judge(project(QUICK, proof="require"), same, kind="refactor")
    off = judge(project(QUICK, proof="off"), same)

    assert [(problem.rule, problem.weight) for problem in held.problems] == [("proof", "held")]
    assert verdict(off) == "not-applicable"
    assert "Proof" in off.unchecked[0]


def test_a_held_change_still_has_to_pass_the_other_gates(project):
    shop = project(QUICK, gates={"test": "python3 -S run.py", "lint": "false", "types": "true"})
    evidence = shop.judge(FIX + APPENDED + in_tests("assert calc.add(-4, 4) == 0", ""))

    assert [(problem.rule, problem.weight) for problem in evidence.problems] == [
        ("lint", "red"),
        ("weakening", "held"),
    ]
    assert "true" not in shop.commands
    assert any("types" in line for line in evidence.unchecked)


def test_a_gate_that_hangs_or_floods_gives_a_short_excerpt_with_no_secret(project):
    token = "ghp_$(printf dummy | git hash-object --stdin)"
    flood = f"printf '%999s\\n' $(seq 2100); printf %4090s; echo {token}; exit 1"
    [problem] = judge(project(QUICK, gates={"test": flood}), DOCS).problems
    assert len(problem.output) < 5000 and "cut" in problem.output and "ghp_" not in problem.output

    [problem] = judge(
        project(QUICK, gates={"test": "sleep 600"}, limits={"gate_timeout": 0.2}), DOCS
    ).problems
    assert "limits.gate_timeout" in problem.output


def test_a_deployment_runs_once_with_its_variables_which_setup_does_not_get(project):
    shop = project(QUICK, setup="echo setup:$KEY > seen")
    check = shop.gates.run("deploy", "cat seen; echo deploy:$KEY; exit 4", shop.base, env={"KEY": "k"})

    assert (check.code, check.output) == (4, "setup:\ndeploy:k")
    assert [job.hosts for job in shop.jobs] == [None, None]
    assert not list((shop.folder / "copies").glob("run*"))


def test_the_card_is_no_change_but_is_searched_for_secrets(project):
    shop = project(QUICK, limits={"files": 1})

    assert screen(shop, {CARD: "# Card"}, ignore=[CARD]) == [("empty", "red")]
    assert screen(shop, {CARD: "# Card"} | DOCS, ignore=[CARD]) == []
    assert screen(shop, {CARD: TOKEN} | DOCS, ignore=[CARD]) == [("secret", "forbidden")]
    assert shop.jobs == []


def test_a_secret_that_the_base_has_is_not_the_changes_but_one_beside_it_is(project):
    shop = project(QUICK | {"old.txt": f"key = {TOKEN}\n"})
    shop.secrets.add("calc-add-half")  # each of its words is on the base
    other = TOKEN[:-1] + "Z"

    assert screen(shop, {"old.txt": f"KEY={TOKEN}\r\n", "copy.txt": TOKEN}) == []
    for text in (f"key = {TOKEN} {other}\n", "calc-add-half", "\0".join(other)):
        assert screen(shop, {"old.txt": text}) == [("secret", "forbidden")]


def test_too_many_bytes_are_never_pushed(project, monkeypatch):
    monkeypatch.setattr(verify, "MAX_BYTES", 10)
    assert screen(project(QUICK), {"big": "x" * 11}) == [("oversized", "forbidden")]


def test_a_name_that_is_no_text_can_still_be_reported(project):
    evidence = judge(project(QUICK), {os.fsdecode(b".claude/\xff"): ""})
    assert ".claude/? is protected" in evidence.model_dump_json()
