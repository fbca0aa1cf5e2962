"""The repository's commit hooks, as gates."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from otto.stacks.stack import Stack


def with_hooks(stack: Stack, names: Collection[str], texts: Mapping[str, str]) -> Stack:
    steps, gates = [stack.setup] if stack.setup else [], dict(stack.gates)
    if ".pre-commit-config.yaml" in names:
        tools = '"$HOME/.pre-commit/bin'
        steps += [
            'python3 -m venv "$HOME/.pre-commit"',
            f'{tools}/pip" install pre-commit',
            f'{tools}/pre-commit" install-hooks',
        ]
        gates["pre-commit"] = f'SKIP=no-commit-to-branch {tools}/pre-commit" run --all-files'
    if ".husky" in names:
        hook = ".husky/pre-commit"
        gates["husky"] = f'[ ! -f {hook} ] || HUSKY=0 PATH="$PWD/node_modules/.bin:$PATH" sh -e {hook}'
    if any(re.fullmatch(r"\.?lefthook\.(ya?ml|toml|json)", name) for name in names):
        program = "npx --no lefthook" if "lefthook" in texts.get("package.json", "") else "lefthook"
        gates["lefthook"] = f"{program} run pre-commit --all-files"
    return replace(stack, setup=" && ".join(steps) or None, gates=gates)
