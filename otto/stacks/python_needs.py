"""What a Python project says that its tests need: in its manifests, to tox, Hatch or PDM, and in CI."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from otto.stacks.folder import Folder, strings, table
from otto.stacks.workflows import CiJob, Words, is_literal, values_of

_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPMENT = ("dev", "develop", "development", "ci")
# What CI installs for its own sake.
_NOT_FOR_TESTS = r"""(?ix)(pip|wheel|build|twine|uv|poetry|pdm|hatch|pre.commit|tox[\w-]*|nox|virtualenv
    |codecov|coveralls|flake8[\w-]*|black|ruff|mypy|pylint|isort)(?![\w.-]).*"""
_PACKAGE = r"[A-Za-z][\w.-]*(\[[\w,-]+\])? *([<>=!~;].*)?"
_TAKES_A_VALUE = ("-r", "-c", "-i", "-f", "--requirement", "--constraint", "--group", "--extra", "--python")


@dataclass(frozen=True)
class Needs:
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # of requirements
    packages: tuple[str, ...] = ()

    def __or__(self, other: "Needs") -> "Needs":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Needs(*(tuple(dict.fromkeys(mine + theirs)) for mine, theirs in pairs))

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Manifest:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.project = folder.toml("pyproject.toml")
        self.poetry = table(self.project, "tool", "poetry")
        self.standard_groups = table(self.project, "dependency-groups")

    @property
    def is_a_package(self) -> bool:
        if self.poetry.get("package-mode") is False or self._tool("uv").get("package") is False:
            return False
        return "setup.py" in self.folder or bool(self.poetry or {"project", "build-system"} & {*self.project})

    @property
    def python(self) -> str:
        """The versions that it runs on, such as ">=3.12". Empty if it does not say."""
        in_setup_py = re.search(r"""python_requires\s*=\s*["']([^"']*)""", self.folder.text("setup.py"))
        stated = (
            table(self.project, "project").get("requires-python"),
            table(self.poetry, "dependencies").get("python"),
            table(self.folder.ini("setup.cfg"), "options").get("python_requires"),
            in_setup_py and in_setup_py[1],
        )
        return next((each for each in stated if isinstance(each, str)), "")

    @property
    def extras(self) -> list[str]:
        in_setup_py = self.folder.text("setup.py").lower().partition("extras_require")[2]
        return [
            *table(self.project, "project", "optional-dependencies"),
            *table(self.poetry, "extras"),
            *self.folder.ini("setup.cfg").get("options.extras_require", ()),
            *re.findall(r"""["']([\w-]+)["']\]?\s*[:=]\s*[\[\w]""", in_setup_py),
        ]

    @property
    def own_groups(self) -> dict[str, list[str]]:
        """The groups that pip cannot read, each with its packages. Poetry's lose their versions."""
        groups = {name: strings(each) for name, each in table(self._tool("pdm"), "dev-dependencies").items()}
        for name, group in table(self.poetry, "group").items():
            groups[name] = list(table(group, "dependencies"))
        older = [*table(self.poetry, "dev-dependencies"), *strings(self._tool("uv").get("dev-dependencies"))]
        return groups | ({"dev": older} if older else {})

    @property
    def tox(self) -> dict[str, Any]:
        """The settings that all of tox's environments start from."""
        return (
            table(self.folder.ini("tox.ini"), "testenv")
            or table(self.folder.toml("tox.toml"), "env_run_base")
            or table(self._tool("tox"), "env_run_base")
        )

    @property
    def hatch(self) -> dict[str, Any]:
        environments = table(self._tool("hatch"), "envs") | table(self.folder.toml("hatch.toml"), "envs")
        names = (name for name in ("hatch-test", *_FOR_TESTS, "default") if name in environments)
        return table(environments, next(names, ""))

    def group(self, name: str) -> list[str]:
        return strings((self.own_groups | self.standard_groups)[name])

    def _named(self, names: tuple[str, ...]) -> Needs:
        """The extras, groups and files of requirements that have one of these names."""
        name = f"({'|'.join(names)})"
        files = rf"(requirements/)?(requirements[-_./]{name}|{name}[-_/]requirements)\.txt"
        return self._known(names, names, self.folder.matching(files), ())

    def for_development(self) -> Needs:
        """Beside a manifest that lists the dependencies, requirements.txt is the developers'."""
        plain = self._known((), (), ["requirements.txt"], ())
        return self._named(_FOR_DEVELOPMENT) or plain

    def all_extras(self) -> Needs:
        return Needs(extras=tuple(name for name in dict.fromkeys(self.extras) if "doc" not in name))

    def for_tests(self, test_jobs: Iterable[CiJob]) -> Needs:
        needs = self._of_tox() | self._of_hatch() | self._of_setup_py()
        for job in test_jobs:
            if from_ci := self._of_ci(job):
                return needs | from_ci | self._named(_FOR_TESTS)
        return needs | self._named(_FOR_TESTS)

    def _of_tox(self) -> Needs:
        # A line with a condition is for some environments only, which may contradict each other.
        lines = [re.sub(r"\{tox_?(inidir|root)\}/", "", line) for line in strings(self.tox.get("deps"))]
        files = [line.removeprefix("-r").strip() for line in lines if line.startswith("-r")]
        extras, groups = (_words(strings(self.tox.get(key))) for key in ("extras", "dependency_groups"))
        return self._known(extras, groups, files, lines)

    def _of_hatch(self) -> Needs:
        hatch = self.hatch
        packages = strings(hatch.get("dependencies")) + strings(hatch.get("extra-dependencies"))
        return self._known(
            strings(hatch.get("features")), strings(hatch.get("dependency-groups")), (), packages
        )

    def _of_setup_py(self) -> Needs:
        listed = re.search(r"tests_require\s*=\s*\[([^\]]*)\]", self.folder.text("setup.py"))
        return self._known((), (), (), re.findall(r"""["']([^"'\n]+)["']""", listed[1] if listed else ""))

    def _of_ci(self, job: CiJob) -> Needs:
        needs = Needs()
        for words in job:
            if not {"install", "sync"} & {*words} or not re.match(r"pip|python|uv|poetry|pdm", words[0]):
                continue
            in_brackets = [match[1] for word in words if (match := re.search(r"\.\[(.*)\]$", word))]
            chosen = _words(values_of(words, "--extra", "--extras", "-E", "--group", "-G", "--with"))
            files = values_of(words, "-r", "--requirement")
            needs |= self._known([*_words(in_brackets), *chosen], chosen, files, _packages(words))
            if "--all-extras" in words:
                needs |= self.all_extras()
        return needs

    def _known(
        self, extras: Iterable[str], groups: Iterable[str], files: Iterable[str], packages: Iterable[str]
    ) -> Needs:
        """Only what the project has, and packages by their name on the registry."""
        own_name = table(self.project, "project").get("name")
        return Needs(
            tuple(name for name in extras if name in self.extras),
            tuple(name for name in groups if name in self.standard_groups or name in self.own_groups),
            tuple(name for name in (file.removeprefix("./") for file in files) if name in self.folder),
            tuple(name for name in packages if is_a_package_name(name) and name != own_name),
        )

    def _tool(self, name: str) -> dict[str, Any]:
        return table(self.project, "tool", name)


def is_a_package_name(text: str) -> bool:
    return bool(re.fullmatch(_PACKAGE, text)) and is_literal(text) and not re.fullmatch(_NOT_FOR_TESTS, text)


def _packages(words: Words) -> Iterator[str]:
    if "install" in words and any(word.startswith("pip") for word in words[:3]):
        rest = words[words.index("install") :]
        for before, word in pairwise(rest):
            if before not in _TAKES_A_VALUE and not word.endswith((".whl", ".gz", ".txt")):
                yield word


def _words(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for word in re.findall(r"[\w-]+", text.rpartition(":")[2])]
