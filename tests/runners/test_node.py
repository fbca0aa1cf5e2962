import pytest

from tests import needs

MIXED = """
import { describe, it, test, before } from "node:test";
import assert from "node:assert";
import { execFileSync } from "node:child_process";

describe("outer", () => {
  describe("inner", () => {
    it("passes", () => {});
    it("fails", () => assert.strictEqual(1, 2));
  });
  it.skip("skipped", () => {});
  it.todo("todo", () => { throw new Error("later"); });
});
describe("unprepared", () => {
  before(() => { throw new Error("no database"); });
  it("never runs", () => {});
});
test("twice", () => {});
test("twice", () => {});
test("parent", async (t) => {
  await t.test("child", () => {});
});
test("starts a runner", () => {
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  assert.match(execFileSync("node", ["inner.cjs"], { env }).toString(), /pass 1/);
  assert.doesNotMatch(JSON.stringify(env), /[.]otto-/);
});
"""
ONE = "require('node:test')('one', () => {});"
FILES = {"sub/test/m.mjs": MIXED, "sub/inner.cjs": ONE}
STATUSES = {
    "outer > inner > passes": "passed",
    "outer > inner > fails": "failed",
    "outer > skipped": "skipped",
    "outer > todo": "skipped",
    "unprepared > never runs": "errored",
    "twice": "passed",
    "twice #2": "passed",
    "parent": "passed",
    "parent > child": "passed",
    "starts a runner": "passed",
}
M = "sub/test/m.mjs > "


@pytest.fixture(autouse=True)
def node():
    needs.program("node")


@pytest.mark.parametrize("command", ["node --test", "NODE_OPTIONS=--no-warnings node test/m.mjs"])
def test_each_test_is_reported_and_suites_are_groups(folder, command):
    ran = folder(FILES).run(f"cd sub && {command}")
    assert (ran.code, ran.statuses) == (1, {M + id: status for id, status in STATUSES.items()}), ran.output
    failed = ran[M + "outer > inner > fails"]
    assert failed.family == ("sub/test/m.mjs", ("outer", "inner"), "fails")
    assert failed.message == "AssertionError: Expected values to be strictly equal: 1 !== 2"
    assert ran[M + "parent > child"].family == ran[M + "parent"].family
    assert ran[M + "unprepared > never runs"].message == "Error: no database"
    assert ran.results.not_loaded == {}
    assert "otto-hooks" not in ran.output


def test_a_narrowed_run_has_the_subtests_and_starts_no_other_file(folder):
    project = folder(FILES)
    ran = project.run("cd sub && node --test")
    project.write({"sub/test/other.cjs": "require('fs').writeFileSync('imported', '')"})
    only = [ran[M + "parent > child"], ran[M + "outer > inner > passes"], ran[M + "starts a runner"]]
    narrowed = project.run("cd sub && node --test", only=only)
    assert (narrowed.code, narrowed.ran) == (0, sorted([M + "parent", *(test.id for test in only)]))
    assert not project.has("sub/imported")


def test_a_file_that_is_broken_or_empty_is_no_test(folder):
    files = {
        "test/empty.js": "",
        "test/missing.mjs": "import { no } from 'node:fs'",
        "test/syntax.js": "let = = 1",
    }
    ran = folder(files).run("node --test")
    assert (ran.statuses, sorted(ran.results.not_loaded)) == ({}, ["test/missing.mjs", "test/syntax.js"])
    assert ran.results.not_loaded["test/missing.mjs"].endswith("does not provide an export named 'no'")


def test_a_test_that_is_killed_is_errored_and_earlier_ones_are_kept(folder):
    killed = ONE + "require('node:test')('two', () => process.kill(process.pid, 'SIGKILL'));"
    ran = folder({"a.test.js": killed}).run("node --test")
    assert ran.statuses == {"a.test.js > one": "passed", "a.test.js > two": "errored"}


def test_a_test_belongs_to_the_file_that_declares_it(folder):
    helper = "module.exports = (title) => require('node:test')(title, () => {});"
    project = folder(
        {"all.js": "require('./a.js')", "a.js": "require('./helper.js')('one')", "helper.js": helper}
    )
    ran = project.run("node --test all.js")
    assert ran["all.js > a.js > one"].family == ("a.js", (), "one")
    assert project.run("node --test all.js", only=ran.results.tests).statuses == ran.statuses


def test_a_script_may_start_the_files_itself(folder):
    launcher = "require('node:test').run({ files: ['a.js'] }).resume()"
    assert folder({"run.js": launcher, "a.js": ONE}).run("node run.js").statuses == {"a.js > one": "passed"}


def test_npm_runs_the_linter_unless_the_run_is_narrowed(folder):
    project = folder(
        {
            "package.json": '{"scripts": {"pretest": "eslint .", "test": "node --test"}}',
            "node_modules/eslint/cli.js": "#!/usr/bin/env node\nconsole.log('linted')",
            "a.test.js": ONE,
        }
    )
    project.plain("cd node_modules && mkdir .bin && chmod +x eslint/* && ln -s ../eslint/cli.js .bin/eslint")
    ran = project.run("npm test")
    narrowed = project.run("npm test", only=ran.results.tests)
    assert ran.statuses == narrowed.statuses == {"a.test.js > one": "passed"}
    assert "linted" in ran.output
    assert "linted" not in narrowed.output
