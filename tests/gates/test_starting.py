"""With no [gates], Otto believes only the candidate that ran: in a run, `otto prove` and `otto init`."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from tests import needs
from tests.gates.clone import Checkout

ADDS = """
const { test } = require("node:test");
const assert = require("node:assert");
test("adds", () => assert.equal(require("./calc.js").add(1, 2), 3));
"""
CALC = {"calc.js": "exports.add = (a, b) => a + b;\n", "calc.test.js": ADDS}
FAILS = 'require("node:test").test("fails", () => { throw new Error("wrong"); });\n'
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        pass\n"
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
RUN_UNITTEST = "python3 -m unittest discover -s checks -p 'a*.py'"


def node(folder="", **scripts):
    needs.program("npm")
    files = CALC | {"package.json": json.dumps({"scripts": scripts})}
    return {f"{folder}{path}": text for path, text in files.items()}


def without_gates(world, text=""):
    return world.policy(text).replace('[gates]\ntest = "sh run.sh"\n', "")


def detected_repository(world, files):
    repo = world.create(files=files)
    repo.commit("main", {"otto.toml": without_gates(world, "[limits]\nopen_prs = 5")})
    repo.open_issue("Say more")
    return repo


def init(world, *arguments):
    result = world.otto("init", *arguments)
    assert result.code == 0
    return result, tomllib.loads((world.folder / "cwd/otto.toml").read_text())


@pytest.mark.slow
def test_a_run_takes_the_next_candidate_names_what_it_left_out_and_remembers(world):
    scripts = {
        "test": "node -e 'process.exit(1)' && node --test",
        "test:unit": "node --test",
        "lint": "false",
    }
    repo = detected_repository(world, node(**scripts))
    world.will("implement", "echo more >> README.md")

    assert world.run().outcomes == {1: "shipped"}
    body, notes, checks = world.pull.body, len(world.events("note")), len(world.events("check"))
    assert "npm run test:unit" in world.prompts("implement")[0]
    assert "What only `npm test` checks" in body and "The gate lint" in body

    second = repo.open_issue("Say still more")
    assert world.run().outcomes == {second.number: "shipped"}
    assert not [note for note in world.events("note")[notes:] if "Trying" in note["text"]]
    assert not [check for check in world.events("check")[checks:] if "on the base" in check["name"]]


def test_a_red_suite_is_not_replaced_by_a_part_of_it_nor_searched_again(world):
    scripts = {"test": "node --test", "test:unit": "node --test calc.test.js"}
    files = node(**scripts) | {"other.test.js": FAILS}
    repo = detected_repository(world, files)
    repo.commit("main", {"otto.toml": without_gates(world, 'setup = "true"')})

    assert world.run(code=1).stopped == "red-base"
    notes = len(world.events("note"))
    assert world.run(code=1).stopped == "red-base"
    assert not [note for note in world.events("note")[notes:] if "Trying" in note["text"]]
    assert world.prompts() == []


@pytest.mark.slow
def test_each_project_in_a_subfolder_is_gated(world):
    shop = Checkout(world, node("api/", test="node --test") | node("web/", test="node --test"))
    shop.commit("sed -i.bak 's/a + b/a - b/' web/calc.js && rm web/calc.js.bak")

    result = shop.prove()

    assert result.code == 3 and "web/calc.test.js" in result.out
    assert "2 tests ran" in result.err


@pytest.mark.slow
def test_a_project_that_was_left_out_is_gated_once_the_base_has_mended_it(world):
    files = node(test="node --test calc.test.js") | {"web/Cargo.toml": "broken"}
    needs.program("cargo")
    shop = Checkout(world, files | {"web/src/lib.rs": "#[test]\nfn holds() { assert!(true); }\n"})
    shop.commit("""printf '[package]\\nname = "web"\\nversion = "1.0.0"\\n' > web/Cargo.toml""")
    shop.commit("echo '#[test] fn fails() { panic!() }' >> web/src/lib.rs")

    result = shop.prove("--each", "main..work", "--json", RUSTUP_HOME=RUSTUP_HOME)

    assert result.err.count("Left out. The tests of rust in web") == 1
    assert [json.loads(line)["verdict"] for line in result.out.splitlines()] == ["ship", "red"]


@pytest.mark.slow
@pytest.mark.parametrize("others", [1, 40], ids=["red", "nearly-green"])
def test_tests_that_mind_the_sandboxs_proxy_are_run_without_it(world, others):
    needs.sandbox()
    minds = (
        ADDS
        + "test('fine', () => {});\n" * (others - 1)
        + 'test("no proxy", () => assert.equal(process.env.https_proxy, undefined));\n'
    )
    Checkout(world, node(test="node --test") | {"calc.test.js": minds})
    result = world.otto("init", OTTO_SANDBOX="auto")
    assert f"{others + 1} tests ran." in result.out and "Left out" not in result.out


def test_init_writes_what_ran_and_says_how_many_tests(world):
    Checkout(world, node(test="node --test"))
    result, written = init(world)
    assert written["gates"] == {"test": "npm test"}
    assert "Trying node (npm)" in result.err and "1 test ran" in result.out
    assert not (world.folder / "cwd/node_modules").exists()


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ("no-such-tool", ("a program seems to be missing", "no-such-tool")),
        (
            "echo 'connect ECONNREFUSED 127.0.0.1:5432'; false",
            ("The step `test`", "a service seems to be missing", "OTTO_SERVICES"),
        ),
    ],
)
def test_a_run_that_cannot_start_says_what_is_missing(world, recipe, words):
    needs.program("make")
    detected_repository(world, {"Makefile": f"test:\n\t@{recipe}\n"})
    result = world.otto()
    assert result.code == 1 and world.prompts() == []
    assert all(word in " ".join((result.out + result.err).split()) for word in words)


def test_init_marks_what_failed_and_asks_no_agent_unasked(world):
    needs.program("make")
    Checkout(world, {"Makefile": "test:\n\t@false\n"})
    result, written = init(world)
    assert written["gates"] == {"test": "make test"}
    assert "# FAILED on" in (world.folder / "cwd/otto.toml").read_text()
    assert "otto init --agent" in result.out and "Asking" not in result.err


@pytest.fixture
def unknown_project(world):
    """Its tests follow no convention. The policy names the scripted agent, and nothing else."""
    return Checkout(world, {"checks/all.py": UNITTEST, "otto.toml": without_gates(world)})


def test_the_agents_answer_is_checked_in_a_clean_copy(world, unknown_project):
    before = unknown_project.sh("git status --porcelain")
    world.will("setup", "touch made", test=f"test -f made && {RUN_UNITTEST}")
    world.will("setup", when="test -f made", test="true")
    world.will("setup", when="Result: no test ran", setup="touch made", test=RUN_UNITTEST)

    result = world.otto("init", "--agent")

    assert result.err.count("Asking") == 3
    assert f'test = "{RUN_UNITTEST}"' in result.out and "1 test ran" in result.out
    assert unknown_project.sh("git status --porcelain") == before


def test_the_agent_has_one_tickets_money_in_all(world, unknown_project):
    world.will("setup", cost=11, test="true")
    result = world.otto("init", "--agent")
    assert result.err.count("Asking") == 1
    assert "Set `test`" in result.out and 'test = "true"' not in result.out
