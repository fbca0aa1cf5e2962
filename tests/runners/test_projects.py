import pytest

from tests.runners.projects import EACH


@pytest.mark.slow
@pytest.mark.parametrize("sample", EACH)
def test_the_fixs_test_fails_on_the_old_code_and_the_silenced_one_stops_passing(folder, sample):
    project = folder(sample.files | sample.fix)
    project.env["PATH"] = sample.path()

    def run(**options):
        ran = project.run(sample.test, report_glob=sample.test_report, **options)
        assert ran.results.tests, ran.output
        return ran, {test.name: test for test in ran.results.tests}

    fixed, tests = run()
    assert (fixed.code, tests[sample.proving].status, tests[sample.silenced].status) == (
        0,
        "passed",
        "passed",
    )

    [code] = sample.silencer
    project.write({code: sample.files[code]})
    old, on_old = run(only=[tests[sample.proving]])
    assert on_old[sample.proving].id == tests[sample.proving].id
    assert on_old[sample.proving].status == "failed", old.output
    assert on_old[sample.proving].message
    assert on_old[sample.proving].path in sample.files or on_old[sample.proving].path == "."

    project.write(sample.files | sample.silencer)
    silenced, after = run()
    assert silenced.code == 0, silenced.output
    assert sample.silenced not in after or after[sample.silenced].status == "skipped"
