"""The commands that may run a Python project's tests, from what its CI, tox, Hatch and Makefile run."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from otto.stacks.folder import Folder, strings, table
from otto.stacks.python_needs import Manifest
from otto.stacks.recipes import make_targets
from otto.stacks.workflows import CiJob, Words, commands, is_literal, values_of

PYTEST = "python -m pytest -q"
TEST_FILES = r"(.*/)?(test[^/]*|[^/]*_test|tests?/[^/]*)\.py"
_LAUNCHERS = r"python[\d.]*|sh|coverage|uv|poetry|pdm|hatch|pipenv|pytest|py\.test|django-admin|\./.*\.py"
_PLACES = ("tests", "test", "tests.py", "test.py")  # pytest finds the last two only when they are named
_SCRIPTS = r"(.*/)?(manage|run_?tests?)\.py"
# Those of pytest's options that say which tests there are, and how they are set up.
_WITH_A_VALUE = ("-m", "-k", "-c", "--ignore", "--deselect", "--ds")
_SWITCHES = ("--doctest-modules",)
_DJANGO_SETTINGS = r"\b(DJANGO_SETTINGS_MODULE)\s*[=:]\s*[\"']?([\w.]+)[\"']?\s*$"


def test_commands(manifest: Manifest, ci: list[CiJob]) -> list[str]:
    folder = manifest.folder
    stated = [words for job in ci for words in job] + list(_in_manifests(manifest))
    found = list(dict.fromkeys(filter(None, (as_test_command(words, folder) for words in stated))))
    with_pytest = [command for command in found if command.startswith(PYTEST)]
    mentions = folder.text(
        "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", *folder.matching(r"[^/]*req.*txt")
    )
    uses_pytest = with_pytest or "pytest" in mentions or folder.matching(r"pytest\.ini|(\w+/)?conftest\.py")
    if "manage.py" in folder and not uses_pytest:
        found.append("python manage.py test")
    if found and not uses_pytest:
        tests = found[:2]
    elif len(with_pytest) == 1:
        tests = [*with_pytest, PYTEST, *found]
    else:  # of several, each may be a part. pytest also runs unittest's tests, but not the other way round.
        tests = [PYTEST, *found, *(f"{PYTEST} {name}" for name in _PLACES if name in folder.names)]
    settings = re.search(_DJANGO_SETTINGS, folder.text("tox.ini"), re.MULTILINE)
    prefix = f"env {settings[1]}={settings[2]} " if settings else ""
    return [f"{prefix}{test}" for test in dict.fromkeys(tests)][:3]


def as_test_command(words: Words, folder: Folder) -> str | None:
    """The command without its launcher, coverage and reports, if it runs tests."""
    if not re.fullmatch(_LAUNCHERS, words[0]) or {"install", "add", "sync"} & {*words}:
        return None
    for index, word in enumerate(words):
        rest = [each for each in words[index + 1 :] if is_literal(each)]
        if word in ("pytest", "py.test") and words[index - 1] != "--with":
            return " ".join([PYTEST, *map(shlex.quote, _pytest_arguments(words[index + 1 :], folder))])
        if word == "unittest":
            return shlex.join(["python", "-m", "unittest", *rest])
        if word in ("django", "django-admin") and "test" in rest:
            return shlex.join(["python", "-m", "django", *rest])
        is_script = re.fullmatch(_SCRIPTS, word) and word.removeprefix("./") in folder
        if is_script and ("manage" not in word or "test" in rest):
            return shlex.join(["python", word, *rest])
    return None


def _pytest_arguments(words: Words, folder: Folder) -> list[str]:
    kept = [word for word in words if word in _SWITCHES]
    for option in _WITH_A_VALUE:
        kept += [word for value in values_of(words, option) for word in (option, value)]
    if any(word in _SWITCHES for word in words) or "testpaths" not in _pytest_settings(folder):
        pairs = zip(words, ["", *words], strict=False)
        paths = [word for word, before in pairs if before not in (*_WITH_A_VALUE, "--cov", "--cov-config")]
        kept += [posixpath.normpath(path) for path in paths if folder.has(path)]
    return kept


def _pytest_settings(folder: Folder) -> str:
    return folder.text("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")


def _in_manifests(manifest: Manifest) -> Iterator[Words]:
    lines = strings(manifest.tox.get("commands"))
    if isinstance(as_lists := manifest.tox.get("commands"), list):
        lines += [shlex.join(strings(each)) for each in as_lists]
    lines += strings(table(manifest.hatch, "scripts").get("test"))
    for line in lines or strings(make_targets(manifest.folder).get("test")):
        line = re.sub(r"\{(?:posargs|args):?([^{}]*)\}", r"\1", line)
        line = re.sub(r"\{env_?python\}", "python", line)
        # The installed package, whose doctests tox runs, is the source in an editable install.
        line = re.sub(r"\{env_?site_?packages_?dir\}", "src" if "src" in manifest.folder.names else ".", line)
        yield from commands(re.sub(r"\{tox_?(inidir|root)\}", ".", line))
