""".NET solutions and test projects."""

import shlex

from otto.stacks.folder import Folder
from otto.stacks.stack import Stack
from otto.stacks.workflows import CiJob

_TEST_PROJECT = r"[^/]*[Tt]est[^/]*\.[cf]sproj"


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if not folder.matching(f"(.*/)?{_TEST_PROJECT}"):
        return []
    files = sorted(folder.matching(r"[^/]+\.slnx?"), key=len) or folder.matching(_TEST_PROJECT)
    return [
        Stack(
            ".net",
            f"dotnet restore {file}",
            {"test": f"dotnet test {file} --no-restore"},
            reports_tests=False,
        )
        for file in (shlex.quote(f"./{name}") for name in files[:2])
    ]
