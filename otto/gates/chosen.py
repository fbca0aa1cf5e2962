"""The stack that worked, remembered beside the base's results so that the next run starts with it."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from otto.model.record import Record
from otto.stacks.stack import Stack

MAX_AGE = 7 * 86400  # seconds after which what failed or was left out gets another try


class Choice(Record):
    version: Literal[1] = 1
    key: str  # a digest of the candidates
    time: float
    stack: Stack
    worked: bool = True
    lacking: int = 0  # see Trial
    left_out: tuple[str, ...] = ()  # projects and test commands, a sentence for each
    only_for: str = ""  # a tree, if a whole project was left out: the next base may have mended it
    tree: str = ""  # of the base on which the other gates were tried
    failing_gates: dict[str, str] = {}  # by name, a sentence for each


class StoredChoice:
    """The file may vanish or be damaged at any time. That costs the trials once more."""

    def __init__(self, cache: Path) -> None:
        self._file = cache / "stack.json"

    def recall(self, key: str, tree: str, now: float) -> Choice | None:
        try:
            choice = Choice.model_validate_json(self._file.read_bytes())
        except (OSError, ValueError):
            return None
        is_stale = (choice.left_out or not choice.worked) and now - choice.time > MAX_AGE
        return choice if choice.key == key and choice.only_for in ("", tree) and not is_stale else None

    def keep(self, choice: Choice) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(choice.model_dump_json(), encoding="utf-8")
