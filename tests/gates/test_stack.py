"""The candidates that a repository's files suggest. test_starting.py has them tried."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.evidence import Check
from otto.model.observations import CommandRun
from otto.model.results import Results
from otto.model.results import TestResult as Result
from otto.stacks import diagnosis, projects, python_version
from otto.stacks.folder import Folder
from otto.stacks.stack import Stack
from otto.stacks.trials import Trial, best, next_candidate, passed_over

PY = {"tests/test_a.py": ""}
NAMED = '[project]\nname = "a"\n'
PROJECT = NAMED + '[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\nfast = ["c"]\n'
GROUPS = NAMED + '[dependency-groups]\ntest = ["pytest"]\ndev = ["cannot-be-installed"]\n'
PDM = NAMED + '[tool.pdm.dev-dependencies]\ntest = ["pytest", "freezegun>=1"]\n'
TOX = """\
[testenv]
deps =
    -r{toxinidir}/ci/all.txt
    mock >= 4  # for the clock
    py27: enum34
    --pre
commands = coverage run -m pytest --cov a -m "not network" {posargs:tests}
[testenv:docs]
deps = sphinx
"""


def package(scripts=None, **more):
    return {"package.json": json.dumps({"scripts": scripts or {"test": "jest"}, **more})}


def ci(*lines, on="[push]"):
    steps = "".join(f"      - run: {json.dumps(line)}\n" for line in lines)
    return {".github/workflows/ci.yml": f"on: {on}\njobs:\n  test:\n    steps:\n{steps}"}


def found(files):
    return projects.find(Folder(files, lambda path: files[path].encode(errors="replace")))


def first(files):
    [project] = found(files)
    return project.candidates[0]


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        (PY | {"pyproject.toml": GROUPS, "uv.lock": ""}, "uv sync --no-default-groups --group test", "-q"),
        (PY | {"pyproject.toml": GROUPS}, "-e . --group test pytest", "python -m pytest -q"),
        (PY | {"pyproject.toml": "\ufeff" + PROJECT.replace("\n", "\r\n")}, "-e '.[test]' pytest", "-q"),
        (PY | {"pyproject.toml": PDM}, "-e . pytest 'freezegun>=1'", "-q"),
        (PY | {"pyproject.toml": PDM, "pdm.lock": ""}, "pdm install --frozen-lockfile --group test", "-q"),
        (
            PY | {"pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"'},
            "poetry install --with test",
            "poetry run python -m pytest -q",
        ),
        (
            PY | {"pyproject.toml": NAMED + '[tool.hatch.envs.hatch-test]\nextra-dependencies = ["trio"]'},
            "-e . trio pytest",
            "-q",
        ),
        (PY | {"setup.py": 'setup(extras_require={"tests": []})'}, "'.[tests]' pytest", "-q"),
        (PY | {"pyproject.toml": NAMED + "dependencies = []", "requirements.txt": ""}, "txt pytest", "-q"),
        (PY | {"setup.py": "setup(tests_require=['mock>=4', 'tox'])"}, "-e . 'mock>=4' pytest", "-q"),
        (PY | {"requirements.txt": "flask"}, "-r requirements.txt pytest", "-q"),
        (PY | {"Makefile": "test:\n\tpython -m unittest discover -s tests"}, "venv", "discover -s tests"),
        (
            PY | {"setup.py": "", "requirements/tests.txt": "", "requirements/dev.txt": ""},
            "-e . -r requirements/tests.txt pytest",
            "-q",
        ),
        (
            PY | {"tox.ini": TOX, "ci/all.txt": ""},
            "-r ci/all.txt 'mock >= 4' pytest",
            "-q -m 'not network' tests",
        ),
        (
            PY | {"pyproject.toml": PROJECT} | ci("pip install -U pip .[fast] pytz", "pytest --cov=a tests/"),
            "-e '.[fast,test]' pytz pytest",
            "-q tests",
        ),
        (
            PY
            | {"setup.py": "", "src/a/b.py": ""}
            | {"tox.ini": "[testenv]\ncommands = pytest --doctest-modules {envsitepackagesdir}/a tests"},
            "pytest",
            "--doctest-modules src/a tests",
        ),
        ({"manage.py": "", "a/tests.py": "", "requirements.txt": ""}, "requirements.txt", "manage.py test"),
        (PY | {"setup.py": "", "Makefile": "test:\n\tpython demo.py"}, "pytest", "pytest -q"),
        (package() | {"package-lock.json": ""}, "npm ci", "npm test"),
        (package() | ci("npm install --legacy-peer-deps"), "--legacy-peer-deps", "npm test"),
        (package() | ci("npm install --force", on="[release]"), "--no-package-lock", "npm test"),
        (package() | {"release.py": "", "test/a.js": ""}, "--no-package-lock", "npm test"),
        (package({"test": "jest --watch", "test:ci": "jest"}), "", "npm run test:ci"),
        (package({"test": "jest --watchAll"}), "", "npx --no -- jest"),
        (package({"test": "react-scripts test"}), "", "CI=true npm test"),
        (
            package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            "pnpm@8) && pnpm install --no-frozen-lockfile",
            "pnpm test",
        ),
        (package() | {"yarn.lock": ""}, "yarn@1) && yarn install", "yarn test"),
        (
            package(packageManager="yarn@4.4.1+sha512.ab") | {"package-lock.json": ""},
            "@yarnpkg/cli-dist@4.4.1) && yarn install --no-immutable",
            "yarn test",
        ),
        (package({"test": "bun test"}) | {"bun.lock": ""}, "bun install", "bun run test"),
        (
            package({"build": "x"}, workspaces=["p/*"]) | {"p/a/package.json": package()["package.json"]},
            "--no-package-lock",
            "npm test --workspaces --if-present",
        ),
        ({"go.mod": "", "a_test.go": "", "Makefile": "test:\n\tdocker run x"}, "./...", "go test ./..."),
        ({"go.mod": "", "a_test.go": ""} | ci("go test -tags=x ./..."), "./...", "go test -tags=x ./..."),
        ({"Cargo.toml": ""} | ci("cargo test --all-features"), "--no-run", "--all-features"),
        ({"pom.xml": "", "mvnw": "", "src/test/java/A.java": ""}, "-DskipTests", "./mvnw -B test"),
        ({"build.gradle.kts": "", "src/test/kotlin/A.kt": ""}, "testClasses", "gradle --no-daemon test"),
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "bundle install", "bundle exec rspec"),
        ({"composer.json": '{"require-dev": {"phpunit/phpunit": "9"}}'}, "", "vendor/otto-junit.xml"),
        ({"A.sln": "", "A.Tests/A.Tests.csproj": ""}, "restore ./A.sln", "test ./A.sln --no-restore"),
        ({"CMakeLists.txt": 'option(A_BUILD_TESTS "" OFF)\nenable_testing()'}, ".gitignore", "junit.xml"),
        ({"Makefile": "CC := cc\r\nall check: a.o\r\n"}, "", "make check"),
        ({"Makefile": "test:\n\tsh t.sh", "tests/gen.py": "", "a.c": "", "b.c": ""}, "", "make test"),
    ],
)
def test_each_stack_gets_its_likeliest_commands(files, setup, test):
    assert (first(files).setup or "").endswith(setup)
    assert first(files).test.endswith(test)


def test_the_main_suites_runner_alone_comes_before_another_suite_of_ci():
    scripts = {"test": "tsc && vitest --run", "test:bun": "bun test runtime/bun"}
    [project] = found(package(scripts) | ci("npm run test:bun"))

    tests = list(dict.fromkeys(stack.test for stack in project.candidates))

    assert tests == ["npm test", "npx --no -- vitest --run", "npm run test:bun"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        package({"test": 'echo "Error: no test specified" && exit 1'}),
        package({"test": "npm run lint", "lint": "eslint ."}),
        {"pyproject.toml": NAMED},
        {"Makefile": "test := 1\nall:\n"},
        {"Makefile": "test: image\n\techo done\nimage:\n\tdocker run x"},
        {"examples/a/package.json": package()["package.json"]},
    ],
)
def test_no_test_command_is_made_up(files):
    assert found(files) == []


def test_projects_side_by_side_and_in_subfolders_are_each_found():
    api = {"api/pyproject.toml": NAMED, "api/tests/test_a.py": "", "Makefile": "test:\n\tmake -C api test"}
    web = {"web app/package.json": package()["package.json"]}
    assert [project.folder for project in found(api | web)] == ["api", "web app"]
    assert found(api | web)[1].candidates[0].test == "cd 'web app' && npm test"
    side_by_side = found(PY | {"pyproject.toml": NAMED} | package())
    assert [project.candidates[0].name for project in side_by_side] == ["python (pip)", "node (npm)"]


def test_what_a_workflow_says_stays_one_word():
    stack = first(PY | {"setup.py": ""} | ci("pip install 'a>1' $(id) `id`", "pytest -k 'a; touch b' $X"))
    assert shlex.split(stack.test)[-2:] == ["-k", "a; touch b"]
    assert stack.setup.endswith("-e . 'a>1' pytest")


ODD = [
    "[]",
    "null",
    '{"scripts": 3, "packageManager": 3}',
    '{"scripts": {"test": "\\"", "a": 3}, "workspaces": 1}',
    "project = 3\ndependency-groups = 1",
    "[tool]\npoetry = 1\npdm = 2\nhatch = 3",
    "[tool.tox.env_run_base]\ncommands = [1, [2], 'a']\ndeps = 4\n[dependency-groups]\ntest = 1",
    "[" * 9999,
    "[testenv]\ndeps",
    "[testenv]\n= 1\n  a",
    "on: push\njobs: {a: {steps: [1, {run: [cd, {}]}, {run: '&& \"'}]}, b: 2}",
    "on: [[push]]\n? [a]\n: b",
]
NAMES = """pyproject.toml setup.py setup.cfg tox.ini tox.toml uv.lock poetry.lock pdm.lock
    package.json yarn.lock composer.json Makefile CMakeLists.txt Cargo.toml .github/workflows/ci.yml"""


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(NAMES.split()), st.sampled_from(ODD) | st.text()))
def test_a_malformed_file_never_raises(files):
    assert all(stack.test for project in found(PY | files) for stack in project.candidates)


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("ERROR: Package 'a' requires a different Python: 3.11.7 not in '>=3.14'", "version"),
        ("go: go.mod requires go >= 1.99 (running go 1.26.3; GOTOOLCHAIN=local)", "version"),
        ("sh: 1: protoc: not found", "program"),
        ("make: docker: No such file or directory", "program"),
        ("fatal: unable to access 'https://a.test/': CONNECT tunnel failed, response 502", "host"),
        ("Error: connect ECONNREFUSED 127.0.0.1:6379", "service"),
        ("ModuleNotFoundError: No module named 'yaml'", "package"),
        ("AssertionError: user not found", None),
    ],
)
def test_the_diagnosis_says_what_kind_of_thing_is_missing(line, missing):
    cause = diagnosis.cause_of(f"before\n{line}\nafter")
    assert (cause and (cause.missing, cause.line)) == (missing and (missing, line))


def trial(setup, test, passed, failed=0, not_loaded=0):
    statuses = ["passed"] * passed + ["failed"] * failed
    tests = [Result(id=str(n), name=str(n), status=each, runner="pytest") for n, each in enumerate(statuses)]
    results = Results(tests=tests, not_loaded={str(n): "No module named a" for n in range(not_loaded)})
    bad = failed + not_loaded
    check = Check(
        name="test", command=test, commit="", code=min(bad, 1), seconds=0, passed=bad * 20 <= passed
    )
    return Trial(Stack("python", setup, {"test": test}), CommandRun(check, results))


@pytest.mark.parametrize(
    ("tried", "chosen"),
    [
        ([trial("least", "all", 99, not_loaded=1), trial("more", "all", 110)], 1),
        ([trial("least", "all", 99, not_loaded=1), trial("least", "some", 50)], 0),
        ([trial("least", "all", 99, not_loaded=1), trial("more", "all", 99, failed=50)], 0),
        ([trial("least", "all", 50, failed=50), trial("least", "some", 50)], 0),
    ],
)
def test_more_is_installed_for_what_did_not_load_but_no_part_stands_for_the_suite(tried, chosen):
    assert best(tried) is tried[chosen]


OPTIONAL = PY | {
    "pyproject.toml": PROJECT.replace('["c"]', '["Pillow"]\nyaml = ["PyYAML>=6"]')
    + '[dependency-groups]\nodd = ["ours", "lxml"]\n[tool.uv.sources]\nours = { path = "ours" }\n',
    "tox.ini": "[testenv]\ndeps =\n  old: pytz<2020\n  py3{9,10}-!old: pytz>=2020\n  py27: enum34\n",
    "ci/requirements.txt": "black==1\nnumpy==2 \\\n  --hash=sha256:00  # via a\n",
    "requirements-inside.txt": "--index-url https://inside.invalid\nsecret\n",
}


def searched(files, reason, cure):
    """The trials, where one test is skipped unless setup holds `cure`. With None, more packages fail."""
    [project], tried = found(files), []
    while stack := next_candidate(project.candidates, tried):
        is_cured = bool(cure) and cure in stack.setup
        status, message = ("passed", "") if is_cured else ("skipped", reason)
        run = trial("", "", 5, failed=0 if cure or not tried else 5).run
        tests = (*run.results.tests, Result(id="a", name="a", runner="", status=status, message=message))
        tried.append(Trial(stack, CommandRun(run.check, Results(tests=tests))))
    return tried


@pytest.mark.parametrize(
    ("reason", "added"),
    [
        ("Skipped: pytz unavailable", "'pytz>=2020'"),
        ("could not import 'yaml.cyaml': No module named 'yaml'", "-e '.[yaml]'"),
        ("needs NumPy and lxml.", "lxml numpy==2"),
        ("PIL is not installed", "-e '.[fast,yaml]'"),
    ],
)
def test_a_test_that_skips_itself_gets_the_package_that_the_project_declares(reason, added):
    first, second = tried = searched(OPTIONAL, reason, added)
    assert second.stack.setup == f"{first.stack.setup} && .venv/bin/python -m pip install {added}"
    assert best(tried) is second and not first.cannot_be_bettered


@pytest.mark.parametrize(
    "reason",
    ["not available on Windows", "needs pytest 9", "needs evil", "needs ours", "needs secret", "slow"],
)
def test_no_other_skip_costs_a_trial_or_installs_a_name(reason):
    [only] = searched(OPTIONAL, reason, "never")
    assert only.cannot_be_bettered


def test_more_packages_that_break_the_base_are_left_out_and_named():
    tried = searched(OPTIONAL, "pytz unavailable", None)
    assert len(tried) <= 4 and best(tried) is tried[0]
    assert "may want more packages" in passed_over(tried[0], tried)[0]


@pytest.mark.parametrize(
    ("stated", "versions"),
    [
        (">=3.12,!=3.14.1", ">=3.12"),
        (">= 3.8, <3.11", ">=3.8,<3.11"),
        ("^3.10", ">=3.10"),
        ("~=3.10", ">=3.10"),
        ("~=3.10.2", ">=3.10,<3.11"),
        ("==3.12.*", ">=3.12,<3.13"),
        (">=2.7, !=3.0.*, <4", ">=3.0"),
    ],
)
def test_the_versions_of_python_are_read_as_pip_and_poetry_write_them(stated, versions):
    assert str(python_version.parse(stated)) == versions
