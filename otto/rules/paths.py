"""What a path is to the gates: code, a test, a document, some kind of configuration, or out of bounds."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Literal

from pathspec import GitIgnoreSpec

from otto.model.policy import Policy

Role = Literal["code", "test", "doc", "runner", "manifest", "checker"]

_PROTECTED = """
    /otto.toml /faru.config.json /.github/workflows /.github/actions /action.yml /action.yaml CODEOWNERS
    .gitmodules .git .claude .claude.json .claude-plugin .mcp.json .codex .gemini .opencode .agents
    opencode.json opencode.jsonc
"""
_TESTS = """
    [Tt]ests/ [Tt]est/ __tests__/ __mocks__/ __snapshots__/ /spec/ testdata/ conftest.py tests.py
    test.* test_*.* test-*.* *_test.* *-test.* *_tests.* *.test.* *.spec.* *_spec.rb *Test.* *Tests.*
    *.bats *.snap tests.rs fixtures/ __fixtures__/ test[_-]data/ e2e/ *.golden *.feature /snapshots/
    **/snapshots/*.txt **/snapshots/*.json **/snapshots/*.html **/snapshots/*.png
"""
_RUNNERS = """
    /[Mm]akefile /GNUmakefile /[Jj]ustfile /Taskfile.y*ml /Rakefile pytest.ini .pytest.ini pytest.toml
    tox.ini noxfile.py .coveragerc sitecustomize.py usercustomize.py jest.config.* jest.setup.*
    vitest.config.* vitest.setup.* playwright.config.* karma.conf.* .mocharc* .rspec phpunit.xml*
    nextest.toml **/.cargo/config*
"""
_MANIFESTS = """
    pyproject.toml /setup.py setup.cfg *requirements*.txt *requirements*.in constraints*.txt
    Pipfile uv.toml .python-version package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml
    pnpm-workspace.yaml .npmrc .yarnrc* go.mod go.sum go.work Cargo.toml rust-toolchain* Gemfile *.gemspec
    composer.json pom.xml build.gradle* *.csproj mix.exs *.lock requirements/*.txt
"""
_CHECKERS = """
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pyrightconfig.json .eslintrc* .eslintignore
    eslint.config.* .prettierrc* .prettierignore biome.json* tsconfig*.json .golangci.* clippy.toml
    .clippy.toml rustfmt.toml .rustfmt.toml .rubocop.yml .pre-commit-config.yaml .husky/ lefthook.*
    .lefthook.* AGENTS.md CLAUDE.md GEMINI.md
"""
_DOCS = """
    *.md !/src/**/*.md !/app/**/*.md !/lib/**/*.md !**/templates/**/*.md !**/prompts/**/*.md *.mdx *.rst
    *.adoc README README.md README.txt LICEN[CS]E* COPYING NOTICE AUTHORS CHANGELOG CHANGELOG.md CHANGELOG.txt
    /docs/** /doc/**
"""
_PROGRAM = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|rb|sh|bash|bats|java|kt|scala|cs|php|c|cc|cpp|h|hpp|swift|exs?|lua|pl)$"
)
_FIXTURES = re.compile(r"(^|/)_*(test[_-]?data|fixtures?|snapshots)_*/")
_DATA = re.compile(r"\.(jsonl?|ya?ml|toml|xml|html?|svg|[ct]sv|txt|md|snap|ambr|golden|feature|out|log)$")
_INTERPRETER = r"(?:[\w./-]*/)?\b(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl)\s+(?:-[A-Za-ln-z]\s+)*"
_SCRIPT = rf"(?:(?:^|[;&|(\n])\s*(?!\s|{_INTERPRETER})|{_INTERPRETER})([\w./-]+)"
_SECTIONS: dict[Role, str] = {
    "runner": r"pytest|coverage|\btox\b|^(scripts|jest|mocha|ava|c8|nyc|test)$",
    "checker": r"ruff|mypy|flake8|black|isort|pyright|pylint|lints|eslint|prettier",
}


class Layout:
    def __init__(self, policy: Policy) -> None:
        self._protected = _spec([*_PROTECTED.split(), *policy.paths.protected, *_agent_files(policy)], True)
        self._allowed = _spec(policy.paths.allowed, True)
        self._installers = _scripts(policy.setup or "") | _words(policy.setup or "", r"-[rc]\s*([\w./-]+)")
        if re.search(r"\bmake\b", policy.setup or ""):
            self._installers |= {"Makefile", "makefile", "GNUmakefile"}
        self._checkers = set[str]().union(*map(_scripts, policy.gates.values()))
        self._test = policy.gates.get("test", "")
        self.test_scripts = _scripts(self._test)
        self._roles: dict[Role, GitIgnoreSpec] = {
            "test": _spec([*_TESTS.split(), *policy.paths.tests]),
            "runner": _spec(_RUNNERS.split()),
            "manifest": _spec(_MANIFESTS.split()),
            "checker": _spec(_CHECKERS.split()),
            "doc": _spec(_DOCS.split()),
        }

    def follow(self, read: Callable[[str], str]) -> None:
        """Add the scripts that `test` starts by way of the base's Makefile and package.json."""
        steps, text = _steps(read), self._test
        if re.search(r"\b(g?make|npm|pnpm|yarn|bun)\b", text):
            while names := steps.keys() & set(re.findall(r"[\w:./-]+", text)):
                text = "\n".join([text, *map(steps.pop, names)])
        # A recipe may well start the program that it tests, which is still code.
        tools = {path for path in _scripts(text) if re.search(r"test|check|spec|verify|\b(ci|run)\b", path)}
        self.test_scripts = _scripts(self._test) | tools

    def protects(self, path: str) -> bool:
        # A link in the place of .github would bring its own workflows.
        path = ".github/workflows" if path.casefold() == ".github" else path.casefold()
        return self._protected.match_file(path) and not self._allowed.match_file(path)

    def role(self, path: str) -> Role:
        role = next((role for role, spec in self._roles.items() if spec.match_file(path)), None)
        shallow = path.count("/") < 2 and not _FIXTURES.search(path)
        if role == "test" and shallow and self._roles["manifest"].match_file(path):
            return "manifest"  # the tests' own dependencies; one further down is a sample that they read
        if role != "test" and path in self.test_scripts:
            return "runner"
        if role is None and path in self._checkers:
            return "checker"
        if role is None and path in self._installers:
            return "manifest"
        return "code" if role is None or (role == "doc" and is_program(path)) else role

    def feeds_setup(self, path: str) -> bool:
        return path in self._installers or self.role(path) == "manifest"

    def touched(self, path: str, old: str, new: str) -> set[Role]:
        """The roles of what an edit changes. One manifest often configures the runner and checkers too."""
        if (role := self.role(path)) != "manifest":
            return {role, "manifest"} if path in self._installers else {role}
        before, after = _sections(path, old), _sections(path, new)
        names = [name for name in before | after if before.get(name) != after.get(name)]
        return {_section_role(name) for name in names} or {role}


def is_program(path: str) -> bool:
    return bool(_PROGRAM.search(path))


def is_data(path: str) -> bool:
    return bool(_FIXTURES.search(path) or _DATA.search(path))


def _section_role(name: str) -> Role:
    return next((role for role, pattern in _SECTIONS.items() if re.search(pattern, name)), "manifest")


def _sections(path: str, text: str) -> dict[str, object]:
    if posixpath.basename(path) == "package.json":
        try:
            return dict(json.loads(text or "{}"))
        except (ValueError, TypeError, RecursionError):
            return {"": text}
    head, *parts = re.split(r"^\[+([^\]\n]+)\]+\s*$", text, flags=re.MULTILINE)
    sections: dict[str, object] = {}
    for name, body in zip(["", *parts[::2]], [head, *parts[1::2]], strict=True):
        sections[name] = f"{sections.get(name, '')}{body.strip()}"
    return sections


def _steps(read: Callable[[str], str]) -> dict[str, str]:
    """The commands behind each target of the Makefile and each script of package.json."""
    makefile = read("GNUmakefile") or read("makefile") or read("Makefile")
    makefile = re.sub(r"\$[({](?:PY|SHELL|BASH|NODE)\w*[)}]", "sh", makefile)
    steps: dict[str, str] = {}
    for names, needs, recipe in re.findall(r"^([\w ./-]+)::?(?![:=])(.*)((?:\n\t.*)*)", makefile, re.M):
        steps |= dict.fromkeys(names.split(), f": {needs}" + re.sub(r"\n\t[@+-]*", "\n", recipe))
    scripts = _sections("package.json", read("package.json")).get("scripts")
    for name, script in scripts.items() if isinstance(scripts, dict) else ():
        steps[name] = f"{steps.get(name, '')}\n{script}\n: pre{name} post{name}"
    return steps


def _agent_files(policy: Policy) -> list[str]:
    """Patterns for whatever the `command` agent's and reviewer's command lines name."""
    line = " ".join([*policy.agent.command, *policy.review.command])
    modules = [name.replace(".", "/") for name in re.findall(r"(?:^|\s)-m\s+([\w.]+)", line)]
    words = {posixpath.normpath(word) for word in [*policy.agent.command, *policy.review.command]}
    words |= _words(line, r"([\w./-]+)")
    files = [re.sub(r"([*?\[\\])", r"\\\1", word) for word in words if word[0] != "/" and word.strip(".")]
    # A word protects a file of that name. A folder that is only an argument, such as src, stays open.
    exact = [pattern for file in files for pattern in (f"/{file}", f"!/{file}/**")]
    return [*exact, *(f"/{module}{suffix}" for module in modules for suffix in (".py", "/"))]


def _scripts(command: str) -> set[str]:
    """The files that a shell command may start."""
    return _words(command, _SCRIPT)


def _words(text: str, pattern: str) -> set[str]:
    return {posixpath.normpath(word) for word in re.findall(pattern, text)}


def _spec(patterns: Iterable[str], any_case: bool = False) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(pattern.casefold() if any_case else pattern for pattern in patterns)
