"""The repository's commit hooks, as gates. Otto runs them as git would, with the change staged."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from otto.stacks.stack import Stack

# A gate with one of these names is a hook.
NAMES = ("pre-commit", "husky", "lefthook", "simple-git-hooks", "yorkie", "lint-staged")

_HUSKY_HOOK = ".husky/pre-commit"
_PRE_COMMIT_PROGRAM = '"$HOME/.pre-commit/bin/pre-commit"'
_WITH_NODE_PROGRAMS = 'export PATH="$PWD/node_modules/.bin:$PATH"'
# The tests do not need it. Where it fails, the hook fails on the base too, and is named as not checked.
_INSTALL_PRE_COMMIT = (
    '{ python3 -m venv "$HOME/.pre-commit" && "$HOME/.pre-commit/bin/pip" install -q pre-commit'
    f" && {_PRE_COMMIT_PROGRAM} install-hooks || true; }}"
)
_PRE_COMMIT = f"SKIP=no-commit-to-branch {_PRE_COMMIT_PROGRAM} run"
# Hooks for husky 8 start by reading this file, which only some installs write. Empty, it does nothing.
_HUSKY = f"mkdir -p .husky/_ && : > .husky/_/husky.sh && {_WITH_NODE_PROGRAMS} && sh -e {_HUSKY_HOOK}"
_LEFTHOOK = "lefthook run pre-commit"
_LEFTHOOK_FROM_NPM = f"npx --no {_LEFTHOOK}"
# The tools that keep a hook's command in their settings: each file, with the keys that lead to the hooks.
_SETTINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "simple-git-hooks": {
        **{f"{dot}simple-git-hooks.{kind}": () for kind in ("cjs", "js", "mjs", "json") for dot in (".", "")},
        "package.json": ("simple-git-hooks",),
    },
    "husky": {
        "package.json": ("husky", "hooks"),
        **dict.fromkeys((".huskyrc", ".huskyrc.json", ".huskyrc.js", "husky.config.js"), ("hooks",)),
    },
    "yorkie": {"package.json": ("gitHooks",)},
}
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
    if ".pre-commit-config.yaml" in names:
        steps.append(_INSTALL_PRE_COMMIT)
        gates["pre-commit"] = _PRE_COMMIT
    for name, places in _SETTINGS.items():
        scripts = (_script(texts, file, keys) for file, keys in places.items() if file in names)
        if script := next(filter(None, scripts), ""):
            gates[name] = f"{_WITH_NODE_PROGRAMS}; {script}"
    if ".husky" in names and texts.get(_HUSKY_HOOK):
        gates["husky"] = _HUSKY
    if any(re.fullmatch(r"\.?lefthook\.(ya?ml|toml|json)", name) for name in names):
        gates["lefthook"] = _LEFTHOOK_FROM_NPM if "lefthook" in texts.get("package.json", "") else _LEFTHOOK
    return replace(stack, setup=" && ".join(steps) or None, gates=gates)


def among(gates: Mapping[str, str]) -> dict[str, str]:
    """The gates that are hooks, each with the command that Otto runs for it."""
    return {name: _EARLIER.get(command, command) for name, command in gates.items() if name in NAMES}


def _script(texts: Mapping[str, str], file: str, keys: Sequence[str]) -> str:
    """The shell command that a file of settings has for the hook, if any."""
    text = texts.get(file, "").removeprefix("\ufeff")
    if "pre-commit" not in text:
        return ""
    if file.endswith("js"):  # a program, so Node is asked when the hook runs
        lookup = "".join(f'?.["{key}"]' for key in (*keys, "pre-commit"))
        program = f'import("./{file}").then(file => console.log(file.default{lookup} ?? ""))'
        return f"""hook=$(node -e '{program}') && sh -c "$hook\""""
    try:
        value = json.loads(text)
        for key in (*keys, "pre-commit"):
            value = value[key]
    except (ValueError, TypeError, KeyError, RecursionError):
        return ""
    return value.strip() if isinstance(value, str) else ""
