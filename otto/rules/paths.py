"""What a path is to the gates: code, a test, a document, some kind of configuration, or out of bounds."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping

from pathspec import GitIgnoreSpec

from otto.model.observations import FileRole
from otto.model.policy import Policy
from otto.rules import scripts

_PROTECTED = """
    /otto.toml /faru.config.json /.github/workflows /.github/actions /action.yml /action.yaml CODEOWNERS
    .gitmodules .git .claude .claude.json .claude-plugin .mcp.json .codex .gemini .opencode .agents
    opencode.json opencode.jsonc
"""
_WORKFLOWS = """
    /.github/workflows/ /.github/actions/ /.gitlab-ci.yml /.circleci/ /.travis.yml /azure-pipelines.yml
    /Jenkinsfile /.buildkite/
"""
_TESTS = """
    [Tt]ests/ [Tt]est/ __tests__/ __mocks__/ __snapshots__/ /spec/ testdata/ conftest.py
    test.* tests.* test_*.* test-*.* *_test.* *-test.* *_tests.* *-tests.* *_unittest.* *.test.* *.spec.*
    *_spec.rb *Test.* *Tests.* *.bats *.snap fixtures/ __fixtures__/ test[_-]data/ e2e/ *.golden *.feature
    /snapshots/ **/snapshots/*.txt **/snapshots/*.json **/snapshots/*.html **/snapshots/*.png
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
    bun.lockb bunfig.toml settings.gradle* gradle.properties *.versions.toml *.fsproj *.sln Directory.*.props
    packages.lock.json global.json pdm.toml poetry.toml hatch.toml .nvmrc .node-version .tool-versions
    /CMakeLists.txt /meson.build
"""
# Setup reads these too, though they have other roles.
_READ_BY_SETUP = """
    /.gitmodules /.pre-commit-config.yaml tox.ini tox.toml noxfile.py /patches/ /.yarn/ .pnpmfile.cjs setup.py
    hatch_build.py pdm_build.py binding.gyp CMakeLists.txt *.cmake meson.build **/.cargo/config* /.mvn/
    /gradle/wrapper/
"""
_CHECKERS = """
    ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pyrightconfig.json .eslintrc* .eslintignore
    eslint.config.* .prettierrc* .prettierignore biome.json* tsconfig*.json .golangci.* clippy.toml
    .clippy.toml rustfmt.toml .rustfmt.toml .rubocop.yml .pre-commit-config.yaml .husky/ lefthook.*
    .lefthook.* .lintstagedrc* lint-staged.config.* *simple-git-hooks.* .huskyrc* husky.config.js
    AGENTS.md CLAUDE.md GEMINI.md
"""
_DOCS = """
    *.md !/src/**/*.md !/app/**/*.md !/lib/**/*.md !**/templates/**/*.md !**/prompts/**/*.md *.mdx *.rst
    *.adoc README README.md README.txt LICEN[CS]E* COPYING NOTICE AUTHORS CHANGELOG CHANGELOG.md CHANGELOG.txt
    CHANGES CHANGES.txt HISTORY NEWS CONTRIBUTORS /docs/** /doc/**
"""
_TOOLING = """
    .* Dockerfile* *.dockerfile docker-compose* MANIFEST.in CITATION.cff /*.yml /*.yaml /*.toml /*.ini /*.cfg
    /*.json /*.jsonc /*.json5 /*.config.* /*.nix /example/ /examples/ /bench/ /benches/ /benchmark/
    /benchmarks/ /fuzz/ /scripts/ /tools/ /changelog.d/ /newsfragments/
"""
_PROGRAM = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|rb|sh|bash|bats|java|kt|scala|cs|php|c|cc|cpp|h|hpp|swift|exs?|lua|pl)$"
)
_READ_BY_LINES = re.compile(r"\.(rb|php|cs|kt|scala|swift|c|cc|cpp|exs|lua|pl|t|dart|zig|bats)$")
_GENERATED_FROM = (".pyx", ".pxd", ".proto", ".cxx", ".f90", ".y", ".l", ".po", ".vue", ".svelte", ".prisma")
_FIXTURES = re.compile(r"(^|/)_*(test[_-]?data|fixtures?|snapshots)_*/")
_DATA = re.compile(r"\.(jsonl?|ya?ml|toml|xml|html?|svg|[ct]sv|txt|md|snap|ambr|golden|feature|out|log)$")
_SECTIONS: dict[FileRole, str] = {
    "runner": r"pytest|coverage|\btox\b|^(scripts|jest|mocha|ava|c8|nyc|test)$",
    "checker": r"ruff|mypy|flake8|black|isort|pyright|pylint|lints|eslint|prettier"
    r"|^(lint-staged|husky|simple-git-hooks|gitHooks)$",
}


class Layout:
    """What a path is by its name. `gates.roles` corrects that by what the project does with the file."""

    def __init__(self, policy: Policy, recipes: Mapping[str, str] | None = None) -> None:
        """`recipes` are the texts of the base's scripts.RECIPES, through which `test` may start scripts."""
        self._protected = _spec(pattern.casefold() for pattern in protected_patterns(policy))
        self._of_the_agent = _spec(pattern.casefold() for pattern in _agent_files(policy))
        self._allowed = _spec(pattern.casefold() for pattern in policy.paths.allowed)
        self._installers = scripts.read_by_setup(policy.setup or "")
        self._named_by_setup = {
            posixpath.normpath(word) for word in re.findall(r"[\w./-]+", policy.setup or "")
        }
        self._read_by_setup = _spec(_READ_BY_SETUP.split())
        self._checkers = {path for command in policy.gates.values() for path in scripts.started_by(command)}
        self.test_scripts = scripts.started_by_tests(policy.gates.get("test", ""), recipes or {})
        self._stated_tests = _spec(policy.paths.tests)
        self._roles: dict[FileRole, GitIgnoreSpec] = {
            "workflow": _spec(_WORKFLOWS.split()),
            "test": _spec([*_TESTS.split(), *policy.paths.tests]),
            "runner": _spec(_RUNNERS.split()),
            "manifest": _spec(_MANIFESTS.split()),
            "checker": _spec(_CHECKERS.split()),
            "doc": _spec(_DOCS.split()),
            "tooling": _spec(_TOOLING.split()),
        }

    def protects(self, path: str) -> bool:
        # A link in the place of .github would bring its own workflows.
        path = ".github/workflows" if path.casefold() == ".github" else path.casefold()
        is_protected = self._protected.match_file(path) or self._of_the_agent.match_file(path)
        return is_protected and not self._allowed.match_file(path)

    def is_stated(self, path: str) -> bool:
        """Whether `paths.tests` says that it is a test, or that it is none."""
        return self._stated_tests.check_file(path).include is not None

    def role(self, path: str) -> FileRole:
        matching = (role for role, spec in self._roles.items() if spec.match_file(path))
        role: FileRole = next(matching, "code")
        if role == "test":
            # The tests' own dependencies. A manifest further down is a sample that they read.
            is_shallow = path.count("/") < 2 and not _FIXTURES.search(path)
            return "manifest" if is_shallow and self._roles["manifest"].match_file(path) else "test"
        if path in self.test_scripts:
            return "runner"
        if role in ("code", "tooling") and path in self._checkers:
            return "checker"
        if role in ("code", "tooling") and path in self._installers:
            return "manifest"
        return "tooling" if role == "doc" and is_program(path) else role

    def feeds_setup(self, path: str) -> bool:
        if path in self._installers or path in self._named_by_setup:
            return True
        role = self.role(path)
        return role == "manifest" or (role != "test" and self._read_by_setup.match_file(path))

    def touched(self, path: str, old: str, new: str) -> set[FileRole]:
        """The roles of what an edit changes. One manifest often configures the runner and checkers too."""
        if (role := self.role(path)) != "manifest":
            return {role, "manifest"} if path in self._installers else {role}
        before, after = _sections(path, old), _sections(path, new)
        names = [name for name in before | after if before.get(name) != after.get(name)]
        return {_section_role(name) for name in names} or {role}


def protected_patterns(policy: Policy) -> list[str]:
    return [*_PROTECTED.split(), *policy.paths.protected]


def is_program(path: str) -> bool:
    return bool(_PROGRAM.search(path))


def is_read_by_lines(path: str) -> bool:
    """Whether it may hold named tests, in a language that Otto has no grammar for."""
    return bool(_READ_BY_LINES.search(path))


def is_compiled(path: str) -> bool:
    """Whether a build could make something of it: a program, or the source of a generated one."""
    return is_program(path) or path.endswith(_GENERATED_FROM)


def is_data(path: str) -> bool:
    return bool(_FIXTURES.search(path) or _DATA.search(path))


def _section_role(name: str) -> FileRole:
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


def _agent_files(policy: Policy) -> list[str]:
    """Patterns for whatever the `command` agent's and reviewer's command lines name."""
    tables = (policy.agent, policy.review, *policy.agents.values())
    arguments = [word for table in tables for word in table.command]
    line = " ".join(arguments)
    patterns = []
    words = {posixpath.normpath(word) for word in (*arguments, *re.findall(r"[\w./-]+", line))}
    for word in sorted(words):  # a folder before its files, so that opening it does not open them
        if word.strip(".") and not word.startswith("/"):
            # A word protects a file of that name. A folder that is only an argument, such as src, stays open.
            file = re.sub(r"([*?\[\\])", r"\\\1", word)
            patterns += [f"/{file}", f"!/{file}/**"]
    for module in re.findall(r"(?:^|\s)-m\s+([\w.]+)", line):
        path = module.replace(".", "/")
        patterns += [f"/{path}.py", f"/{path}/"]
    return patterns


def _spec(patterns: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
