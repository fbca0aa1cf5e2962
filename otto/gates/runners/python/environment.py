"""Putting the hooks into an environment, and taking them out."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # every Python process loads this file, and `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import MutableMapping

HOOKS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
FOLDER = os.path.dirname(HOOKS)
_ENTRIES = (
    ("PATH", ":", f"{FOLDER}/bin"),
    ("PYTHONPATH", ":", HOOKS),
    ("NODE_OPTIONS", " ", f'--require "{FOLDER}/node_modules/otto-hooks/start.cjs"'),
)


def remove_hooks(environ: MutableMapping[str, str]) -> None:
    environ.pop("OTTO_SHIM", None)
    for name, separator, entry in _ENTRIES:
        value = environ.get(name, "")
        if value == entry:
            del environ[name]
        elif entry in value:
            environ[name] = value.replace(entry + separator, "").replace(separator + entry, "")


def add_hooks(environ: MutableMapping[str, str]) -> None:
    remove_hooks(environ)
    for name, separator, entry in _ENTRIES:
        value = environ.get(name, os.defpath if name == "PATH" else "")
        environ[name] = entry + separator + value if value else entry
