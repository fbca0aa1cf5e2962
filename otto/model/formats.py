"""The ledger and stored work as JSON. Every version that was ever released opens here."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

from otto.model import ledger, version1, work
from otto.model.ledger import Ledger
from otto.model.work import Work

T = TypeVar("T")
# A dataclass takes no configuration of its own, but gets that of a type around it.
_CHECKS = ConfigDict(defer_build=True, allow_inf_nan=False)
_LEDGER: TypeAdapter[Ledger | None] = TypeAdapter(Ledger | None, config=_CHECKS)
_WORK: TypeAdapter[Work | None] = TypeAdapter(Work | None, config=_CHECKS)


def dump_ledger(value: Ledger) -> str:
    return _compact({"v": value.v} | _LEDGER.dump_python(value, mode="json", exclude_defaults=True))


def dump_work(value: Work) -> str:
    return _compact(_WORK.dump_python(value, mode="json"))


def load_ledger(text: str) -> Ledger:
    """A damaged ledger is started anew. Of a newer one, only the version is read."""
    fields = _fields(text)
    version = fields.get("v")
    if isinstance(version, int) and version > ledger.VERSION:
        return Ledger(v=version)
    return _checked(fields, _LEDGER, version1.upgrade_ledger) or Ledger()


def load_work(text: str) -> Work | None:
    """None if it is damaged, or a newer Otto's."""
    fields = _fields(text)
    if fields.get("v") not in range(1, work.VERSION + 1):
        return None
    return _checked(fields, _WORK, version1.upgrade_work)


def _compact(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _checked(
    fields: dict[str, Any], shape: TypeAdapter[T | None], upgrade: Callable[[dict[str, Any]], dict[str, Any]]
) -> T | None:
    try:
        if fields.get("v") == 1:
            fields = upgrade(fields)
        # Version 3 only added fields to version 2, so without the old number this is the newest.
        return shape.validate_python({name: value for name, value in fields.items() if name != "v"})
    except (ValueError, TypeError, KeyError, AttributeError):  # people can edit it into anything
        return None
