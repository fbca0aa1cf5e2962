"""The commits that a push would carry."""

from otto.workspace.repository import RunRepository


def unpushed(repository: RunRepository, base: str, commit: str) -> dict[str, list[str]]:
    """The commits of base..commit that were made in this run, each with its parents."""
    listed = repository.git("rev-list", "--parents", commit, "--not", base, "--").decode()
    commits = {name: parents for name, *parents in map(str.split, listed.splitlines())}
    # The store holds all that was fetched, and nothing else.
    names = "".join(f"{name}\n" for name in commits).encode()
    answers = repository.git("cat-file", "--batch-check", cwd=repository.store.root, stdin=names).decode()
    return {
        name: commits[name] for name, kind, *_ in map(str.split, answers.splitlines()) if kind == "missing"
    }
