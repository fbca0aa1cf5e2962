import pytest

from tests import needs

pytestmark = pytest.mark.slow

LIBRARY = """#![deny(warnings)]
/// ```
/// assert_eq!(one::double(1), 2);
/// ```
/// ```
/// assert_eq!(one::double(1), 3);
/// ```
pub fn double(n: u8) -> u8 { n * 2 }

#[cfg(test)]
mod tests {
    #[test] fn passes() { assert!(!std::env::var("PATH").unwrap().contains(".otto-")); }
    #[test] fn fails() { assert_eq!(super::double(1), 3); }
    #[test] #[ignore = "later"] fn ignored() {}
    #[test] #[should_panic] fn panics() { panic!() }
}
"""
FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["one", "two"]\nresolver = "2"',
    "one/Cargo.toml": '[package]\nname = "one"\nversion = "0.1.0"\nedition = "2021"',
    "one/src/lib.rs": LIBRARY,
    "one/tests/outside.rs": "#[test] fn doubles() { assert_eq!(one::double(2), 4); }",
    "two/Cargo.toml": '[package]\nname = "two"\nversion = "0.1.0"\nedition = "2021"',
    "two/src/lib.rs": "#[test] fn a_passes() {}\n#[test] fn aborts() { std::process::abort() }",
}
STATUSES = {
    "one/src/lib.rs::tests::passes": "passed",
    "one/src/lib.rs::tests::fails": "failed",
    "one/src/lib.rs::tests::ignored": "skipped",
    "one/src/lib.rs::tests::panics": "passed",
    "one/tests/outside.rs::doubles": "passed",
    "one/src/lib.rs - double (doc test)": "passed",
    "one/src/lib.rs - double (doc test) #2": "failed",
    "two/src/lib.rs::a_passes": "passed",
    "two/src/lib.rs::aborts": "errored",
}
COMMAND = "cargo test -q --workspace -- --test-threads=1"


@pytest.fixture
def project(folder):
    needs.program("cargo")
    return folder(FILES)


def test_each_test_of_a_workspace_is_reported_even_beside_a_target_that_does_not_compile(project):
    ran = project.run(COMMAND)
    assert (ran.code, ran.statuses) == (101, STATUSES), ran.output
    failed = ran["one/src/lib.rs::tests::fails"]
    assert failed.family == ("one/src/lib.rs", ("tests",), "fails")
    assert failed.message == "assertion `left == right` failed left: 2 right: 3"
    assert '"reason"' not in ran.output

    project.write({"one/tests/broken.rs": "#[test] fn new() { one::missing(); }"})
    beside = project.run(COMMAND)
    assert (beside.code, beside.statuses) == (101, STATUSES), beside.output
    assert list(beside.results.not_loaded) == ["one/tests/broken.rs"]
    assert "cannot find function `missing`" in beside.results.not_loaded["one/tests/broken.rs"]


def test_a_narrowed_run_compiles_no_other_target_and_forgives_lints(project):
    ran = project.run("cd one && cargo test")
    only = [ran["one/tests/outside.rs::doubles"], ran["one/src/lib.rs - double (doc test)"]]
    project.write({"one/tests/broken.rs": "nonsense", "one/src/lib.rs": LIBRARY.replace("n * 2", "3")})
    narrowed = project.run("cargo clippy && cargo test", only=only)
    assert narrowed.statuses == {only[0].id: "failed", only[1].id: "failed", f"{only[1].id} #2": "passed"}
    assert narrowed.results.not_loaded == {}

    project.write({"one/src/lib.rs": "nonsense"})
    assert "one/tests/outside.rs" in project.run("cargo test", only=only[:1]).results.not_loaded
