"""Reading the operator's keys, folders and endpoints from the environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from otto.agents.gateway.service import Key
from otto.model.errors import UsageError


def given(environ: Mapping[str, str], *names: str) -> dict[str, str]:
    """Those of the variables that have a value, in the order asked for."""
    return {name: value for name in names if (value := environ.get(name, "").strip())}


def first(environ: Mapping[str, str], *names: str) -> str:
    """The value of the first of the variables that has one."""
    return next(iter(given(environ, *names).values()), "")


def folder(environ: Mapping[str, str], variable: str, usual: str) -> Path:
    """One of the operator's folders: where `variable` says, else at its usual place in their home."""
    if named := first(environ, variable):
        return Path(named)
    return Path(first(environ, "HOME") or os.devnull, usual)


def base_url(environ: Mapping[str, str], variable: str, usual: str) -> str:
    url = first(environ, variable) or usual
    try:
        parts = urlsplit(url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url or not url.isprintable():
        raise UsageError(f"{variable} is not a URL. Write it as https://host/path, or unset it.")
    return url.rstrip("/")


def key(value: str) -> Key:
    if not (value.isascii() and value.isprintable()):
        raise UsageError("The model's key holds a character that no key has. Copy it again.")
    return Key(value)
