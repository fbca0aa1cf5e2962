"""What was written in a working copy, and yet is in no commit."""

from collections.abc import Collection, Container, Iterable

from otto.files.paths import folders_of

MOST_BY_NAME = 3  # of the files in one new folder


def explained(
    paths: Iterable[str],
    *,
    tracked: Collection[str],
    modules: Collection[str],
    saved: Container[str],
    not_ignored: Container[str],
) -> dict[str, str]:
    """Why each is left out. Many files in a folder that git does not know go by the folder's name."""
    known, groups = folders_of(tracked), dict[tuple[str, str], list[str]]()
    for path in sorted(paths):
        above = folders_of([path])
        if not above.isdisjoint(modules):
            why = "in a submodule"
        elif path in saved:
            why = "made by setup"
        elif path.endswith("/.git"):
            why = "a nested repository"
        else:
            why = "unreadable" if path in not_ignored or path in tracked else "ignored by git"
        groups.setdefault((min(above - known, default=path), why), []).append(path)
    return {
        name: why
        for (folder, why), files in groups.items()
        for name in (files if len(files) <= MOST_BY_NAME else [f"{folder}/"])
    }
