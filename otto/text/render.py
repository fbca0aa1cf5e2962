"""Otto's own texts come from templates. Whatever is foreign passes through one of these filters."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from otto.text import clean
from otto.text.excerpt import excerpt, without_passed_tests

if TYPE_CHECKING:
    from jinja2 import Environment


def _fence(text: str, language: str = "") -> str:
    """For prompts: unlike `clean.block` it leaves the text as it is, since the agent may have to copy it."""
    text = re.sub("`{100,}", "`" * 99, text)  # or the fence would be twice as long as the text
    ticks = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{ticks}{language}\n{text.strip(chr(10))}\n{ticks}"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from otto.text.hidden import visible

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "prose": clean.prose,
        "line": clean.line,
        "code": clean.code,
        "block": clean.block,
        "fence": _fence,
        "visible": visible,
        "cut": clean.cut,
        "excerpt": excerpt,
        "without_passed_tests": without_passed_tests,
        "quote": lambda text: "\n".join(f"> {line}".rstrip() for line in text.split("\n")),
    }
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.md").render(values).strip()
