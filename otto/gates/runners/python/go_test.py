"""`go test`, which is run with -json."""

from __future__ import annotations

from typing import Iterable

from .commands import MAX_PATTERN, Option, ask, cut, follow, parse, show, values, words_without
from .go_events import GoEvents
from .report import ALTERED, NARROWED, Turn, forgive, from_root, wanted

MAX_RESTARTS = 20  # of one package, each after a test crashed it
_WITH_VALUE = """C p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile
    overlay pgo pkgdir tags toolexec exec o vet bench benchtime blockprofile blockprofilerate count
    covermode coverpkg coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile
    memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace"""
_SWITCHES = """a n x v c json race msan asan cover work buildvcs linkshared modcacherw trimpath
    benchmem failfast fullpath short artifacts"""


def run(command: list[str]) -> int | None:
    head, rest = cut(command, "test")
    if not rest or values(parse(head[1:], ["C"]), ""):
        return None
    own, for_binary = cut(rest[1:], "-args", "--args", "--")
    options, unknown = _known_options(own)
    if values(options + unknown, "c", "n", "list", "h", "help"):
        return None
    Turn.take("go")

    patterns = values(options, "")
    where = [word for each in options if each.name in ("C", "tags", "mod", "modfile") for word in each.words]
    listed = ask([*head, "list", *where, "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", *patterns])
    rows = [line.partition("\t") for line in listed.splitlines()]
    folders = {package: from_root(folder) for package, _, folder in rows if folder}

    flags = [*words_without(options, "", "json", "failfast", "skip"), "-json", "-failfast=false"]
    if not values(options, "count"):
        flags.append("-count=1")
    if ALTERED:
        flags.append("-vet=off")
    if NARROWED and folders:  # with no package at all, go is left to say what is wrong
        tests = [test for test in wanted("go") if test.path in folders.values()]
        if not tests:
            return 0
        names = _exactly(test.name for test in tests)
        if not values(options, "run") and len(names) < MAX_PATTERN:
            flags.append(f"-run={names}")
        paths = {test.path for test in tests}
        patterns = _arguments([package for package in folders if folders[package] in paths], patterns)

    def go_test(packages: list[str], skipped: list[str]) -> int:
        skip = "|".join([*values(options, "skip")[-1:], *skipped])
        skipping = [f"-skip={skip}"] if skip else []
        return follow(
            [*head, "test", *flags, *skipping, *packages, *words_without(unknown), *for_binary], events.read
        )

    events = GoEvents(folders, _style(options))
    code = go_test(patterns, [])
    # A panic ends the whole package, and would hide the tests that come after.
    for package in list(events.crashed):
        for _ in range(MAX_RESTARTS):
            if package in events.crashed:
                events.crashed.remove(package)
                go_test(_arguments([package], patterns), [_exactly(events.tried[package])])
    if code and patterns and _style(options) != "json":
        show("FAIL\n")  # go leaves this last line out of its JSON
    return forgive(code) if code == 1 and not events.misused else code


def _known_options(words: list[str]) -> tuple[list[Option], list[Option]]:
    """From an option that go does not know, the words are for the tests, and none is a package."""
    options = parse(words, _WITH_VALUE.split())
    known = {"", *_WITH_VALUE.split(), *_SWITCHES.split()}
    at = next((index for index, option in enumerate(options) if option.name not in known), len(options))
    later = options[at:]
    return (
        options[:at] + [option for option in later if option.name and option.name in known],
        [option for option in later if not option.name or option.name not in known],
    )


def _style(options: list[Option]) -> str:
    if values(options, "json")[-1:] in ([""], ["true"]):
        return "json"
    if values(options, "v")[-1:] in ([""], ["true"]) or values(options, "bench", "fuzz"):
        return "verbose"
    return "ordinary"


def _arguments(packages: list[str], patterns: list[str]) -> list[str]:
    """Files that are named one by one make up a package with no name of its own."""
    return patterns if packages == ["command-line-arguments"] else packages


def _exactly(names: Iterable[str]) -> str:
    return f"^({'|'.join(sorted(set(names)))})$"
