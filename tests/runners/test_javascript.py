"""Jest, Vitest, Mocha and bun, which take the same tests."""

import json

import pytest

MIXED = """
describe("outer (a)", () => {
  describe("inner", () => {
    it("passes", () => {});
    it("fails > 1", () => { throw new TypeError("no good"); });
  });
  it.skip("skipped", () => {});
});
it("twice", () => {});
it("twice", () => {});
it("sees no hooks", () => {
  if (JSON.stringify(process.env).includes(".otto-")) throw new Error(JSON.stringify(process.env));
});
"""
OTHER = 'require("fs").writeFileSync("imported", "");\nit("other", () => {});'
BROKEN = 'describe("open", () => { throw new Error("cannot load"); });'
STATUSES = {
    "sub/test/m.test.js > outer (a) > inner > passes": "passed",
    "sub/test/m.test.js > outer (a) > inner > fails > 1": "failed",
    "sub/test/m.test.js > outer (a) > skipped": "skipped",
    "sub/test/m.test.js > twice": "passed",
    "sub/test/m.test.js > twice #2": "passed",
    "sub/test/m.test.js > sees no hooks": "passed",
    "sub/test/other.test.js > other": "passed",
}
COMMANDS = {
    "jest": "NODE_OPTIONS=--no-warnings jest --bail -i",
    "vitest": "vitest run --globals --bail 1",
    "mocha": "mocha --bail",
    "bun": "bun test --bail",
}
RUNNERS = [pytest.param(name, marks=pytest.mark.slow) for name in COMMANDS]


def package(script, **more):
    return json.dumps({"scripts": {"test": script}, **more})


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_is_reported_and_a_narrowed_run_loads_no_other_file(folder, runner):
    files = {"m.test.js": MIXED, "other.test.js": OTHER, "a.test.js": BROKEN}
    project = folder({f"sub/test/{name}": text for name, text in files.items()}).with_node_modules(runner)
    project.write({"sub/package.json": package(COMMANDS[runner])})
    ran = project.run("cd sub && npm test")
    assert (ran.code, ran.statuses) == (1, STATUSES), ran.output
    assert list(ran.results.not_loaded) == ["sub/test/a.test.js"]
    assert ran.results.not_loaded["sub/test/a.test.js"].endswith("cannot load")
    failed = ran["sub/test/m.test.js > outer (a) > inner > fails > 1"]
    assert failed.family == ("sub/test/m.test.js", ("outer (a)", "inner"), "fails > 1")
    assert (failed.runner, failed.message) == (runner, "TypeError: no good")
    assert "no good" in ran.output

    (project.place.path / "sub/imported").unlink()
    only = [ran["sub/test/m.test.js > outer (a) > inner > passes"], ran["sub/test/m.test.js > twice"]]
    narrowed = project.run(
        "cd sub && npm test", only=[*only, failed.but(path="sub/test/gone.test.js", name="x")]
    )
    assert narrowed.ran == [only[0].id, only[1].id, f"{only[1].id} #2"], narrowed.output
    assert (narrowed.code, narrowed.results.not_loaded) == (0, {})
    assert not project.has("sub/imported")

    nothing = project.run("cd sub && npm test", only=[failed.but(runner="pytest")])
    assert (nothing.code, nothing.ran) == (0, []), nothing.output


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_test_that_is_killed_does_not_pass(folder, runner):
    wait = "await new Promise((done) => setTimeout(done, 300));"
    tests = (
        f'it("one", () => {{}}); it("two", async () => {{ {wait} process.kill(process.pid, "SIGKILL"); }});'
    )
    project = folder({"test/a.test.js": tests, "package.json": package(COMMANDS[runner])})
    ran = project.with_node_modules(runner).run("npm test")
    began = {} if runner == "bun" else {"test/a.test.js > two": "errored"}  # bun does not say what begins
    # Vitest's worker reports in batches, and may die before it has sent the first test's end.
    firsts = ("passed", "errored") if runner == "vitest" else ("passed",)
    assert ran.statuses in [{"test/a.test.js > one": first, **began} for first in firsts], ran.output
    assert ran.code != 0


@pytest.mark.slow
def test_jest_keeps_the_projects_reporter_and_drops_its_threshold_only_when_narrowed(folder):
    settings = {
        "reporters": ["./own.js"],
        "collectCoverage": True,
        "coverageThreshold": {"global": {"lines": 100}},
    }
    project = folder(
        {
            "package.json": package("jest", jest=settings),
            "own.js": "module.exports = class { onRunComplete() { console.log('own reporter'); } };",
            "lib.js": "exports.unused = () => {\n  return 1;\n};",
            "a.test.js": "require('./lib'); it.each([1, 2])('row %i', () => {});",
        }
    ).with_node_modules("jest")
    ran = project.run("npm test")
    assert (ran.code, ran.ran) == (1, ["a.test.js > row 1", "a.test.js > row 2"])
    assert "own reporter" in ran.output
    assert project.run("npm test", only=ran.results.tests).code == 0


@pytest.mark.parametrize("runner", [pytest.param("vitest", marks=pytest.mark.slow), "mocha"])
def test_tests_whose_setup_fails_are_errored(folder, runner):
    hook = "before" if runner == "mocha" else "beforeAll"
    setup = f'{hook}(() => {{ throw new Error("no"); }});'
    tests = f'describe("g", () => {{ {setup} it("a", () => {{}}); it.skip("b"); }});'
    project = folder({"test/a.test.js": tests, "package.json": package(COMMANDS[runner])})
    ran = project.with_node_modules(runner).run("npm test")
    assert ran.statuses == {"test/a.test.js > g > a": "errored", "test/a.test.js > g > b": "skipped"}
    assert ran["test/a.test.js > g > a"].message == "Error: no"


def test_mochas_workers_report_each_test_once_and_a_file_of_globals_is_always_loaded(folder):
    files = {
        "test/0.js": "global.answer = 42;",
        "test/a.js": "it('a', () => answer);",
        "test/b.js": "it('b');",
    }
    project = folder(files).with_node_modules("mocha")
    ran = project.run("node_modules/.bin/mocha --parallel --jobs 2 --require test/0.js")
    assert ran.statuses == {"test/a.js > a": "passed", "test/b.js > b": "skipped"}, ran.output
    narrowed = project.run("node_modules/.bin/mocha", only=[ran["test/a.js > a"]])
    assert narrowed.statuses == {"test/a.js > a": "passed"}
