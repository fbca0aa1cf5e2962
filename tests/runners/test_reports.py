"""JUnit XML, and reports that untrusted code has tampered with."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.gates.runners.events import RunnerEvent
from otto.gates.runners.results import MAX_MESSAGE, Portable, assemble, shortened
from otto.model.errors import UsageError
from otto.model.jobs import Place
from otto.model.results import Results

REPORT = """<testsuites><testsuite name="outer"><testsuite name="inner">
<testcase classname="Cart" name="adds" file="spec/cart.rb" time="0.5"/>
<testcase classname="Cart" name="sums[1]" time="nan"><failure message="expected 2&#10;more"/></testcase>
<testcase classname="Cart" name="saves" time="x"><error>IOError: full</error></testcase>
<testcase classname="Cart" name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""
EVENT = json.dumps({"key": "1", "status": "passed", "id": "real"})
EVENTS = 'events=$(echo "$HOME"/.otto-*/events)'


@pytest.mark.parametrize("glob", ["out/*.xml", "./out/new.xml", "**/new.xml", "out"])
def test_a_report_that_this_run_wrote_is_read_and_an_older_one_is_not(folder, glob):
    project = folder({"source": REPORT, "out/old.xml": REPORT.replace("Cart", "Old")})
    ran = project.run("cp source out/new.xml", report_glob=glob)
    assert [(test.id, test.status, test.message) for test in ran.results.tests] == [
        ("Cart.adds", "passed", ""),
        ("Cart.sums[1]", "failed", "expected 2"),
        ("Cart.saves", "errored", "IOError: full"),
        ("Cart.later", "skipped", ""),
    ]
    assert (ran["Cart.adds"].path, ran["Cart.adds"].seconds, ran["Cart.sums[1]"].name) == (
        "spec/cart.rb",
        0.5,
        "sums",
    )
    assert not project.run("true", report_glob=glob).results.reported
    assert project.run("cp source out/new.xml", report_glob=glob).results == ran.results


@pytest.mark.parametrize("glob", ["/tmp/*.xml", "../*.xml", "[z-a]", "a\\", " "])
def test_a_glob_that_could_match_no_report_is_refused_by_name(folder, glob):
    with pytest.raises(UsageError, match="test_report is"):
        folder({}).run("true", report_glob=glob)


def test_a_report_of_tests_that_a_hook_saw_is_not_counted_again(folder):
    ran = folder({"test_a.py": "def test_a(): pass"}).run("pytest --junitxml=out.xml", report_glob="*.xml")
    assert ran.statuses == {"test_a.py::test_a": "passed"}


def test_links_pipes_entities_and_garbage_are_no_reports(folder, tmp_path):
    (tmp_path / "outside.xml").write_text(REPORT)
    entity = f'<!DOCTYPE a [<!ENTITY e "x">]>{REPORT}'
    project = folder(
        {"source": REPORT, "entity": entity, "encoding": '<?xml version="1.0" encoding="no"?><a/>'}
    )
    command = f"""ln -s {tmp_path}/outside.xml link.xml; ln -s {tmp_path} folder; mkfifo pipe.xml
        head -c 99 source > half.xml; cp entity entity.xml
        cp encoding encoding.xml; truncate -s 9G zeros.xml"""
    assert not project.run(command, report_glob="**/*.xml").results.reported


@pytest.mark.parametrize(
    "replacement", ["mkfifo $events", "ln -s $PWD/elsewhere $events", "mkdir $events", ":"]
)
def test_events_that_are_no_plain_file_are_not_read(folder, replacement):
    project = folder({"elsewhere": EVENT})
    ran = project.run(f'{EVENTS}; rm "$events"; IFS=; {replacement}')
    assert (ran.code, ran.results.reported) == (0, False)


def test_garbage_among_the_events_costs_only_its_own_lines(folder):
    lines = ['{"key": "2", "sta', '{"a":' * 9999, '{"key": 3, "status": "passed"}', "\0", EVENT, "{"]
    ran = folder({"lines": "\n".join(lines)}).run(f'{EVENTS}; cat lines >> "$events"')
    assert ran.statuses == {"real": "passed"}


TEXT = st.lists(st.sampled_from(["a", " #2", "\n", "\ud800", "/copy", "é", ":", "x" * 600]), max_size=4).map(
    "".join
)


@given(st.lists(TEXT, max_size=8))
def test_any_titles_give_unique_ids_that_can_be_stored_and_found_again(titles):
    portable = Portable(Place(Path("/copy"), Path("/home")))
    events = [RunnerEvent(key="", status="failed", id=title, name=title, message=title) for title in titles]
    results = shortened(assemble(events, portable), str)
    assert len({test.id for test in results.tests}) == len(titles)
    assert Results.model_validate_json(results.model_dump_json()) == results
    assert [portable.as_reported(test)["name"] for test in results.tests] == titles
    assert all("\n" not in test.message and len(test.message) <= MAX_MESSAGE for test in results.tests)
    assert "/copy" not in results.model_dump_json()


def test_a_row_of_phpunit_belongs_to_its_method_and_fails_with_more_than_its_name(folder):
    report = """<testsuite><testcase classname="CartTest" name="testSum with data set #4"><failure>\
Shop\\CartTest::testSum with data set #4 (1, 2)
Failed asserting that 4 is 3.</failure></testcase></testsuite>"""
    [test] = folder({"source": report}).run("cp source new.xml", report_glob="new.xml").results.tests

    assert (test.name, test.message) == ("testSum", "Failed asserting that 4 is 3.")
