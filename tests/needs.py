"""Programs that some tests need. A developer's machine may lack them; CI may not."""

import os
import shutil
from pathlib import Path

import pytest

NODE_MODULES = Path(__file__).parent / "tools" / "node_modules"


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what} (.ci/run installs it)")
    return present


def program(name):
    return need(shutil.which(name), name)


def pinned(path):
    """A file of the packages in tests/tools/package.json, such as ".bin/claude"."""
    need((NODE_MODULES / path).exists(), f"tests/tools/node_modules/{path}")
    return NODE_MODULES / path


def installed():
    """Whether the pinned packages are there. In CI they must be."""
    return NODE_MODULES.exists() or bool(os.environ.get("CI"))


def sandbox():
    from otto.sandbox import available

    return need(available(), "a sandbox")
