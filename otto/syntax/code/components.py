"""Vue and Svelte files: markup, which is all behaviour, around a script in JavaScript or TypeScript."""

import re

from otto.syntax.code import plain
from otto.syntax.code.edits import Edit

_SCRIPT = re.compile(rb"""(<script(?:\s(?:[^>"]|"[^"]*")*)?>)(.*?)</script>""", re.DOTALL)


def is_component(path: str) -> bool:
    return path.endswith((".vue", ".svelte"))


class Component:
    """Its old and its new version."""

    def __init__(self, path: str, old: bytes | None, new: bytes) -> None:
        self._path, self._old, self._new = path, old, new
        self._scripts = list(_SCRIPT.finditer(new))
        is_typed = any(re.search(rb"lang=.ts", each[1]) for each in self._scripts)
        self.script_path = f"{path}.ts" if is_typed else f"{path}.js"
        # Of two scripts the last counts, since the first runs only once for the module.
        self.script_span = self._scripts[-1].span(2) if self._scripts else (0, 0)
        old_scripts = _SCRIPT.findall(old or b"")
        self.old_script = {self.script_path: old_scripts[-1][1] if old_scripts else b""}
        self.new_script = {self.script_path: new[slice(*self.script_span)]}

    def with_old_markup(self, script: bytes) -> bytes:
        if self._old is not None and script == self.old_script[self.script_path]:
            return self._old
        first = [each[0] for each in self._scripts[:-1]]
        last = [each[1] + script + b"</script>" for each in self._scripts[-1:]]
        markup = plain.emptied(self._path, self._new) if self._old is None else _SCRIPT.sub(b"", self._old)
        return b"\n".join([*first, *last, markup])

    def markup_hunks(self) -> list[Edit]:
        """What puts back each run of changed lines, less those that reach across a script."""
        if self._old is None:
            return [Edit(0, len(self._new), self.with_old_markup(self.new_script[self.script_path]))]
        hunks = plain.line_hunks(self._path, _blanked(self._old), _blanked(self._new))
        start, end = self.script_span
        return [edit for _, edit in hunks if not edit.start < start <= end < edit.end]


def _blanked(content: bytes) -> bytes:
    return _SCRIPT.sub(lambda script: b" " * len(script[0]), content)
