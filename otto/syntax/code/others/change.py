"""A change to such programs: what can be taken out of it so that all its names stay."""

import re
from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from otto.syntax.code import plain
from otto.syntax.code.candidates import Candidate, Rank
from otto.syntax.code.edits import Edit, after_bom, apply, insertion
from otto.syntax.code.nodes import raw
from otto.syntax.code.others.functions import MARK, Function, Program, words
from otto.syntax.code.others.languages import other_language

# The language itself calls these, so a test uses them without naming them.
_CALLED_UNNAMED = re.compile(rb"__|to_|operator|initialize$|each$|call$|\W")

_PARAMETERS = re.compile(rb"(?<=\w)\([^'\":].*")  # unlike a string or a symbol, which may be the name
_KEYWORDS = words(
    b"char class const def do end fn func function if int local private protected public static sub void "
    b"and else false for in let my nil not null or return self then true var while"
)


class _Outside(NamedTuple):
    """What changed between the functions of a file."""

    undoable: list[list[Edit]]  # for each run of lines that brings no name, what puts it back
    declared: set[bytes]  # what the other runs declare


class OtherPrograms:
    def __init__(
        self, old: Mapping[str, bytes], new: Mapping[str, bytes], paths: list[str], tested: Set[bytes]
    ) -> None:
        """`tested` are the words of the change's tests."""
        self._tested = tested
        self._old: dict[str, Program] = {}
        self._new: dict[str, Program] = {}
        for path in paths:
            if language := other_language(path, new.get(path) or old.get(path, b"")):
                self._old[path] = Program(path, old.get(path, b""), language)
                if path in new:
                    self._new[path] = Program(path, new[path], language)
        self._has_other_files = any((path in old) != (path in new) for path in self._old)
        self._was = _paired(_functions(self._old), _functions(self._new))

    @property
    def paths(self) -> Set[str]:
        """Those that the new code has."""
        return self._new.keys()

    def without_behaviour(self) -> dict[str, bytes | None]:
        """Nothing if the old files will do as they are."""
        if self._old_files_will_do:
            return {}
        files: dict[str, bytes | None] = {path: self._hollowed(new) for path, new in self._new.items()}
        # A deleted file cannot come back beside the functions that moved out of it.
        return {old.program.path: None for old in self._was.values()} | files

    def candidates(self, path: str) -> list[Candidate]:
        program = self._new[path]
        found = [each for function in program.functions for each in self._in_function(function)]
        found += [
            Candidate(Rank.VALUE, path, edits[0].start, edits) for edits in self._outside[path].undoable
        ]
        if not found and (hunks := plain.line_hunks(path, self._old[path].content, program.content)):
            return [Candidate(Rank.SUPPORT, path, hunks[0][0], [edit for _, edit in hunks])]
        if len(found) == len(self._old) == 1 and self._old_files_will_do:
            # Without its only block it is the old code, whose run need not be made again.
            return [replace(found[0], edits=[Edit(0, len(program.content), self._old[path].content)])]
        for candidate in found:
            candidate.edits += _preamble(program)
        return found

    def new_names(self) -> set[bytes]:
        return {word for new in _functions(self._new) if new not in self._was for word in words(new.name)}

    def left_in(self) -> list[str]:
        """The files with new code that cannot be told from its names."""
        in_doubt = [path for path, new in self._new.items() if new.may_hide_names]
        return [path for path in in_doubt if self._outside[path].declared]

    @cached_property
    def _old_files_will_do(self) -> bool:
        return not self._has_other_files and not self._tests_need_new_names()

    def _tests_need_new_names(self) -> bool:
        lines = [line for each in self._outside.values() for line in each.declared]
        declared = words(_PARAMETERS.sub(b"", b"\n".join(lines))) - _KEYWORDS
        for new in _functions(self._new):
            if new not in self._was or self._was[new].header != new.header:
                if _CALLED_UNNAMED.match(new.name):
                    return True
                declared |= words(new.name) | {new.name}
        return not declared.isdisjoint(self._tested)

    def _hollowed(self, program: Program) -> bytes:
        edits = []
        back: list[Function] = []
        for function in program.functions:
            if function in self._reverted:
                edits += self._reverting(function, back)
            elif function not in self._was and function not in self._still_needed:
                edits += function.emptying()
        outside = [edit for each in self._outside[program.path].undoable for edit in each]
        if program.still_parses(outside):
            edits += outside
        return apply(program.content, [*_preamble(program), *edits]) if edits else program.content

    def _in_function(self, new: Function) -> list[Candidate]:
        path, old = new.program.path, self._was.get(new)
        if old is None:
            emptying = new.emptying()
            return [Candidate(Rank.NEW_FUNCTION, path, new.node.start_byte, emptying)] if emptying else []
        start = (new.body or new.node).start_byte
        hunks = plain.line_hunks(path, raw(old.body), raw(new.body))
        edits = [Edit(start + edit.start, start + edit.end, edit.text) for _, edit in hunks]
        if edits and new in self._reverted and self._stand_alone(edits, old, new):
            return [Candidate(Rank.LOGIC, path, edit.start, [edit]) for edit in edits]
        if not edits and old.header == new.header:
            return []
        if not edits and len(old.parameters) != len(new.parameters):
            return []  # It only takes more or fewer arguments.
        whole = self._reverting(new, [], whole=not edits) if new in self._reverted else new.emptying()
        rank = Rank.LOGIC if edits else Rank.SUPPORT
        return [Candidate(rank, path, edits[0].start if edits else start, whole)] if whole else []

    def _stand_alone(self, edits: list[Edit], old: Function, new: Function) -> bool:
        """Whether each can be made without the others: no bracket and no variable ties it to one."""
        if len(edits) == 1 or not new.body or self._deleted_for(old, []):
            return False
        content = new.program.content
        in_one_version = (old.mentions ^ new.mentions) - words(old.header)
        shared = [word for each in edits for word in words(each.text + b" " + content[each.start : each.end])]
        is_tied = any(shared.count(word) > 1 for word in in_one_version)
        return not is_tied and all(new.program.still_parses([edit]) for edit in edits)

    def _reverting(self, new: Function, back: list[Function], *, whole: bool = False) -> list[Edit]:
        """Also brings back the deleted functions that the old body calls, unless they are `back` already."""
        old = self._was[new]
        edits = [
            insertion(new.node.start_byte, raw(each.node) + b"\n") for each in self._deleted_for(old, back)
        ]
        if new.body and old.body and _suits_header(old, new) and not whole:
            return [*edits, Edit(*new.body.byte_range, raw(old.body))]
        return [*edits, Edit(*new.node.byte_range, raw(old.node))]

    def _deleted_for(self, old: Function, back: list[Function]) -> list[Function]:
        found, pending = [], [old]
        while pending:
            caller = pending.pop()
            for each in self._deleted:
                is_beside_it = each.program is old.program and each.scope == old.scope
                if is_beside_it and words(each.name) & caller.mentions and each not in back:
                    back.append(each)
                    found.append(each)
                    pending.append(each)
        return sorted(found, key=lambda each: each.node.start_byte)

    @cached_property
    def _deleted(self) -> set[Function]:
        return set(_functions(self._old)) - set(self._was.values())

    @cached_property
    def _changed(self) -> list[Function]:
        return [new for new, old in self._was.items() if raw(old.node) != raw(new.node)]

    @cached_property
    def _reverted(self) -> set[Function]:
        """The changed functions whose old code can still run."""
        refusing = {new.name for new in self._changed if _refuses_old_calls(self._was[new], new)}
        return {
            new
            for new in self._changed
            if self._was[new].mentions.isdisjoint(refusing)
            and (_suits_header(self._was[new], new) or len(self._was[new].parameters) == len(new.parameters))
        }

    @cached_property
    def _still_needed(self) -> set[Function]:
        """The new functions that a function calls which had to stay new."""
        added = [each for each in _functions(self._new) if each not in self._was]
        needed: set[Function] = set()
        pending = [each for each in self._changed if each not in self._reverted]
        while pending:
            caller = pending.pop()
            called = [each for each in added if each not in needed and words(each.name) & caller.mentions]
            needed.update(called)
            pending += called
        return needed

    @cached_property
    def _outside(self) -> dict[str, _Outside]:
        return {path: self._outside_of(self._old[path], new) for path, new in self._new.items()}

    def _outside_of(self, old: Program, new: Program) -> _Outside:
        declared_before, words_before = old.declarations(old.outside), words(old.content) | _KEYWORDS
        undoable, declared = [], set()
        for _, edit in plain.line_hunks(new.path, old.outside, new.outside):
            come = new.outside[edit.start : edit.end]
            names = new.declarations(come) - declared_before
            if new.may_hide_names:  # then any new word that the tests use too may be one
                names |= (words(_without_strings(come)) - words_before) & self._tested
            declared |= names
            if not names and (edits := _around_functions(edit, new)):
                undoable.append(edits)
        return _Outside(undoable, declared)


def _functions(programs: Mapping[str, Program]) -> list[Function]:
    return [function for program in programs.values() for function in program.functions]


def _paired(old: list[Function], new: list[Function]) -> dict[Function, Function]:
    """What each new function was: in its own file before any other, and of overloads the closest."""
    keys: tuple[Callable[[Function], Hashable], ...] = (
        lambda each: (each.program.path, each.scope, raw(each.node)),
        lambda each: (each.program.path, each.scope, each.header),
        lambda each: (each.program.path, each.node.type, each.scope, each.name),
        lambda each: (each.program.language.declares, each.node.type, each.scope, each.name),
    )
    was: dict[Function, Function] = {}
    for key in keys:
        taken = set(was.values())
        waiting: dict[Hashable, list[Function]] = {}
        for function in old:
            if function not in taken:
                waiting.setdefault(key(function), []).append(function)
        for function in new:
            if function not in was and waiting.get(key(function)):
                was[function] = waiting[key(function)].pop(0)
    return was


def _suits_header(old: Function, new: Function) -> bool:
    """Whether the new function still has each parameter that the old body uses."""
    used = old.mentions & {word for each in old.parameters for word in words(raw(each).partition(b"=")[0])}
    return used <= words(new.header)


def _refuses_old_calls(old: Function, new: Function) -> bool:
    return new.required > old.required or len(new.parameters) < len(old.parameters)


def _around_functions(edit: Edit, program: Program) -> list[Edit]:
    """The same edit, less what it does to functions. Nothing if it does no more than that."""
    starts, ends = [edit.start], []
    for function in program.functions:
        if edit.start <= function.node.start_byte < edit.end:
            ends.append(function.node.start_byte)
            starts.append(function.end)
    gaps = list(zip(starts, [*ends, edit.end], strict=True))
    old_lines = re.sub(MARK + rb"\S*", b"", edit.text)
    new_lines = b"\n".join(program.content[start:end] for start, end in gaps)
    if not plain.line_hunks(program.path, old_lines, new_lines):
        return []
    return [
        *(Edit(start, end, b"\n") for start, end in gaps[:-1]),
        Edit(*gaps[-1], b"\n" + old_lines if ends else old_lines),
    ]


def _preamble(program: Program) -> list[Edit]:
    return [insertion(after_bom(program.content), program.language.preamble)]


def _without_strings(text: bytes) -> bytes:
    return re.sub(rb""""[^"\n]*"|'[^'\n]*'""", b"", text)
