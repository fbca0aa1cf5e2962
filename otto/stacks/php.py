"""Composer."""

from otto.stacks.folder import Folder, table
from otto.stacks.stack import REPORT, Stack
from otto.stacks.workflows import CiJob

_INSTALL = "composer install --no-interaction"
_RUNNERS = {"pestphp/pest": "vendor/bin/pest", "phpunit/phpunit": "vendor/bin/phpunit"}


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    manifest = folder.json("composer.json")
    installed = [runner for package, runner in _RUNNERS.items() if package in table(manifest, "require-dev")]
    found = [_reporting(_INSTALL, runner) for runner in installed[:1]]
    if "test" in table(manifest, "scripts"):
        found.append(Stack("php", _INSTALL, {"test": "composer test"}, reports_tests=False))
    if manifest and folder.matching(r"phpunit(\.dist)?\.xml(\.dist)?"):  # with the machine's own PHPUnit
        found += [_reporting(setup, "phpunit") for setup in (_INSTALL, "composer dump-autoload --dev")]
    return found


def _reporting(setup: str, runner: str) -> Stack:
    return Stack("php", setup, {"test": f"{runner} --log-junit vendor/{REPORT}"}, f"**/{REPORT}")
