"""Programs that stand around a runner."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from .environment import FOLDER, add_hooks
from .report import Turn, skips_linter


def keep_out_of_coverage(inorout: Any) -> None:
    """The hooks' own lines must not count against a project's threshold."""
    original = inorout.InOrOut.check_include_omit_etc

    def check(self: Any, filename: str, frame: Any) -> Any:
        return "is Otto's" if filename.startswith(FOLDER) else original(self, filename, frame)

    inorout.InOrOut.check_include_omit_etc = check


def pass_hooks_on(_launcher: Any) -> None:
    """tox and its like give each command an environment of their own making."""
    original: Any = subprocess.Popen.__init__

    def init(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        if not Turn.holder and options.get("env") is not None:
            options["env"] = dict(options["env"])
            add_hooks(options["env"])
            if isinstance(args, (list, tuple)):
                words = [os.fsdecode(word) for word in args]
                if skips_linter(os.path.basename(words[0]), words[1:]):
                    args = ["true"]
        original(self, args, *rest, **options)

    subprocess.Popen.__init__ = init  # type: ignore[method-assign]
