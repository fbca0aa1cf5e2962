import pytest

from otto.syntax.cases import find_tests
from otto.syntax.mere_calls import case_only_calls, example_only_calls

RUST = "fn same(a: T) {{ assert!(a.ok) }}\n#[test]\nfn should_check() {{\n{}\n}}\n"
PYTHON = "@pytest.fixture\ndef box():\n    return verify()\n\ndef test_it(box):\n    {}\n"


@pytest.mark.parametrize(
    ("path", "body", "only_calls"),
    [
        ("tests/a.rs", "verify(1);", True),
        ("tests/a.rs", 'let it = verify(1).expect("it should"); // check\nit.run();', True),
        ("tests/a.rs", "let _ = verify(true);\nassert!(true);", True),
        ("tests/a.rs", "let it = verify(1);\nlet n = it\n.len();\nassert_eq!(n, 1);", False),
        ("tests/a.rs", "let mut out = vec![];\nverify(&mut out);\nassert!(out.is_empty());", False),
        ("tests/a.rs", "assert_eq!(\nPoint {\nx: 1,\n},\nverify(1)\n);", False),
        ("tests/a.rs", "same(verify(1));", False),
        ("tests/a.rs", "old(None);", False),  # nothing of Otto's making can crash it
        ("test_a.py", "box.open()", True),
        ("test_a.py", "assert box.open()", False),
        ("test_a.py", "with pytest.raises(KeyError):\n        box.open()", False),
    ],
)
def test_a_test_checks_a_result_only_if_a_check_can_see_it(path, body, only_calls):
    content = (RUST if path.endswith(".rs") else PYTHON).format(body).encode()
    [case] = find_tests(path, content)
    assert case_only_calls(case, content, {"verify"}) is only_calls


@pytest.mark.parametrize(
    ("documentation", "only_calls"),
    [
        ('"""\n>>> a, b = pair()\n>>> a\n1\n"""', False),
        ('"""\n>>> a, b = pair()\n"""', True),
        ("/// ```\n/// # let it = pair();\n/// assert!(it.0);\n/// ```\n", False),
        ("/// Check it:\n/// ```\n/// pair();\n/// ```\n", True),
    ],
)
def test_an_example_checks_by_its_output_or_its_assertions(documentation, only_calls):
    assert example_only_calls(documentation, {"pair"}) is only_calls
