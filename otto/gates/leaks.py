"""Searches all that a push would carry for secrets (promise 8)."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from otto.files.archives import Closed, Unpacker
from otto.model.observations import FileEdit
from otto.ports import Workspace
from otto.rules.gates.files import Leak
from otto.rules.secrets import Secrets


class LeakSearch:
    """One change. A secret that the base has already, in any file, is not the change's doing."""

    def __init__(
        self, workspace: Workspace, secrets: Secrets, edits: Sequence[FileEdit], read_base: Callable[[], str]
    ) -> None:
        """`read_base` gives the text of all the base's files. It is called only once a secret is found."""
        self._workspace, self._secrets, self._edits, self._read_base = workspace, secrets, edits, read_base
        self._unpacker = Unpacker()

    def in_files(self, edits: Sequence[FileEdit], commit: str = "") -> Iterator[Leak]:
        """`commit` names an earlier commit, if the files are its own."""
        for edit in edits:
            if edit.change.status == "added" and (kind := self._new_secret(_encode(edit.path))):
                yield Leak(edit.path, commit, kind=kind)
            elif leak := self._in_content(edit, commit):
                yield leak

    def _in_content(self, edit: FileEdit, commit: str) -> Leak | None:
        closed = None
        for layer in self._layers(edit.new, self._unpacker):
            if not isinstance(layer, Closed):
                if kind := self._new_secret(layer):
                    return Leak(edit.path, commit, kind=kind)
            elif self._secrets.any_passed and edit.new not in self._old_contents:
                closed = closed or Leak(edit.path, commit, closed=layer.reason)
        return closed

    def _layers(self, content: bytes | None, unpacker: Unpacker) -> Iterator[bytes | Closed]:
        if content:
            yield from unpacker.layers(content)
            if large_file := self._workspace.large_file(content):
                yield from unpacker.layers(large_file)

    def _new_secret(self, data: bytes) -> str | None:
        """The kind of the first one."""
        seen = set()
        for kind, value in self._secrets.found_in(data):
            if value not in seen and value not in self._old_secrets and value not in self._text_of_base:
                return kind
            seen.add(value)
        return None

    @cached_property
    def _old_contents(self) -> set[bytes]:
        return {edit.old for edit in self._edits if edit.old}

    @cached_property
    def _old_secrets(self) -> set[bytes]:
        """In the files that the change edits, moves or deletes, which may be archives."""
        unpacker = Unpacker()
        layers = (layer for edit in self._edits for layer in self._layers(edit.old, unpacker))
        readable = (layer for layer in layers if not isinstance(layer, Closed))
        return {value for layer in readable for _, value in self._secrets.found_in(layer)}

    @cached_property
    def _text_of_base(self) -> bytes:
        return _encode(self._read_base())


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
