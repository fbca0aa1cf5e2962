"""Takes a change's behaviour out of its code: all at once, or one block at a time.

`old` and `new` hold the change's code files before and after. A path is missing where there is no such file.
`tested` are the words of its tests.
"""

from otto.syntax.code.behaviour import without_behaviour
from otto.syntax.code.blocks import changed_blocks
from otto.syntax.code.examples import documented_examples, with_examples
from otto.syntax.code.inline_tests import split_inline_tests, with_inline_tests
from otto.syntax.code.names import changed_words, left_in, new_names
from otto.syntax.code.outline import Source
from otto.syntax.parse import language_of

__all__ = [
    "changed_blocks",
    "changed_words",
    "documented_examples",
    "imports_file",
    "left_in",
    "new_names",
    "split_inline_tests",
    "with_examples",
    "with_inline_tests",
    "without_behaviour",
]


def imports_file(importer: str, content: bytes, path: str) -> bool:
    """Whether this code file imports that file, other than for its inline tests."""
    if language_of(importer) is None:
        return False
    source = Source(importer, split_inline_tests(importer, content)[0])
    return source.dialect.imports_file(importer, source.root, path)
