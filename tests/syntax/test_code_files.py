"""Rust's inline tests, and which file imports which."""

import pytest

from otto.syntax.code import imports_file, split_inline_tests, with_inline_tests

RUST = b"""fn code() {}

/// About the test.
#[tokio::test]
async fn top() {}

#[cfg(not(test))]
fn real() {}

mod inner {
    fn more() {}
    #[cfg(all(test, unix))]
    mod tests {}
}
"""


def test_inline_tests_are_found_wherever_they_stand():
    code, tests = split_inline_tests("lib.rs", RUST)
    assert code == b"fn code() {}\n\n#[cfg(not(test))]\nfn real() {}\n\nmod inner {\n    fn more() {}\n}\n"
    assert b"About" in tests and b"fn top" in tests and b"mod tests" in tests


def test_other_files_have_no_inline_tests():
    assert split_inline_tests("lib.py", RUST) == (RUST, b"")
    assert with_inline_tests("lib.py", b"a", b"b") == b"a"


def test_tests_go_to_their_own_module_in_another_version():
    code, _ = split_inline_tests("lib.rs", RUST)
    assert with_inline_tests("lib.rs", RUST, RUST) == RUST
    assert with_inline_tests("lib.rs", RUST, code) == code
    for other in (code, b"fn other() {}\n"):
        joined = with_inline_tests("lib.rs", other, RUST)
        assert b"fn top" in joined and b"mod tests" in joined[joined.index(b"mod inner") :]


@pytest.mark.parametrize(
    ("importer", "content", "path", "expected"),
    [
        ("pkg/a.py", "from .testing import tools", "pkg/testing/tools.py", True),
        ("pkg/sub/a.py", "from .. import testing", "pkg/testing/__init__.py", True),
        ("src/pkg/a.py", "def f():\n    import pkg.test.b as b", "src/pkg/test/b.py", True),
        ("pkg/a.py", "import json  # import pkg.tests", "pkg/tests/json.py", False),
        ("src/a.ts", "export * from './test/b.js'", "src/test/b.ts", True),
        ("src/a.js", "const b = require('../spec')", "spec/index.js", True),
        ("src/a.js", "import b from '@/test/b'", "src/test/b.jsx", True),
        ("src/a.js", "import test from 'test'", "test/index.js", False),
        ("a.go", 'package a\nimport "example.com/a/testutil"', "testutil/b.go", True),
        ("a.go", 'package a\nimport "testing"', "testing/b.go", False),
        ("a.go", "package a\n//go:embed testdata/*.txt\nvar s string", "testdata/b.txt", True),
        ("src/lib.rs", "mod tests;", "src/tests/mod.rs", True),
        ("src/a.rs", "mod b { mod c; }", "src/a/b/c.rs", True),
        ("src/lib.rs", "#[cfg(test)]\nmod tests;", "src/tests.rs", False),
        ("src/lib.rs", 'const A: &str = include_str!("../tests/a.txt");', "tests/a.txt", True),
        ("src/p/A.java", "import q.test.B;", "src/q/test/B.java", True),
        ("src/p/A.java", "class A { BTest b; }", "src/p/BTest.java", True),
        ("src/p/A.java", "class A { }", "src/p/ATest.java", False),
        ("run.sh", ". tests/a.sh", "tests/a.sh", False),
    ],
)
def test_a_file_is_imported_only_if_the_code_names_it(importer, content, path, expected):
    assert imports_file(importer, content.encode(), path) is expected
