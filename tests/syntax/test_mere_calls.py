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
        ("tests/a.rs", "let ok = verify(1);", True),
        ("tests/a.rs", "let ok = verify(1);\nassert!(ok);", False),
        ("test_a.py", "checksum = box.open()\n    checksum.hex()", True),
        ("test_a.py", "box.open()", True),
        ("test_a.py", "assert box.open()", False),
        ("test_a.py", "assert 4 // 2 == box.size", False),
        ("test_a.py", "with pytest.raises(KeyError):\n        box.open()", False),
    ],
)
def test_a_test_checks_a_result_only_if_a_check_can_see_it(path, body, only_calls):
    content = (RUST if path.endswith(".rs") else PYTHON).format(body).encode()
    [case] = find_tests(path, content)
    assert case_only_calls(case, content, {"verify"}) is only_calls


@pytest.mark.parametrize(
    ("path", "body", "only_calls"),
    [
        ("test_a.py", "warn('a')\n    assert caplog.records[0].message == 'a'", False),
        ("test_a.py", "log.warn(str(1))\n    assert seen()['a']", False),
        ("test_a.py", "warn('a').strip()\n    assert old() == 1", True),
        ("test_a.py", "warn('a') + str(1)\n    assert old() == 1", True),
        ("test_a.py", "len(warn('a'))\n    assert old() == 1", True),
        ("test_a.py", "a, b = warn('a')\n    assert old() == 1", True),
        ("a.test.js", "await warn('a');\nexpect(lines[0].text).toBe('a');", False),
        ("a.test.js", "await request(warn()).get('/').expect(200);", False),
        ("a.test.js", "await request(warn()).get('/');", True),
        ("tests/a.rs", "warn(1);\nassert_eq!(old(), 1);", True),  # Otto's own panic may fail it
    ],
)
def test_a_test_may_check_an_effect_or_check_in_a_chain_of_calls(path, body, only_calls):
    forms = {"rs": RUST, "py": "def test_it(caplog):\n    {}\n", "js": "it('a', async () => {{\n{}\n}});\n"}
    content = forms[path[-2:]].format(body).encode()
    [case] = find_tests(path, content)
    assert case_only_calls(case, content, {"warn"}) is only_calls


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
