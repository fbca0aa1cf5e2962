"""`cargo test`. Stable Rust reports tests as text only, so that is what is read."""

from __future__ import annotations

import os
import re
from typing import Iterable

from .cargo_output import DOC_GROUPS, CargoOutput
from .cargo_targets import KINDS, SELECTORS, Target, chosen_targets
from .commands import Option, cut, follow, parse, values, words_without
from .environment import FOLDER
from .report import ALTERED, NARROWED, Family, Turn, forgive, not_loaded, wanted

FAILED = 101  # the exit code
_WITH_VALUE = """p package exclude F features j jobs profile target target-dir manifest-path lockfile-path
    message-format color config Z C"""
_HARNESS_WITH_VALUE = ("test-threads", "skip", "format", "color", "logfile", "shuffle-seed", "Z")


def run(command: list[str]) -> int | None:
    head, rest = cut(command, "test", "t")
    before = parse(head[1:], _WITH_VALUE.split())
    if not rest or any(not word.startswith("+") for word in values(before, "")):
        return None
    own, passed_on = cut(rest[1:], "--")
    own = [re.sub(r"^-p(?=\w)", "--package=", word) for word in own]
    options = parse(own, [*_WITH_VALUE.split(), *KINDS])
    harness = parse(passed_on[1:], _HARNESS_WITH_VALUE)
    if values(options + harness, "no-run", "h", "help", "list"):
        return None
    Turn.take("cargo")
    if ALTERED:
        # Altered code has unused variables, which `deny(warnings)` would refuse. Unlike RUSTFLAGS,
        # a wrapper does not make Cargo compile the dependencies again.
        os.environ.setdefault("RUSTC_WRAPPER", f"{FOLDER}/rustc.sh")
    cargo = [head[0], *words_without(before, "q", "quiet")]
    run = _Run(cargo, options, harness, quiet=bool(values(before + options + harness, "q", "quiet")))
    code = run.narrowed() if NARROWED else run.whole()
    return forgive(code) if code == FAILED else code


class _Run:
    def __init__(
        self, cargo: list[str], options: list[Option], harness: list[Option], *, quiet: bool
    ) -> None:
        self._cargo, self._options, self._harness, self._quiet = cargo, options, harness, quiet
        self._targets = chosen_targets(cargo, options)
        self._own_selectors = [word for each in options if each.name in SELECTORS for word in each.words]

    def whole(self) -> int:
        code, output = self._test(self._own_selectors, [])
        if output.broken:
            others = [
                each for each in self._targets if each.path not in output.broken and not each.needs_features
            ]
            self._test_what_compiles([target for target in others if target.kind != "doc"], [])
            if any(target.kind == "doc" for target in self._targets):
                self._test(["--doc"], [])
        return code

    def narrowed(self) -> int:
        if not self._targets:  # Cargo is left to say what is wrong
            return self.whole()
        docs = {test for test in wanted("cargo") if test.groups == DOC_GROUPS}
        functions = wanted("cargo") - docs
        targets = self._targets_of(functions, doc=False)
        codes = [0]
        if any(target.needs_features for target in targets):  # naming it is an error if they are off
            codes.append(self._test(self._own_selectors, _filters(functions))[0])
        else:
            codes.append(self._test_what_compiles(targets, _filters(functions)))
        codes.append(self._test_what_compiles(self._targets_of(docs, doc=True), [test.name for test in docs]))
        return max(codes, key=abs)

    def _targets_of(self, tests: set[Family], *, doc: bool) -> list[Target]:
        paths = {test.path for test in tests}
        return [target for target in self._targets if target.path in paths and (target.kind == "doc") == doc]

    def _test_what_compiles(self, targets: list[Target], filters: list[str]) -> int:
        """Cargo runs nothing if one target does not compile, so it is asked again without that one."""
        if not targets:
            return 0
        selectors = [
            word for selector in sorted({target.selector for target in targets}) for word in selector
        ]
        code, output = self._test(selectors, filters)
        others = [target for target in targets if target.path not in output.broken]
        if output.broken and len(others) < len(targets):
            self._test_what_compiles(others, filters)
        elif output.broken:  # what they depend on is broken
            for target in others:
                not_loaded(target.path, next(iter(output.broken.values())))
        return code

    def _test(self, selectors: list[str], filters: list[str]) -> tuple[int, CargoOutput]:
        own = words_without(self._options, *SELECTORS, "q", "quiet", "no-fail-fast", "message-format")
        harness = words_without(self._harness, "q", "quiet", "format", "fail-fast")
        if not values(self._options + self._harness, "", "exact"):  # a second filter would widen the user's
            harness += filters
        output = CargoOutput(
            [*values(self._options, ""), *harness],
            quiet=self._quiet,
            as_json=any("json" in style for style in values(self._options, "message-format")),
        )
        command = [*self._cargo, "test", *own, *selectors, "--no-fail-fast", "--message-format=json"]
        return follow([*command, "--config=term.quiet=false", "--", *harness], output.read), output


def _filters(tests: Iterable[Family]) -> list[str]:
    return sorted("::".join([*test.groups, test.name]) for test in tests)
