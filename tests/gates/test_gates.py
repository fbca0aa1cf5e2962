import hashlib
import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from otto.gates import base_results
from otto.model.errors import Outage
from otto.rules.gates import files as file_rules
from tests.gates.changes import (
    APPENDED,
    CODE,
    DEPENDENT,
    FIX,
    NO_REPORT,
    in_tests,
)
from tests.gates.project import MAIN, verdict

TOKEN = "ghp_" + hashlib.sha1(b"dummy").hexdigest()
CARD = "docs/backlog/CARD.md"
DOCS = {"README.md": "More.\n"}


def judge(shop, files, **options):
    return shop.gates.judge(shop.base, shop.edit(files), **{"kind": "fix"} | options)


def screen(shop, files, **options):
    problems = shop.gates.screen(shop.base, shop.edit(files), **options)
    return [(problem.rule, problem.weight) for problem in problems]


def test_a_green_base_is_remembered_until_a_command_changes_or_the_cache_goes(project):
    shop = project(NO_REPORT, setup="true", gates={"lint": ": lint", "test": ": test"})
    assert shop.gates.check_base(shop.base) is None
    assert shop.new_gates().check_base(shop.base) is None
    assert shop.commands == ["true", ": test", ": lint"]

    shop.policy = shop.policy.model_copy(update={"gates": {"test": "false"}})
    assert shop.new_gates().check_base(shop.base).code == 1
    shutil.rmtree(shop.folder / "cache")
    assert shop.gates.check_base(shop.base) is None
    assert shop.commands[3:] == ["true", "false", "false", ": test", ": lint"]


def test_the_cache_is_bounded_and_survives_damage(project, monkeypatch):
    monkeypatch.setattr(base_results, "KEPT", 2)
    shop = project(NO_REPORT, gates={"test": ": test"})
    for number in range(3):
        shop.gates.check_base(last := shop.edit({"n": str(number)}))
    files = list((shop.folder / "cache/green").iterdir())
    for file in files:
        file.write_text('{"version": 1}')

    assert len(files) == 2
    assert shop.new_gates().check_base(last) is None
    assert len(shop.jobs) == 4


def test_a_base_that_was_remembered_without_the_count_of_its_tests_runs_again(project):
    shop = project(NO_REPORT, gates={"test": "echo '3 examples, 0 failures'"})
    shop.gates.check_base(shop.base)
    [file] = (shop.folder / "cache/green").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 2, "results": {}}))

    assert shop.new_gates().on_base("test", shop.base).results.counted == 3


def test_a_setup_that_fails_twice_is_a_red_base(project):
    shop = project(NO_REPORT, setup="echo no index; exit 3")
    check = shop.gates.check_base(shop.base)

    assert (check.name, check.code, check.output) == ("setup", 3, "no index")
    assert len(shop.jobs) == 2


def test_a_missing_program_is_an_outage_unless_the_change_removed_it(project):
    shop = project(NO_REPORT, gates={"test": "no-such-runner"})
    with pytest.raises(Outage, match=r"no-such-runner.*not found"):
        shop.gates.check_base(shop.base)

    shop = project(NO_REPORT | {"check": "true"}, gates={"test": "sh check"})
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
    shop = project(NO_REPORT, setup="echo $FOR_GATES > made.txt")
    copy = shop.gates.copy_for_agent(shop.base, shop.base, "otto/fix")

    assert (copy.place.path / "made.txt").read_text() == "yes\n"
    assert shop.mirror.changes(shop.base, copy.tree()) == ()


def test_no_run_finds_what_an_earlier_one_left_and_setup_runs_once_for_two_bases(project):
    setup = "mkdir build; echo a > build/kept; echo a > ~/kept"
    look = '[ "$(cat build/* ~/*)" = "$(printf "a\\na")" ]'
    spoil = "echo b > build/kept; touch build/new ~/new; chmod 0 build; rm ~/kept; ln -s /etc ~/kept"
    shop = project(NO_REPORT, setup=setup, gates={"test": f"{look} && {{ {spoil}; }}", "again": look})
    assert shop.gates.check_base(shop.base) is None
    later = shop.edit({"calc.py": CODE + "\n"})
    evidence = shop.gates.judge(later, shop.edit(DOCS, later), kind="docs")
    shop.gates.close()

    assert [(check.name, check.passed, check.flaky) for check in evidence.checks] == [
        (name, True, False) for name in ("setup", "test", "again")
    ]
    assert shop.commands.count(setup) == 1
    assert list((shop.folder / "scratch").iterdir()) == []


def test_bytecode_from_setup_is_not_run_in_place_of_the_change(project):
    shop = project(NO_REPORT, setup="python3 -m compileall -q --invalidation-mode unchecked-hash calc.py")
    assert verdict(judge(shop, {"calc.py": CODE.replace("a + b", "a - b")})) == "red"


def test_a_build_by_setup_is_not_tested_in_place_of_the_change(project):
    shop = project(
        NO_REPORT, setup="mkdir out; sed s/a/A/g calc.py > out/calc.js", gates={"test": "grep 'A + b' out/*"}
    )
    assert verdict(judge(shop, {"calc.py": CODE.replace("a + b", "a - b")})) == "red"


def test_output_does_not_tell_where_the_copy_lies(project):
    shop = project(NO_REPORT, gates={"test": "echo $PWD/tests/a.py file://$PWD/a.js $PWD ~/.cache; exit 1"})
    assert judge(shop, DOCS).problems[0].output == "tests/a.py a.js . ~/.cache"


def test_required_proof_holds_a_refactoring_and_proof_can_be_switched_off(project):
    same = {"calc.py": CODE.replace("a + b", "sum((a, b))")}
    held = judge(project(NO_REPORT, proof="require"), same, kind="refactor")
    off = judge(project(NO_REPORT, proof="off"), same)

    assert [(problem.rule, problem.weight) for problem in held.problems] == [("proof", "held")]
    assert verdict(off) == "not-applicable"
    assert "Proof" in off.unchecked[0]


def test_a_held_change_still_has_to_pass_the_other_gates(project):
    shop = project(
        NO_REPORT, gates={"test": "python3 -S run.py", "lint": "! grep odd tests/*", "types": "true"}
    )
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
    [problem] = judge(project(NO_REPORT, gates={"test": flood}), DOCS).problems
    assert len(problem.output) < 5000 and "cut" in problem.output and "ghp_" not in problem.output

    [problem] = judge(
        project(NO_REPORT, gates={"test": "sleep 600"}, limits={"gate_timeout": 0.2}), DOCS
    ).problems
    assert "limits.gate_timeout" in problem.output


def test_a_deployment_runs_once_with_its_variables_which_setup_does_not_get(project):
    shop = project(NO_REPORT, setup="echo setup:$KEY > seen")
    check = shop.gates.run("deploy", "cat seen; echo deploy:$KEY; exit 4", shop.base, env={"KEY": "k"})

    assert (check.code, check.output) == (4, "setup:\ndeploy:k")
    assert [job.hosts for job in shop.jobs] == [None, None]
    assert not list((shop.folder / "copies").glob("run*"))


def test_the_card_is_no_change_but_is_searched_for_secrets(project):
    shop = project(NO_REPORT, limits={"files": 1})

    assert screen(shop, {CARD: "# Card"}, ignore=[CARD]) == [("empty", "red")]
    assert screen(shop, {CARD: "# Card"} | DOCS, ignore=[CARD]) == []
    assert screen(shop, {CARD: TOKEN} | DOCS, ignore=[CARD]) == [("secret", "forbidden")]
    assert shop.jobs == []


def test_a_secret_that_the_base_has_is_not_the_changes_but_one_beside_it_is(project):
    shop = project(NO_REPORT | {"old.txt": f"key = {TOKEN}\n"})
    shop.secrets.add("calc-add-half")  # each of its words is on the base
    other = TOKEN[:-1] + "Z"

    assert screen(shop, {"old.txt": f"KEY={TOKEN}\r\n", "copy.txt": TOKEN}) == []
    for text in (f"key = {TOKEN} {other}\n", "calc-add-half", "\0".join(other)):
        assert screen(shop, {"old.txt": text}) == [("secret", "forbidden")]


def test_too_many_bytes_are_never_pushed(project, monkeypatch):
    monkeypatch.setattr(file_rules, "MAX_BYTES", 10)
    assert screen(project(NO_REPORT), {"big": "x" * 11}) == [("oversized", "forbidden")]


def test_a_name_that_is_no_text_can_still_be_reported(project):
    evidence = judge(project(NO_REPORT), {os.fsdecode(b".claude/\xff"): ""})
    assert ".claude/? is protected" in evidence.model_dump_json()


def test_a_new_submodule_is_refused(project):
    shop = project(NO_REPORT)
    script = "git init -q vendor && git -C vendor -c user.name=m -c user.email=m@m commit -qm m --allow-empty"
    origin = shop.folder / "origin"
    subprocess.run(
        ["sh", "-ec", f"{script}; git add -A; git -c user.name=m -c user.email=m@m commit -qm m"],
        cwd=origin,
        check=True,
        capture_output=True,
    )
    [problem] = shop.gates.screen(shop.base, shop.mirror.fetch(MAIN)[MAIN])

    assert (problem.rule, problem.weight) == ("submodule", "red")


def test_a_folder_in_the_agents_command_opens_no_protected_file_in_it(project):
    shop = project(NO_REPORT, agent={"command": ["sh", "tools/agent.sh", "tools", ".github"]})
    for path in ("tools/agent.sh", ".github/workflows/ci.yml"):
        assert screen(shop, {path: "x"}) == [("protected", "forbidden")]
    assert screen(shop, {"tools/other.sh": "x"}) == []
