"""What Otto knows of each of these languages. To add one, add its grammar's package and a row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from tree_sitter import Node

from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import child, field, parts, raw


@dataclass(frozen=True)
class OtherLanguage:
    endings: str
    # Matches a line outside the functions that declares a name, up to where any value begins.
    declares: bytes
    grammar: tuple[str, str] | None = None  # its package, and that package's function for it
    functions: tuple[str, ...] = ()  # types of node
    # From a function, its text before its name, and its body: the edits that make it do nothing.
    emptied: Callable[[Node, bytes, Node], list[Edit]] = lambda *_: []
    preamble: bytes = b""  # keeps the compiler from refusing what is now unused


def _first(body: Node, statement: bytes) -> list[Edit]:
    """The old statements stay, in a block of their own since C89 wants declarations first."""
    return [insertion(body.start_byte, b"{ %s " % statement), insertion(body.end_byte, b" }")]


_C_SCALAR = re.compile(
    rb"(\*|\b(_?[Bb]ool|char|short|int|long|unsigned|float|double|s?size_t|u?int\w+_t|\w+_bool))[\s)]*$"
)
_CPP_EMPTY = re.compile(rb"\bstd::(string|string_view|vector|map|set|optional|\w+_ptr)\b[^&]*$")


def _emptied_c(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    if function.type == "preproc_function_def":
        return [Edit(*body.byte_range, b"0")]
    if not field(function, "type") or body.type != "compound_statement":
        return []  # A constructor that is cut short would leave the object's memory undefined.
    if re.search(rb"\bvoid[\s)]*$", before_name):
        return _first(body, b"if (1) return;")
    if _C_SCALAR.search(before_name):
        return _first(body, b"if (1) return 0;")
    return _first(body, b"if (1) return {};" if _CPP_EMPTY.search(before_name) else b"__builtin_trap();")


_PHP_RESULTS = {
    b"": b"",
    b"void": b"",
    b"int": b"0",
    b"float": b"0.0",
    b"string": b"''",
    b"bool": b"false",
    b"array": b"[]",
    b"iterable": b"[]",
}


def _emptied_php(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    result = raw(field(function, "return_type")).lower()
    if result in _PHP_RESULTS:
        return _first(body, b"return %s;" % _PHP_RESULTS[result])
    if re.search(rb"^\?|\b(null|mixed)\b", result):
        return _first(body, b"return null;")
    if result in (b"self", b"static") and not child(function, "static_modifier"):
        return _first(body, b"return $this;")
    return _first(body, b"throw new \\Error('not implemented');")


def _emptied_ruby(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    if body.type != "body_statement":  # def answer = 42
        return [Edit(*body.byte_range, b"nil")]
    return [insertion(body.start_byte, b"return if true; ")]


def _emptied_c_sharp(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    result = field(function, "returns") or field(function, "type")
    panic = b'throw new System.Exception("not implemented")'
    does_not_return = result is None or raw(result) == b"void"
    has_default = result is not None and result.type in ("predefined_type", "nullable_type")
    if body.type != "block":  # => 42
        value = b"_ = 0" if does_not_return else b"default" if has_default else panic
        return [Edit(*body.byte_range, b"=> " + value)]
    if re.search(rb"\bout\s", raw(field(function, "parameters"))) or not (does_not_return or has_default):
        return _first(body, panic + b";")
    return _first(body, b"return;" if does_not_return else b"return default;")


_KOTLIN_RESULTS = {
    b"": b"",
    b"Unit": b"",
    b"Int": b"0",
    b"Long": b"0",
    b"Boolean": b"false",
    b"String": b'""',
}


def _emptied_kotlin(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    if not child(body, "block"):  # = 42, of a type that must still be inferred
        return [insertion(body.start_byte + 1, b" if (true) TODO() else")]
    last = parts(function)[-2]
    result = raw(last) if last.type.endswith("_type") else b""
    value = b"null" if result.endswith(b"?") else _KOTLIN_RESULTS.get(result)
    return [
        insertion(
            body.start_byte + 1, b" if (true) %s;" % (b"TODO()" if value is None else b"return " + value)
        )
    ]


def _emptied_shell(function: Node, before_name: bytes, body: Node) -> list[Edit]:
    return [Edit(*body.byte_range, b"{ :; }")]


# Any line but a row of a table or the continuation of a value, up to what it assigns or returns.
_C_LIKE = rb"""#\s*define\s+\w+|(?![-{}"'\d|&+?(])(?:(?!\breturn\b)[^=])+"""
_C_FUNCTIONS = ("function_definition", "preproc_function_def")
_GCC_QUIET = b"".join(
    b'#pragma GCC diagnostic ignored "-Wunused-%s"\n' % what
    for what in (b"function", b"variable", b"parameter", b"macros", b"value")
)
_LANGUAGES = (
    OtherLanguage(".c", _C_LIKE, ("tree_sitter_c", "language"), _C_FUNCTIONS, _emptied_c, _GCC_QUIET),
    OtherLanguage(
        ".h .cc .cpp .cxx .hh .hpp .hxx .ipp .inl",
        _C_LIKE,
        ("tree_sitter_cpp", "language"),
        _C_FUNCTIONS,
        _emptied_c,
        _GCC_QUIET,
    ),
    OtherLanguage(
        ".php",
        rb"(<\?php|(abstract|final|readonly|class|interface|trait|enum|namespace|use|const|case|var|static"
        rb"|public|protected|private|require|require_once|include|include_once)\b)[^=]*|define\([^,]*",
        ("tree_sitter_php", "language_php"),
        ("function_definition", "method_declaration"),
        _emptied_php,
    ),
    OtherLanguage(
        ".rb .rake",
        # Rails and its like make methods from a symbol, as in `scope :recent`.
        rb"(class|module|alias|require|require_relative|include|extend|prepend|public|module_function)\b.*"
        rb"|.*(Struct\.new|Data\.define).*|(:\w+,? *)+$"
        rb"|[A-Z][\w:]*\s*(?==)|(?!validate|before|after|around)\w+[ (]+:\w.*",
        ("tree_sitter_ruby", "language"),
        ("method", "singleton_method"),
        _emptied_ruby,
    ),
    OtherLanguage(
        ".cs",
        _C_LIKE,
        ("tree_sitter_c_sharp", "language"),
        ("method_declaration", "constructor_declaration"),
        _emptied_c_sharp,
        b"#pragma warning disable\n",
    ),
    OtherLanguage(
        ".kt", _C_LIKE, ("tree_sitter_kotlin", "language"), ("function_declaration",), _emptied_kotlin
    ),
    OtherLanguage(
        ".sh .bash .zsh",
        rb"(\.|source|alias)\s[^=]*",
        ("tree_sitter_bash", "language"),
        ("function_definition",),
        _emptied_shell,
    ),
)
_UNKNOWN = OtherLanguage(
    "",
    rb"(\w+\s+)*?(def\w*|fn|fun|func|function|sub|proc|method|class|struct|enum|trait|object|module|package)"
    rb"\s+[^=]*|[\w.:]+\s*(=|<-)\s*function\b.*",
)
# What these say is all behaviour: they have no names for a test to miss.
_DATA = """
    .json .jsonc .json5 .jsonl .yml .yaml .toml .ini .cfg .conf .properties .env .xml .csv .tsv .txt .md .rst
    .po .pot .html .htm .svg .css .scss .less .j2 .jinja .jinja2 .tmpl .tpl .hbs .mustache .erb .ejs
    .njk .twig .pyi
"""

# These say which files are built, and which names a library exports.
_BUILD_FILES = re.compile(r"(^|/)(CMakeLists\.txt|Makefile[^/]*|meson\.build)$|\.(cmake|mk|sym|def|map)$")


def is_build_file(path: str) -> bool:
    return bool(_BUILD_FILES.search(path))


def other_language(path: str, content: bytes) -> OtherLanguage | None:
    """None for data and build files. A file of a kind that Otto has never heard of is taken for a program."""
    ending = PurePosixPath(path).suffix.lower()
    if not ending and content.startswith(b"#!"):
        interpreter = re.search(rb"(sh|ruby|php)\b", content.partition(b"\n")[0])
        ending = {b"sh": ".sh", b"ruby": ".rb", b"php": ".php"}[interpreter[1]] if interpreter else ".unknown"
    if not ending or ending in _DATA.split() or is_build_file(path) or b"\0" in content:
        return None
    return next((each for each in _LANGUAGES if ending in each.endings.split()), _UNKNOWN)
