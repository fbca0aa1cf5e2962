"""What a ticket will need, loaded while Otto waits for GitHub. Each also loads where it is first used."""

import importlib
from contextlib import suppress

from otto.text import render

_MODULES = ("otto.sandbox", "otto.workspace.lease", "git", "psutil", "otto.gates.gates")


def warm_up() -> None:
    with suppress(ImportError):  # GitPython without git, which its first use explains
        for name in _MODULES:
            importlib.import_module(name)
    render.compile_all()
