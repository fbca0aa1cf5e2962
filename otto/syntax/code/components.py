"""Vue and Svelte files: markup around a script, which is read as TypeScript."""

import re

from otto.syntax.code import plain

_SCRIPT = re.compile(rb"(?<=<script)(?:\s(?:[^>\"]|\"[^\"]*\")*)?>(.*?)</script>", re.DOTALL)


def is_component(path: str) -> bool:
    return path.endswith((".vue", ".svelte"))


def script_of(content: bytes) -> bytes:
    """The last one, since a first of two runs only once for the module."""
    scripts = _SCRIPT.findall(content)
    return scripts[-1] if scripts else b""


def with_old_markup(path: str, old: bytes | None, new: bytes, script: bytes) -> bytes:
    """The new file's scripts, with this in the place of the last, and the old file's markup."""
    elements = []
    matches = list(_SCRIPT.finditer(new))
    for match in matches:
        text = script if match is matches[-1] else match[1]
        elements.append(b"<script%s%s</script>\n" % (new[match.start() : match.start(1)], text))
    if old is None:
        return b"".join(elements) + plain.emptied(path, new)
    return b"".join(elements) + _SCRIPT.sub(b"\0", old).replace(b"<script\0", b"")
