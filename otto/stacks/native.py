"""CMake and make, for a folder that no language's own tool claims."""

import re

from otto.stacks.folder import Folder
from otto.stacks.recipes import make_targets, reached_from
from otto.stacks.stack import REPORT, Stack, steps
from otto.stacks.workflows import CiJob

_BUILD = ".cmake-build"
_SWITCHES_TESTS_ON = r"(?i)\boption\s*\(\s*((?:\w+_)?(?:unit_?)?test(?:s|ing)?)\s"
_OTHER_SWITCHES = r"(?i)disable|skip|(^|_)no_|cuda|fuzz|valgrind|perf|bench|install|online|network"
_NEEDS_AN_ENGINE = r"\b(docker|podman|docker-compose|kubectl|vagrant)\b"


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    found = _cmake(folder)
    if test := make_test(folder):
        lint = {"lint": "make lint"} if "lint" in make_targets(folder) else {}
        found.append(Stack("make", None, {"test": test} | lint, reports_tests=False))
    return found


def make_test(folder: Folder) -> str | None:
    """The Makefile's target for tests, unless it starts containers, which no sandbox can."""
    targets = make_targets(folder)
    for name in ("test", "tests", "check"):
        if name in targets and not re.search(_NEEDS_AN_ENGINE, reached_from(name, targets), re.IGNORECASE):
            return f"make {name}"
    return None


def _cmake(folder: Folder) -> list[Stack]:
    text = folder.text("CMakeLists.txt")
    if not re.search(r"(?i)enable_testing|include\s*\(\s*CTest|add_subdirectory\s*\(\s*\S*test", text):
        return []
    switches = [name for name in re.findall(_SWITCHES_TESTS_ON, text) if not re.search(_OTHER_SWITCHES, name)]
    options = "".join(f" -D{name}=ON" for name in dict.fromkeys(switches))
    setup = steps(f"cmake -S . -B {_BUILD}{options}", f"echo '*' > {_BUILD}/.gitignore")
    test = steps(
        f"cmake --build {_BUILD} --parallel 2",
        f"ctest --test-dir {_BUILD} --output-on-failure --output-junit {REPORT}",
    )
    return [Stack("cmake", setup, {"test": test}, test_report=f"**/{REPORT}")]
