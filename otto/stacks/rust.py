"""Cargo."""

from otto.stacks.folder import Folder
from otto.stacks.stack import Stack
from otto.stacks.workflows import CiJob


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if "Cargo.toml" not in folder or "[tool.maturin" in folder.text("pyproject.toml"):
        return []
    options = [" --workspace"]
    if any(words[0] == "cargo" and {"test", "--all-features"} <= {*words} for job in ci for words in job):
        options.insert(0, " --workspace --all-features")
    return [
        Stack("rust", f"cargo test{option} --no-run", {"test": f"cargo test{option}"}) for option in options
    ]
