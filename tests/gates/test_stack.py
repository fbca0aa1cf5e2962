import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.rules.stack import FILES, detect

PROJECT = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\n'
TOX = """\
[testenv]
deps =
    -r{toxinidir}/ci/all.txt
    mock >= 4  # for the clock
    py27: enum34
    --pre
    pytest
[testenv:docs]
deps = sphinx
"""
PACKAGE = '{"scripts": {"test": "jest"}}'


def stack(files):
    return detect(files, {name: text for name, text in files.items() if name in FILES})


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        (
            {"pyproject.toml": PROJECT, "uv.lock": ""},
            "uv sync --extra test",
            "uv run --no-sync python -m pytest -q",
        ),
        ({"pyproject.toml": "\ufeff" + PROJECT}, "-e '.[test]' pytest", ".venv/bin/python -m pytest -q"),
        ({"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]'}, "--group dev", "pytest"),
        (
            {"pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"'},
            "--with test",
            "poetry run",
        ),
        ({"setup.py": 'setup(extras_require={"tests": []})', "tests": ""}, "'.[tests]'", "pytest"),
        ({"requirements.txt": "flask", "tests": ""}, "-r requirements.txt pytest", "pytest"),
        (
            {"a.py": "", "tests": "", "Makefile": "t:\n\tpython -m unittest"},
            "venv",
            "unittest discover -s tests",
        ),
        ({"tests": "", "tests/__init__.py": "", "tox.ini": "unittest"}, "venv", "discover -s tests -t ."),
        (
            {"setup.py": "", "requirements/tests.txt": "pytest", "requirements/dev.txt": "tox"},
            "install -r requirements/tests.txt -e . pytest",
            "pytest",
        ),
        ({"tox.ini": TOX}, "install -r ci/all.txt 'mock >= 4' pytest", "pytest"),
        ({"manage.py": "", "requirements.txt": "django"}, "-r requirements.txt", "manage.py test"),
        ({"package.json": PACKAGE, "package-lock.json": ""}, "npm ci", "npm test"),
        ({"package.json": PACKAGE, "release.py": "", "test": ""}, "npm install", "npm test"),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, "pnpm install", "pnpm test"),
        ({"package.json": PACKAGE, "yarn.lock": ""}, "yarn install", "yarn test"),
        ({"go.mod": "", "Makefile": "test:"}, "go mod download", "go test ./..."),
        ({"Cargo.toml": ""}, "--no-run", "cargo test"),
        ({"Makefile": "CC := cc\r\nall check: a.o\r\n"}, "", "make check"),
    ],
)
def test_each_stack_gets_its_commands(files, setup, test):
    assert setup in (stack(files).setup or "")
    assert test in stack(files).gates["test"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'},
        {"pyproject.toml": '[project]\nname = "a"'},
        {"Makefile": "test := 1\nall:\n"},
    ],
)
def test_no_test_command_is_made_up(files):
    assert "test" not in stack(files).gates


def test_hooks_become_gates_and_are_installed_by_setup():
    found = stack({"go.mod": "", ".pre-commit-config.yaml": "", ".husky": "", "lefthook.yml": ""})
    assert list(found.gates) == ["test", "vet", "pre-commit", "husky", "lefthook"]
    assert found.setup.endswith("install-hooks")


ODD = [
    "[]",
    "null",
    '{"scripts": 3}',
    '{"scripts": {"test": 3}}',
    "project = 3",
    "[tool]\npoetry = 1",
    "[" * 9999,
    "[testenv]\ndeps",
    "[testenv]\n= 1\n  a",
]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from([*FILES, "uv.lock"]), st.sampled_from(ODD) | st.text()))
def test_a_malformed_manifest_never_raises(files):
    assert stack(files).name


def test_a_stray_script_does_not_make_a_c_project_python():
    stack = detect({"Makefile", "tests", "gen.py", "main.c"}, {"Makefile": "test:\n\tsh tests/run.sh\n"})
    assert stack.gates == {"test": "make test"}
