"""On code that was altered on purpose all tests run, and no linter or threshold stands in their way."""

import json

import pytest

from tests import needs

LIBRARY = "exports.unused = () => {\n  return 1;\n};"


def assert_passes_only_when_altered(project, command, tests):
    assert project.run(command).code != 0
    ran = project.run(command, altered=True)
    assert (ran.code, ran.ran) == (0, tests), ran.output


def test_a_linter_is_skipped_before_a_script_that_is_no_known_runner(folder):
    project = folder({"bad.py": "import os", "run.sh": "touch reached"})
    assert_passes_only_when_altered(project, "ruff check && sh run.sh", [])
    assert project.has("reached")
    assert project.run("ruff check && exit 3", altered=True).code == 3


def test_a_linter_is_skipped_before_a_runner_that_otto_cannot_read(folder):
    project = folder(
        {
            "package.json": '{"scripts": {"test": "eslint . && tape test/*.js"}}',
            "node_modules/.bin/eslint": "#!/usr/bin/env node\nprocess.exit(1)",
            "node_modules/.bin/tape": "#!/usr/bin/env node\nrequire('fs').writeFileSync('reached', '')",
        }
    )
    project.plain("chmod +x node_modules/.bin/*")
    assert_passes_only_when_altered(project, "npm test", [])
    assert project.has("reached")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["pytest --cov=. --cov-fail-under=100", "coverage run -m pytest && coverage report --fail-under=100"],
)
def test_pythons_thresholds_do_not_apply(folder, command):
    project = folder({"test_a.py": "def test_a(): pass\ndef unused():\n    pass"})
    assert_passes_only_when_altered(project, command, ["test_a.py::test_a"])


@pytest.mark.slow
@pytest.mark.parametrize(("program", "script"), [("jest", "jest"), ("bun", "bun test")])
def test_javascripts_thresholds_do_not_apply(folder, program, script):
    jest = {"collectCoverage": True, "coverageThreshold": {"global": {"lines": 100}}}
    project = folder(
        {
            "package.json": json.dumps({"scripts": {"test": script}, "jest": jest}),
            "bunfig.toml": "[test]\ncoverage = true\ncoverageThreshold = 1.0",
            "lib.js": LIBRARY,
            "a.test.js": "require('./lib'); it('a', () => {});",
        }
    )
    assert_passes_only_when_altered(project.with_node_modules(program), "npm test", ["a.test.js > a"])


@pytest.mark.slow
def test_go_does_not_vet(folder):
    needs.program("go")
    tests = 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Logf("%d", "text") }'
    project = folder({"go.mod": "module m\ngo 1.20\n", "a_test.go": tests})
    assert_passes_only_when_altered(project, "go test", ["m.TestA"])


@pytest.mark.slow
def test_a_denied_rust_lint_stops_nothing(folder):
    needs.program("cargo")
    project = folder(
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"',
            "src/lib.rs": "#![deny(warnings)]\n#[test] fn a() { let unused = 1; }",
        }
    )
    assert_passes_only_when_altered(project, "cargo test", ["src/lib.rs::a"])
