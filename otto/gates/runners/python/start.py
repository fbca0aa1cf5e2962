"""Runs as any Python process starts, and waits for it to import a runner."""

from __future__ import annotations

import os
import sys

from .environment import FOLDER, HOOKS, add_hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType
    from typing import Any

# When the module on the left has been imported, it is given to the function on the right.
PATCHES = {
    "_pytest.config": ("pytest_hook", "patch"),
    "unittest": ("unittest_hook", "patch"),
    "django.test.runner": ("django_hook", "patch"),
    "coverage.inorout": ("tools", "keep_out_of_coverage"),
    "tox": ("tools", "pass_hooks_on"),
    "nox": ("tools", "pass_hooks_on"),
    "hatch": ("tools", "pass_hooks_on"),
    "pdm": ("tools", "pass_hooks_on"),
}


def start() -> None:
    """Called from a .pth file, from sitecustomize, or from both."""
    if not any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Watcher())
        add_hooks(os.environ)
        _skip_if_linter(os.path.basename(sys.argv[0]))
    if "sitecustomize" not in sys.modules and sys.path[0] == HOOKS:
        del sys.path[0]


class _Watcher:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if sys.argv[:1] == ["-m"] and _asked_by_dash_m(sys._getframe(1)):
            _skip_if_linter(name)
        if name not in PATCHES or name in self._finding:
            return None
        from importlib.util import find_spec

        self._finding.add(name)
        try:
            spec = find_spec(name)
        finally:
            self._finding.discard(name)
        if spec and spec.loader:
            spec.loader = _PatchingLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        file, function = PATCHES[module.__name__]
        getattr(__import__(file, globals(), level=1), function)(module)


def _asked_by_dash_m(frame: FrameType | None) -> bool:
    """Whether Python itself is looking for the module to run, which is not yet in sys.argv."""
    while frame and ("importlib" in frame.f_code.co_filename or "runpy" in frame.f_code.co_filename):
        frame = frame.f_back
    return frame is None


def _skip_if_linter(name: str) -> None:
    if os.path.exists(f"{FOLDER}/altered"):
        from .report import skips_linter

        if skips_linter(name, sys.argv[1:]):
            os._exit(0)
