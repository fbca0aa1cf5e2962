"""Each changed block of code, and the file with that block alone taken out."""

from collections import Counter
from collections.abc import Mapping, Set

from otto.model.source import Block
from otto.syntax.code import plain
from otto.syntax.code.candidates import Candidate, Rank
from otto.syntax.code.change import changed_sources, other_programs
from otto.syntax.code.components import Component, is_component
from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.finder import Finder
from otto.syntax.code.inline_tests import with_inline_tests
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.renames import with_new_names
from otto.syntax.code.restore import Restorer
from otto.syntax.parse import language_of

MOST_BLOCKS = 60  # past that, the rest of each file is one block
MOST_BYTES = 6_000_000  # the same, once the blocks' files are that large together


def changed_blocks(
    old: Mapping[str, bytes], new: Mapping[str, bytes], tested: Set[bytes] = frozenset()
) -> list[Block]:
    """The most telling first. An empty list means that the change alters no behaviour."""
    before, after, others = changed_sources(old, new)
    for path, source in list(after.items()):
        # An error that was there before is likelier the grammar's than the file's.
        if source.is_broken and not (path in before and before[path].is_broken):
            others.append(path)
            del after[path]
            before.pop(path, None)
    finder = Finder(with_new_names(Pairing(before, after)), old)
    found = finder.candidates()
    gone = {old[path] for path in others if path not in new}
    moved = gone & {new[path] for path in others if path not in old}
    programs = other_programs(old, new, tested)
    for path in others:
        if old.get(path, new.get(path)) in moved:
            continue
        if path in programs.paths:
            found += programs.candidates(path)
        elif is_component(path) and path in new:
            found += _in_component(path, Component(path, old.get(path), new[path]))
        else:
            found += _in_plain_file(path, old.get(path), new.get(path))
    telling = [each for each in found if each.rank != Rank.SUPPORT]
    chosen = _bounded(_in_order(telling or found), new)
    blocks = [_built(each, new.get(each.path, b""), finder.restorers.get(each.path)) for each in chosen]
    return list(dict.fromkeys(blocks))


def _built(candidate: Candidate, content: bytes, restorer: Restorer | None) -> Block:
    if restorer:
        without = restorer.finished(candidate.edits, candidate.restored)
    else:
        without = apply(content, candidate.edits)
    line = content.count(b"\n", 0, min(candidate.offset, max(len(content) - 1, 0))) + 1
    return Block(candidate.path, line, without)


def _in_order(found: list[Candidate]) -> list[Candidate]:
    """Within a rank the files take turns, so that a bound on the runs leaves no file untried."""
    turns: Counter[tuple[Rank, str]] = Counter()
    keyed = []
    for each in sorted(found, key=lambda each: (each.path, each.offset)):
        turns[each.rank, each.path] += 1
        keyed.append(((each.rank, turns[each.rank, each.path]), each))
    return [each for _, each in sorted(keyed, key=lambda pair: pair[0])]


def _bounded(found: list[Candidate], new: Mapping[str, bytes]) -> list[Candidate]:
    single: list[Candidate] = []
    rest: dict[str, Candidate] = {}
    size = 0
    for each in found:
        if len(single) < MOST_BLOCKS and size < MOST_BYTES:
            single.append(each)
            size += len(new.get(each.path, b""))
        else:
            merged = rest.setdefault(each.path, Candidate(each.rank, each.path, each.offset, []))
            merged.edits += each.edits
            merged.restored += each.restored
    return [*single, *rest.values()]


def _in_component(path: str, component: Component) -> list[Candidate]:
    found = [Candidate(Rank.LOGIC, path, edit.start, [edit]) for edit in component.markup_hunks()]
    start, end = component.script_span
    lines = component.new_script[component.script_path].splitlines(keepends=True)
    for block in changed_blocks(component.old_script, component.new_script):
        offset = start + sum(map(len, lines[: block.line - 1]))
        found.append(Candidate(Rank.LOGIC, path, offset, [Edit(start, end, block.without or b"")]))
    return found


def _in_plain_file(path: str, old: bytes | None, new: bytes | None) -> list[Candidate]:
    """For data, and for a program that is deleted or does not parse."""
    rank = Rank.BROKEN_FILE if language_of(path) else Rank.VALUE
    if path.endswith(".pyi"):  # only types
        rank = Rank.SUPPORT
    hunks = plain.line_hunks(path, old or b"", new or b"")
    if not hunks:
        return []
    if new is None:
        return [Candidate(Rank.DELETION, path, 0, [insertion(0, old or b"")])]
    if old is None:
        return [Candidate(rank, path, 0, [Edit(0, len(new), plain.emptied(path, new))])]
    if language_of(path):
        return [Candidate(rank, path, hunks[0][0], [Edit(0, len(new), with_inline_tests(path, old, new))])]
    return [Candidate(rank, path, offset, [edit]) for offset, edit in hunks]
