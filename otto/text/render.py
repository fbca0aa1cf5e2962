"""Otto's own texts come from templates. Whatever is foreign passes through one of these filters."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from otto.text import clean
from otto.text.excerpt import excerpt

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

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
        "visible": clean.visible,
        "cut": clean.cut,
        "excerpt": excerpt,
        "quote": lambda text: "\n".join(f"> {line}".rstrip() for line in text.split("\n")),
    }
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.md").render(values).strip()
