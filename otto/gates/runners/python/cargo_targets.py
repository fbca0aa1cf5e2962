"""Which targets a `cargo test` command builds and runs."""

from __future__ import annotations

import json
from fnmatch import fnmatch
from typing import Any, NamedTuple

from .commands import Option, ask, values
from .report import from_root

KINDS = ("bin", "test", "example", "bench")
PLURALS = {"bin": "bins", "test": "tests", "example": "examples", "bench": "benches"}
SELECTORS = ("lib", "doc", "all-targets", *KINDS, *PLURALS.values())


class Target(NamedTuple):
    kind: str  # one of KINDS, "lib" or "doc"
    name: str
    path: str  # of its root file
    needs_features: bool

    @property
    def selector(self) -> tuple[str, ...]:
        return (f"--{self.kind}", self.name) if self.kind in KINDS else (f"--{self.kind}",)


def chosen_targets(cargo: list[str], options: list[Option]) -> list[Target]:
    manifest = [word for option in options if option.name == "manifest-path" for word in option.words]
    try:
        metadata = json.loads(ask([*cargo, "metadata", "--no-deps", "--format-version=1", *manifest]))
    except ValueError:  # the test command will say what is wrong
        return []
    targets = []
    for package in _chosen_packages(metadata, options):
        for found in package["targets"]:
            kind = found["kind"][0] if found["kind"][0] in (*KINDS, "custom-build") else "lib"
            target = Target(
                kind, found["name"], from_root(found["src_path"]), bool(found.get("required-features"))
            )
            if kind != "custom-build" and _is_chosen(target, found["test"], options):
                targets.append(target)
            if (
                kind == "lib"
                and found["doctest"]
                and (values(options, "doc") or not values(options, *SELECTORS))
            ):
                targets.append(target._replace(kind="doc"))
    return targets


def _chosen_packages(metadata: dict[str, Any], options: list[Option]) -> list[dict[str, Any]]:
    packages: list[dict[str, Any]] = metadata["packages"]
    if values(options, "workspace", "all"):
        return [each for each in packages if not _matches(each["name"], values(options, "exclude"))]
    if named := values(options, "p", "package"):
        return [each for each in packages if _matches(each["name"], named)]
    default = metadata.get("workspace_default_members", metadata["workspace_members"])
    return [each for each in packages if each["id"] in default]


def _is_chosen(target: Target, by_default: bool, options: list[Option]) -> bool:
    if not values(options, *SELECTORS):
        return by_default
    if values(options, "all-targets") or (by_default and values(options, "tests")):
        return True
    if target.kind == "lib":
        return bool(values(options, "lib"))
    return bool(values(options, PLURALS[target.kind])) or _matches(target.name, values(options, target.kind))


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern.partition("@")[0]) for pattern in patterns)
