"""Guess how a repository is set up and tested, from the entries of its root and a few of their texts."""

import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from otto.rules.scripts import MAKEFILES
from otto.stacks.hooks import with_hooks
from otto.stacks.stack import Stack

_REQUIREMENTS = (
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "requirements_test.txt",
    "test-requirements.txt",
)
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", *_REQUIREMENTS)
_FOR_TESTS = ("test", "tests", "testing", "dev")
_NESTED_REQUIREMENTS = tuple(f"requirements/{name}.txt" for name in _FOR_TESTS)
_PACKAGES = ("tests/__init__.py", "test/__init__.py")

FILES = (*_PYTHON, *_NESTED_REQUIREMENTS, *_PACKAGES, "package.json", *MAKEFILES)


def detect(names: Collection[str], texts: Mapping[str, str]) -> Stack:
    """The first stack that has a test command, else the first that is present at all."""
    texts = {name: text.removeprefix("\ufeff") for name, text in texts.items()}
    found = [stack for find in (_go, _rust, _python, _node, _make) if (stack := find(names, texts))]
    stack = next((stack for stack in found if "test" in stack.gates), found[0] if found else Stack())
    return with_hooks(stack, names, texts)


def _go(names: Collection[str], texts: Mapping[str, str]) -> Stack | None:
    # Each run starts from what setup left, so setup also compiles what can be reused.
    setup = "go mod download && go test -run=NONE ./..."
    gates = {"test": "go test ./...", "vet": "go vet ./..."}
    return Stack("go", setup, gates) if "go.mod" in names else None


def _rust(names: Collection[str], texts: Mapping[str, str]) -> Stack | None:
    if "Cargo.toml" not in names or "[tool.maturin" in texts.get("pyproject.toml", ""):
        return None
    return Stack("rust", "cargo test --workspace --no-run", {"test": "cargo test --workspace"})


def _python(names: Collection[str], texts: Mapping[str, str]) -> Stack | None:
    declared = any(name in names for name in _PYTHON)
    if not declared and not any(name.endswith(".py") or name == "pytest.ini" for name in names):
        return None
    said = "\n".join(texts.get(name, "") for name in (*_PYTHON, *_NESTED_REQUIREMENTS, *MAKEFILES))
    has_pytest = "pytest" in said or "pytest.ini" in names or "conftest.py" in names
    if "package.json" in names and not has_pytest and _scripts(texts).get("test"):
        return None
    if not (declared or has_pytest) and "test" in (_make(names, texts) or Stack()).gates:
        return None  # a stray script does not make it a Python project
    folder = next((name for name in ("tests", "test") if name in names), None)
    loose = any(re.fullmatch(r"test.*\.py|.*_test\.py", name) for name in names)
    django = "manage.py" in names and not has_pytest
    # pytest also runs unittest's tests, but unittest passes over pytest's in silence.
    pytest = has_pytest or (not django and "unittest" not in said and bool(folder or loose))
    name, setup, python = _installer(names, texts, pytest)
    if pytest:
        return Stack(name, setup, {"test": f"{python} -m pytest -q"})
    if django:
        return Stack(name, setup, {"test": f"{python} manage.py test"})
    if folder or loose:
        start = f" -s {folder}" if folder else ""
        start += " -t ." if f"{folder}/__init__.py" in texts else ""  # or relative imports would fail
        return Stack(name, setup, {"test": f"{python} -m unittest discover{start}"})
    return Stack(name, setup)


def _installer(names: Collection[str], texts: Mapping[str, str], pytest: bool) -> tuple[str, str, str]:
    """The stack's name, its setup command, and how to start its Python."""
    project = _parsed(tomllib.loads, texts.get("pyproject.toml", ""))
    extras = _for_tests(_table(project, "project", "optional-dependencies"))
    groups = _for_tests(_table(project, "dependency-groups"))
    declared = re.search(r"""["']pytest|^pytest\S* *=""", texts.get("pyproject.toml", ""), re.MULTILINE)
    add_pytest = pytest and not declared
    if "uv.lock" in names:
        setup = f"uv sync{_options('--extra', extras)}{_options('--group', groups)}"
        if add_pytest:
            setup += " && uv pip install pytest"
        return "python (uv)", setup, "uv run --no-sync python"
    if "poetry.lock" in names or _table(project, "tool", "poetry"):
        extras += _for_tests(_table(project, "tool", "poetry", "extras"))
        groups += _for_tests(_table(project, "tool", "poetry", "group"))
        setup = f"poetry install{_options('--extras', extras)}{_options('--with', groups)}"
        if add_pytest:
            setup += " && poetry run pip install pytest"
        return "python (poetry)", setup, "poetry run python"
    wanted = _requirements(names, texts)
    legacy = texts.get("setup.py", "") + texts.get("setup.cfg", "")
    if _table(project, "project") or _table(project, "build-system") or "setup.py" in names:
        extras += _for_tests(re.findall(r"""(\w+)["']?\s*[:=]""", legacy.partition("extras_require")[2]))
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    wanted += [word for group in groups for word in ("--group", group)]
    wanted += ["pytest"] if pytest else []
    steps = ["python3 -m venv .venv"]
    steps += [".venv/bin/python -m pip install 'pip>=25.1'"] if groups else []  # the first with --group
    steps += [f".venv/bin/python -m pip install {shlex.join(wanted)}"] if wanted else []
    return "python", " && ".join(steps), ".venv/bin/python"


def _requirements(names: Collection[str], texts: Mapping[str, str]) -> list[str]:
    """Arguments for pip: the requirements files, and what tox would install to run the tests."""
    files = [name for name in _REQUIREMENTS if name in names]
    files += [name for name in _NESTED_REQUIREMENTS if name in texts][:1]
    tox = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
    with suppress(configparser.Error):
        tox.read_string(texts.get("tox.ini", ""))
    # A line with a condition or a substitution is for some of tox's environments only.
    lines = (tox.get("testenv", "deps", fallback="") or "").replace("{toxinidir}/", "").splitlines()
    files += [match[1] for line in lines if (match := re.fullmatch(r"-r *([\w./-]+)", line))]
    packages = [line for line in lines if re.fullmatch(r"\w[^:{}]*", line) and line != "pytest"]
    return [*(word for file in dict.fromkeys(files) for word in ("-r", file)), *packages]


def _node(names: Collection[str], texts: Mapping[str, str]) -> Stack | None:
    if "package.json" not in names:
        return None
    manager = str(_parsed(json.loads, texts.get("package.json", "")).get("packageManager"))
    if "pnpm-lock.yaml" in names or manager.startswith("pnpm"):
        tool, setup = "pnpm", "pnpm install --no-frozen-lockfile"
    elif "yarn.lock" in names or manager.startswith("yarn"):
        tool, setup = "yarn", "yarn install"
    elif "package-lock.json" in names or "npm-shrinkwrap.json" in names:
        tool, setup = "npm", "npm ci"
    else:
        tool, setup = "npm", "npm install --no-package-lock"
    gates = {name: f"{tool} run {name}" for name in ("lint", "typecheck") if name in _scripts(texts)}
    test = {"test": f"{tool} test"} if "test" in _scripts(texts) else {}
    return Stack(f"node ({tool})", setup, test | gates)


def _make(names: Collection[str], texts: Mapping[str, str]) -> Stack | None:
    makefile = next((name for name in MAKEFILES if name in names), None)
    if makefile is None:
        return None
    rules = re.findall(r"^([\w .-]+)::?(?![:=])", texts.get(makefile, ""), re.MULTILINE)
    targets = " ".join(rules).split()
    test = next(({"test": f"make {name}"} for name in ("test", "tests", "check") if name in targets), {})
    return Stack("make", None, test | ({"lint": "make lint"} if "lint" in targets else {}))


def _scripts(texts: Mapping[str, str]) -> dict[str, str]:
    """The scripts of package.json, without the test that `npm init` writes as a placeholder."""
    scripts = _table(_parsed(json.loads, texts.get("package.json", "")), "scripts")
    return {
        name: script
        for name, script in scripts.items()
        if isinstance(script, str) and script.strip() and "no test specified" not in script
    }


def _options(flag: str, values: list[str]) -> str:
    return "".join(f" {flag} {value}" for value in values)


def _for_tests(names: Collection[str]) -> list[str]:
    return [name for name in _FOR_TESTS if name in names]


def _parsed(loads: Callable[[str], Any], text: str) -> dict[str, Any]:
    try:
        return _table(loads(text))
    except (ValueError, RecursionError):
        return {}


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
