"""Making a tree from another. No index is used, so the cost does not grow with the repository."""

from collections import defaultdict
from collections.abc import Mapping

from otto.files.paths import folders_of
from otto.workspace.objects import ABSENT, FOLDER, TreeEntry
from otto.workspace.repository import RunRepository


def amend(repository: RunRepository, tree: str, entries: Mapping[str, TreeEntry]) -> str:
    """`tree` with these files or folders put in, or taken out if ABSENT."""
    objects = repository.objects
    before = {folder: objects.find(tree, folder) for folder in {"", *folders_of(entries)}}
    listings = {folder: dict(objects.listing(entry)) for folder, entry in before.items()}

    def put(path: str, entry: TreeEntry) -> None:
        folder, _, name = path.rpartition("/")
        if entry == ABSENT:
            listings[folder].pop(name, None)
        else:
            listings[folder][name] = entry

    for path, entry in entries.items():
        put(path, entry)
    by_depth = defaultdict(list)
    for folder in listings.keys() - entries.keys() - {""}:
        by_depth[folder.count("/")].append(folder)
    # A folder names the ids of those inside it, so the deepest are written first.
    for _, folders in sorted(by_depth.items(), reverse=True):
        filled = [folder for folder in folders if listings[folder]]
        written = repository.write_trees([listings[folder] for folder in filled])
        for folder, id in zip(filled, written, strict=True):
            put(folder, TreeEntry(FOLDER, id))
        for folder in folders:
            if not listings[folder] and before[folder].mode == FOLDER:  # git keeps no empty folder
                put(folder, ABSENT)
    return repository.write_trees([listings[""]])[0]
