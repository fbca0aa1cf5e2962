"""How each language writes its tests."""

from functools import lru_cache

from otto.syntax.dialects import go, java, javascript, python, rust
from otto.syntax.dialects.dialect import Dialect
from otto.syntax.parse import Language, language_of

_DIALECTS: dict[Language | None, Dialect] = {
    "python": python.DIALECT,
    "javascript": javascript.DIALECT,
    "go": go.DIALECT,
    "rust": rust.DIALECT,
    "java": java.DIALECT,
}


@lru_cache(maxsize=64)
def dialect_of(path: str) -> Dialect:
    """For a file that has a language."""
    return _DIALECTS[language_of(path)]
