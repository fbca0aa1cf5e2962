"""The repository's commit hooks, as gates. Otto runs them as git would, with the change staged."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from otto.stacks.stack import Stack

# A gate with one of these names is a hook.
NAMES = ("pre-commit", "husky", "lefthook", "simple-git-hooks", "lint-staged")

_HUSKY_HOOK = ".husky/pre-commit"
_TOOLS = '"$HOME/.pre-commit/bin'
_WITH_NODE_PROGRAMS = 'export PATH="$PWD/node_modules/.bin:$PATH"'
# The tests do not need it. Where it fails, the hook fails on the base too, and is named as not checked.
_INSTALL_PRE_COMMIT = (
    f'{{ python3 -m venv "$HOME/.pre-commit" && {_TOOLS}/pip" install -q pre-commit'
    f' && {_TOOLS}/pre-commit" install-hooks || true; }}'
)
_PRE_COMMIT = f'SKIP=no-commit-to-branch {_TOOLS}/pre-commit" run'
# Hooks for husky 8 start by reading this file, which only some installs write. Empty, it does nothing.
_HUSKY = f"mkdir -p .husky/_ && : > .husky/_/husky.sh && {_WITH_NODE_PROGRAMS} && sh -e {_HUSKY_HOOK}"
_LEFTHOOK = "lefthook run pre-commit"
_LEFTHOOK_FROM_NPM = f"npx --no {_LEFTHOOK}"
# What an earlier `otto init` wrote, when nothing was staged.
_EARLIER = {
    f"{_PRE_COMMIT} --all-files": _PRE_COMMIT,
    f"{_LEFTHOOK} --all-files": _LEFTHOOK,
    f"{_LEFTHOOK_FROM_NPM} --all-files": _LEFTHOOK_FROM_NPM,
    f'[ ! -f {_HUSKY_HOOK} ] || HUSKY=0 PATH="$PWD/node_modules/.bin:$PATH" sh -e {_HUSKY_HOOK}': (
        f"[ ! -f {_HUSKY_HOOK} ] || {{ {_HUSKY}; }}"
    ),
}


def with_hooks(stack: Stack, names: Collection[str], texts: Mapping[str, str]) -> Stack:
    steps, gates = [stack.setup] if stack.setup else [], dict(stack.gates)
    package = texts.get("package.json", "")
    if ".pre-commit-config.yaml" in names:
        steps.append(_INSTALL_PRE_COMMIT)
        gates["pre-commit"] = _PRE_COMMIT
    if ".husky" in names and texts.get(_HUSKY_HOOK):
        gates["husky"] = _HUSKY
    elif script := _script(package, "husky", "hooks", "pre-commit"):
        gates["husky"] = f"{_WITH_NODE_PROGRAMS}; {script}"
    if script := _script(package, "simple-git-hooks", "pre-commit"):
        gates["simple-git-hooks"] = f"{_WITH_NODE_PROGRAMS}; {script}"
    if any(re.fullmatch(r"\.?lefthook\.(ya?ml|toml|json)", name) for name in names):
        gates["lefthook"] = _LEFTHOOK_FROM_NPM if "lefthook" in package else _LEFTHOOK
    return replace(stack, setup=" && ".join(steps) or None, gates=gates)


def among(gates: Mapping[str, str]) -> dict[str, str]:
    """The gates that are hooks, each with the command that Otto runs for it."""
    return {name: _EARLIER.get(command, command) for name, command in gates.items() if name in NAMES}


def _script(package: str, *keys: str) -> str:
    """The text under these keys of a package.json."""
    try:
        value = json.loads(package.removeprefix("\ufeff"))
        for key in keys:
            value = value[key]
    except (ValueError, TypeError, KeyError, RecursionError):
        return ""
    return value.strip() if isinstance(value, str) else ""
