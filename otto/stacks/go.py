"""Go modules."""

import shlex

from otto.stacks.folder import Folder
from otto.stacks.stack import Stack
from otto.stacks.workflows import CiJob, values_of


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if "go.mod" not in folder or not folder.matching(r".*_test\.go"):
        return []
    in_ci = [words for job in ci for words in job if words[:2] == ("go", "test")]
    # Tags that only some of CI's runs have are for a special kind of test.
    tags = {tuple(values_of(words, "-tags", "--tags")) for words in in_ci}
    always_used = tags.pop() if len(tags) == 1 else ()
    options = [f" -tags={shlex.quote(tag)}" for tag in always_used]
    # Each run starts from what setup left, so setup also compiles what can be reused.
    return [
        Stack(
            "go",
            f"go mod download && go test{option} -run=NONE ./...",
            {"test": f"go test{option} ./...", "vet": f"go vet{option} ./..."},
        )
        for option in [*options, ""]
    ]
