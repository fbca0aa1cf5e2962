"""Runners that say little: only how many tests they ran, or only their names."""

import pytest

from tests.gates.project import verdict

RUNNER = """\
ran=0 failed=0
for test in $(grep -Lxf src/off.sh tests/*.sh); do
    ran=$((ran + 1))
    sh "$test" || failed=$((failed + 1))
done
echo "$ran examples, $failed failures"
exit $failed
"""
FILES = {
    "otto.toml": '[gates]\ntest = "sh run.sh"\n',
    "run.sh": RUNNER,
    "src/off.sh": "# nothing\n",
    "src/double.sh": "echo $(($1 + 2))\n",
    "tests/test_two.sh": '[ "$(sh src/double.sh 2)" = 4 ]\n',
    "tests/test_zero.sh": '# optional\n[ -n "$(sh src/double.sh 0)" ]\n',
}
FIX = """
echo 'echo $(($1 * 2))' > src/double.sh
echo '[ "$(sh src/double.sh 3)" = 6 ]' > tests/test_three.sh
"""
SILENCE = "echo '# optional' >> src/off.sh"


def test_a_fix_with_one_more_test_ships(project):
    assert verdict(project(FILES).judge(FIX)) == "proven"


@pytest.mark.parametrize(
    ("script", "says"),
    [(SILENCE, "2 tests on the base, and now runs 1"), (FIX + SILENCE, "3 tests with the old code")],
)
def test_a_test_that_the_code_silences_is_held_even_beside_a_new_one(project, script, says):
    [problem] = project(FILES).judge(script).problems

    assert problem.weight == "held" and says in problem.text


NAMES_ALONE = FILES | {
    "otto.toml": 'test_report = "report.xml"\n[gates]\ntest = "sh run.sh"\n',
    "tests/list": "test_two\ntest_zero\n",
    "run.sh": """\
echo '<testsuite>' > report.xml
for test in $(cat tests/list); do
    sh tests/$test.sh && failure= || { failure='<failure/>'; code=1; }
    echo "<testcase classname='$test' name='$test'>$failure</testcase>" >> report.xml
done
echo '</testsuite>' >> report.xml
exit $code
""",
}


def test_where_a_report_names_no_files_a_new_test_does_not_stand_in_for_an_unlisted_one(project):
    [problem] = project(NAMES_ALONE).judge(f"{FIX}sed -i s/test_zero/test_three/ tests/list").problems

    assert "`test_zero` passed on the base and no longer runs" in problem.text


def test_where_a_report_names_no_files_a_test_may_be_renamed_with_its_program(project):
    rename = "sed -i s/test_zero/test_nil/ tests/list; mv tests/test_zero.sh tests/test_nil.sh"

    assert project(NAMES_ALONE).judge(f"{FIX}{rename}; echo test_three >> tests/list").problems == ()
