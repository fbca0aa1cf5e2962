"""What a run writes down about its working copy, so that the next run can go on with the same files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from otto.files.inventory import Inventory
from otto.files.stamps import stamp
from otto.workspace.restorable import RestorableFolder

VERSION = 1
FILE = "left.json"


@dataclass(frozen=True)
class LeftCopy:
    commit: str
    submodules: dict[str, str]
    work: RestorableFolder
    home: RestorableFolder

    @classmethod
    def take(cls, folder: Path) -> Self | None:
        """The record goes as it is read. So a killed run leaves none, and its files are not trusted."""
        try:
            text = (folder / FILE).read_bytes()
            (folder / FILE).unlink()
            record = json.loads(text)
            if record["version"] != VERSION or tuple(record["index"]) != stamp(folder / "index"):
                return None
            work, home = (_load(folder / name, record[name]) for name in ("work", "home"))
            return cls(record["commit"], record["submodules"], work, home)
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def put(self, folder: Path) -> None:
        record = {"version": VERSION, "commit": self.commit, "submodules": self.submodules}
        files = {"index": stamp(folder / "index"), "work": _dump(self.work), "home": _dump(self.home)}
        (folder / FILE).write_text(json.dumps(record | files))


def _dump(folder: RestorableFolder) -> dict[str, Any]:
    snapshot = str(folder.snapshot) if folder.snapshot else None
    return {"snapshot": snapshot, "files": folder.inventory.files, "folders": folder.inventory.folders}


def _load(root: Path, record: dict[str, Any]) -> RestorableFolder:
    snapshot = Path(record["snapshot"]) if record["snapshot"] else None
    return RestorableFolder(Inventory(root, record["files"], record["folders"]), snapshot)
