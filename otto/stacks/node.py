"""npm, pnpm, both Yarns and bun. `packageManager` decides which, and otherwise the lock file."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from otto.stacks import tools
from otto.stacks.folder import Folder, table
from otto.stacks.recipes import npm_scripts, reached_from
from otto.stacks.stack import Stack, each_pair, steps
from otto.stacks.workflows import CiJob, Words, commands


@dataclass(frozen=True)
class Manager:
    program: str
    package: str  # on the npm registry
    installs: tuple[str, ...]  # the most faithful first
    in_workspaces: str  # runs the tests of each
    execute: str  # starts a program of the project's dependencies


_NPM_INSTALL = "npm install --no-package-lock"
_MANAGERS = {
    "npm": Manager(
        "npm",
        "",
        (_NPM_INSTALL, f"{_NPM_INSTALL} --legacy-peer-deps", f"{_NPM_INSTALL} --force --ignore-scripts"),
        "npm test --workspaces --if-present",
        "npx --no --",
    ),
    "pnpm": Manager(
        "pnpm",
        "pnpm",
        ("pnpm install --no-frozen-lockfile", "pnpm install --no-frozen-lockfile --ignore-scripts"),
        "pnpm --recursive --no-bail test",
        "pnpm exec",
    ),
    "yarn": Manager(
        "yarn",
        "yarn",
        ("yarn install", "yarn install --ignore-engines --ignore-scripts"),
        "yarn workspaces run test",
        "yarn run",
    ),
    "berry": Manager(
        "yarn",
        "@yarnpkg/cli-dist",
        ("yarn install --no-immutable", "yarn install --no-immutable --mode=skip-build"),
        "yarn workspaces foreach --all run test",
        "yarn run",
    ),
    "bun": Manager(
        "bun", "bun", ("bun install", "bun install --ignore-scripts"), "bun run --filter '*' test", "bun run"
    ),
}
# A lock file, what its text begins with, and the manager and version that write such a file.
_LOCKS = (
    ("pnpm-lock.yaml", r"lockfileVersion: '?5", "pnpm", "7"),
    ("pnpm-lock.yaml", r"lockfileVersion: '?6", "pnpm", "8"),
    ("pnpm-lock.yaml", "", "pnpm", "10"),
    ("yarn.lock", r"__metadata:\s+version: [4-6]\b", "berry", "3"),
    ("yarn.lock", r"__metadata:", "berry", "4"),
    ("yarn.lock", "", "yarn", "1"),
    ("bun.lock", "", "bun", "1"),
    ("bun.lockb", "", "bun", "1"),
    ("package-lock.json", "", "npm", ""),
    ("pnpm-workspace.yaml", "", "pnpm", "10"),
)
_FLAGS_FROM_CI = ("--legacy-peer-deps", "--force", "--ignore-engines")
_FIND_THEIR_TESTS = ("vitest", "jest", "mocha", "ava")  # the runners that need no arguments
_RUNNERS = (*_FIND_THEIR_TESTS, "tap", "tape", "uvu", "jasmine", "borp")
_RUNS_TESTS = rf"\b({'|'.join(_RUNNERS)}|bun test)\b|--test\b"
_SCRIPT_NAMES = r"(tests?|unit|spec)([:_-](ci|unit|only|spec|src|node|run|js))?|(ci|unit)[:_-]tests?"
_NEVER_ENDS = r"--watch(All)?(?![\w=-])|\b(vitest (watch|dev)|nodemon)\b"
_NO_TESTS = r"(:|echo|exit|true|eslint|xo|standard|prettier|biome|oxlint|tsc|npm|pnpm|yarn)\b.*|: .*"
_CHECKS = ("lint", "typecheck")


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if "package.json" not in folder:
        return []
    manager, version = _manager(folder)
    # The value of a variable, as in NODE_ENV=dev, names no script.
    scripts = {name: re.sub(r"\b[A-Z_]+=\w+ ", "", text) for name, text in npm_scripts(folder).items()}
    in_ci = [words for job in ci for words in job if words[0] == manager.program]
    tests = _tests(folder, manager, scripts, in_ci)
    if tests and "build" in scripts:  # as a part of the test command, so that it is of the code under test
        tests.insert(1, steps(f"{manager.program} run build", tests[0]))
    checks = {name: f"{manager.program} run {name}" for name in _CHECKS if name in scripts}
    model = Stack(f"node ({manager.program})", gates=checks, reports_tests=False)
    return each_pair(model, _setups(folder, manager, version, in_ci), tests)


def _manager(folder: Folder) -> tuple[Manager, str]:
    stated = folder.json("package.json").get("packageManager")
    if isinstance(stated, str) and (pin := re.match(r"(npm|pnpm|yarn|bun)@[~^]?((\d+)[\w.-]*)", stated)):
        name, version, major = pin.groups()
        return _MANAGERS["berry" if name == "yarn" and major != "1" else name], version
    for file, sign, name, version in _LOCKS:
        if file in folder and (not sign or re.search(sign, folder[file][:1000])):
            return _MANAGERS[name], version
    return _MANAGERS["npm"], ""


def _setups(folder: Folder, manager: Manager, version: str, in_ci: list[Words]) -> list[str]:
    installs = list(manager.installs)
    if manager.program == "npm" and folder.names & {"package-lock.json", "npm-shrinkwrap.json"}:
        installs.insert(0, "npm ci")
    used = {word for words in in_ci if _is_the_install(words) for word in words}
    installs[0] += "".join(f" {flag}" for flag in _FLAGS_FROM_CI if flag in used)
    if not manager.package:
        return installs
    if "yarnPath:" in folder.text(".yarnrc.yml"):  # the repository holds its Yarn, and any other starts it
        return [steps(tools.from_npm("yarn@1"), install) for install in installs]
    return [steps(tools.from_npm(f"{manager.package}@{version}"), install) for install in installs]


def _is_the_install(words: Words) -> bool:
    """Of the project's own dependencies, and not of some package."""
    arguments = [word for word in words[1:] if not word.startswith("-")]
    return arguments in ([], ["ci"], ["i"], ["install"])


def _tests(folder: Folder, manager: Manager, scripts: Mapping[str, str], in_ci: list[Words]) -> list[str]:
    """The script `test`, its like, its runner by itself, and last CI's other suites, which may be small."""
    named_in_ci = {word for words in in_ci for word in words[1:3]}
    others = [
        name
        for name in scripts
        if re.fullmatch(_SCRIPT_NAMES, name)
        or (name in named_in_ci and re.search(_RUNS_TESTS, scripts[name]))
    ]
    others.sort(key=lambda name: (name != "test", name not in named_in_ci))
    names = [name for name in others if _is_a_test(reached_from(name, scripts))]
    of_test = reached_from("test", scripts)
    alike = [name for name in names[:3] if re.fullmatch(_SCRIPT_NAMES, name) or scripts[name] in of_test]
    tests = [_run(manager, name, scripts) for name in alike]
    other_suites = [_run(manager, name, scripts) for name in names[:3] if name not in alike]
    manifest = folder.json("package.json")
    if not names and ("workspaces" in manifest or "pnpm-workspace.yaml" in folder):
        members = (folder.json(path) for path in folder.matching(r"([^/]+/){1,3}package\.json")[:200])
        tests = [manager.in_workspaces] if any("test" in table(each, "scripts") for each in members) else []
    alone = _runner_alone(folder, manager, of_test, has_others=bool(tests or other_suites))
    return [*tests, *alone, *other_suites]


def _run(manager: Manager, name: str, scripts: Mapping[str, str]) -> str:
    is_short = name == "test" and manager.program != "bun"  # `bun test` is bun's own runner
    command = f"{manager.program} test" if is_short else f"{manager.program} run {shlex.quote(name)}"
    watches_outside_ci = re.search(r"\b(react-scripts|craco|react-app-rewired) test", scripts[name])
    return f"CI=true {command}" if watches_outside_ci else command


def _is_a_test(text: str) -> bool:
    """Not if it never ends, only lints, or is the placeholder of `npm init`. The first line is its name."""
    if re.search(_NEVER_ENDS, text):
        return False
    ran = [" ".join(words) for line in text.splitlines()[1:] for words in commands(line)]
    starts_others = any(
        re.match(r"(npm|pnpm|yarn) .*(-r\b|--recursive|workspace|--filter|/)", c) for c in ran
    )
    only_checks = all(re.fullmatch(_NO_TESTS, command) for command in ran)
    return bool(re.search(_RUNS_TESTS, text)) or starts_others or not only_checks


def _runner_alone(folder: Folder, manager: Manager, script: str, *, has_others: bool) -> list[str]:
    """For a script that also lints, audits or watches, where that is what fails."""
    parts = [words for line in script.splitlines()[1:] for words in commands(line) if words[0] != ":"]
    if has_others and len(parts) < 2:
        return []
    for words in parts:
        start = next((index for index, word in enumerate(words) if word in _RUNNERS), None)
        if start is not None and not any("$" in word for word in words):
            kept = [word for word in words[start:] if not re.fullmatch(r"--watch(All)?|watch|dev", word)]
            return [f"{manager.execute} {shlex.join(kept)}"]
        if words[:2] in (("bun", "test"), ("node", "--test")):
            return [" ".join(words[:2])] if len(words) == 2 else []
    if has_others or not folder.matching(r"(.*[./])?(tests?|spec|__tests__)[./](.*\.)?[cm]?[jt]sx?"):
        return []
    installed = table(folder.json("package.json"), "devDependencies")
    runners = [f"{manager.execute} {name}" for name in _FIND_THEIR_TESTS if name in installed]
    return runners[:1] or (["bun test"] if manager.program == "bun" else [])
