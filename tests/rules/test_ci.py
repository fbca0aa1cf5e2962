"""Which secrets a workflow would put within reach of the agent's code."""

import json
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from otto.rules.ci.exposure import exposures
from otto.rules.ci.expressions import may_hold
from otto.rules.ci.triggers import Proposal

PROPOSAL = Proposal("otto/add-a-cart-20300101000000", "main", "main", "acme/shop", "otto[bot]")
STEP = {"run": "make test", "env": {"K": "${{ secrets.KEY }}"}}
HEAD = {"uses": "actions/checkout@v4", "with": {"ref": "${{ github.event.pull_request.head.sha }}"}}


def flow(on="[push, pull_request]", top="", **jobs):
    return f"{top}\non: {on}\njobs: {json.dumps(jobs or {'test': {'steps': [STEP]}})}\n"


def found(*texts, proposal=PROPOSAL, accepted=()):
    files = {f".github/workflows/{index}.yml": text for index, text in enumerate(texts)}
    return exposures(files, files, proposal, accepted)


def secrets(*texts, **options):
    return sorted({each.secret for each in found(*texts, **options)})


STARTED = """
push
[schedule, push]
{push: }
{Push: {branches: ['**']}}
{push: {branches: ['otto/*']}}
{push: {branches: ['**', '!otto/**', '**/add-*']}}
{push: {branches: ['ot+o/[a-z]dd-**']}}
{push: {branches-ignore: [main], tags: ['v*']}}
{push: {branches-ignore: ['*']}}
{push: {paths: ['src/**']}}
create
{pull_request: {branches: main}}
{pull_request: {branches-ignore: ['otto/**']}}
{pull_request: {types: [labeled]}}
{pull_request: {paths: ['.github/workflows/ci.yml', 'src/**']}}
pull_request_review_comment
"""
NOT_STARTED = """
[schedule, workflow_dispatch, release, merge_group, workflow_call]
{push: {branches: [main, 'release/**']}}
{push: {branches: ['*']}}
{push: {branches: ['OTTO/**']}}
{push: {branches: ['**', '!otto/**']}}
{push: {branches-ignore: ['otto/**']}}
{push: {tags: ['**']}}
{push: {tags-ignore: ['v0*']}}
{pull_request: {branches: [stable]}}
{pull_request: {branches-ignore: [main]}}
{pull_request: {types: [closed, ready_for_review]}}
{pull_request: {paths: ['.github/workflows/ci.yml']}}
[pull_request_target, issue_comment]
"""
MAY_RUN = """
github.event_name == 'pull_request'
GitHub.Event_Name == 'PUSH'
github.ref != 'refs/heads/main'
github.ref == 'refs/heads/main' || matrix.os == 'linux'
!startsWith(github.ref, 'refs/tags/')
github.event.pull_request.head.repo.full_name == github.repository
!github.event.pull_request.head.repo.fork
github.actor != 'dependabot[bot]'
github.event.pull_request.draft == false
contains(github.event.pull_request.labels.*.name, 'test')
github.event.label.name != 'skip'
${{ github.ref }} == 'refs/heads/main'
${{ false }} && ${{ false }}
fromJSON(needs.plan.outputs.all).go == 'yes'
github.ref == ((
"""
CONFINED = """
false
github.ref == 'refs/heads/main'
${{ github['ref_name'] == 'MAIN' }}
success() && startsWith(github.ref, 'refs/tags/v')
always() && (github.ref_type == 'tag' || github.event_name == 'schedule')
matrix.os == 'linux' && github.event_name == 'push' && contains(github.event.ref, '/tags/')
github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
contains(fromJSON('["refs/heads/main", "refs/heads/next"]'), github.ref)
github.event.pull_request.merged == true
github.event.pull_request.user.login == 'dependabot[bot]'
github.event_name == 'pull_request' && !github.event.pull_request.draft
github.event.label.name == 'preview'
github.repository_owner == 'upstream'
inputs.publish || github.event.release.prerelease
"""


def rows(exposed, safe):
    tables = ((exposed, ["KEY"]), (safe, []))
    return [(line, names) for text, names in tables for line in text.strip().splitlines()]


@pytest.mark.parametrize(("on", "names"), rows(STARTED, NOT_STARTED))
def test_triggers(on, names):
    assert secrets(flow(on)) == names


@pytest.mark.parametrize(("condition", "names"), rows(MAY_RUN, CONFINED))
def test_the_condition_of_a_job(condition, names):
    assert secrets(flow(test={"if": condition, "steps": [STEP]})) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("${{secrets.a}} ${{ SECRETS.B_2 || secrets['c'] }}", ["A", "B_2", "C"]),
        ("${{ format('{0}}}', secrets.A) }}", ["A"]),
        ("${{ toJSON(secrets) }}", ["*"]),
        ("${{ secrets[matrix.name] }}", ["*"]),
        ("${{ secrets.* }}", ["*"]),
        ("cat secrets.txt ${{ steps.secrets.outputs.a }} ${{ 'secrets.A' }} ${{ vars.my-secrets }}", []),
        ("${{ secrets.github_token }} ${{ secrets.CODECOV_TOKEN }} ${{ secrets.COVERALLS_REPO_TOKEN }}", []),
        ("${{ secrets.CODECOV_API_TOKEN }}", ["CODECOV_API_TOKEN"]),
    ],
)
def test_the_ways_to_name_a_secret(text, names):
    assert secrets(flow(test={"steps": [{"run": text}]})) == names
    assert secrets(flow(top=f"env: {json.dumps({'A': text})}", test={})) == names


def test_a_steps_condition_protects_nothing_and_a_comment_exposes_nothing():
    assert secrets(flow(test={"steps": [STEP | {"if": "false"}]})) == ["KEY"]
    assert secrets(flow(top="# ${{ secrets.OLD }}", test={})) == []


def test_codecovs_token_may_have_any_name():
    upload = {"uses": "codecov/codecov-action@v5", "with": {"token": "${{ secrets.COVERAGE }}"}}
    assert secrets(flow(test={"steps": [upload, STEP]})) == ["KEY"]


ID = {"id-token": "write"}
CODECOV = {"uses": "codecov/codecov-action@v5", "with": {"use_oidc": True}}


@pytest.mark.parametrize(
    ("top", "job", "counts"),
    [
        ("", {"permissions": ID, "steps": [{"run": "make test"}]}, True),
        ("permissions: write-all", {"steps": [{"run": "make test"}]}, True),
        ("", {"permissions": ID, "uses": "acme/ci/.github/workflows/test.yml@v1"}, True),
        ("", {"permissions": ID, "steps": [{"uses": "codecov/codecov-action@v5"}]}, True),
        ("", {"permissions": ID, "steps": [CODECOV, {"uses": "Azure/login@v2"}]}, True),
        ("", {"permissions": ID, "steps": [{"run": "make test"}, CODECOV]}, False),
        ("permissions: {id-token: write}", {"permissions": {"contents": "read"}}, False),
        ("", {"steps": [{"uses": "azure/login@v2"}]}, False),
    ],
)
def test_the_jobs_identity_counts_as_a_secret_unless_it_is_for_coverage(top, job, counts):
    text = flow(top=top, test=job)
    assert secrets(text) == (["ID-TOKEN"] if counts else [])
    assert secrets(text, accepted=["id-token"]) == []


@pytest.mark.parametrize(
    ("given", "own", "names"),
    [(ID, {}, ["ID-TOKEN"]), (ID, {"permissions": {}}, []), ({"contents": "read"}, {}, [])],
)
def test_a_called_workflow_has_its_callers_identity(given, own, names):
    caller = flow(test={"uses": "./.github/workflows/1.yml", "permissions": given})
    assert secrets(caller, flow("workflow_call", test=own)) == names


@pytest.mark.parametrize("login", ["otto[bot]", "github-actions[bot]"])
@pytest.mark.parametrize(
    ("on", "ref", "counts"),
    [
        ("deployment_status", "", True),
        ("deployment_status", "${{ github.sha }}", True),
        ("deployment_status", "main", False),
        ("deployment_status", None, False),
        ("{check_suite: {types: [completed]}}", "${{ github.event.check_suite.head_sha }}", True),
        ("check_run", "${{ github.event.check_run.head_sha }}", True),
        ("status", "${{ github.event.sha }}", True),
        ("[check_suite, check_run, status]", "", False),
    ],
)
def test_what_another_service_starts_counts_if_it_checks_out_the_change(login, on, ref, counts):
    checkout = [] if ref is None else [{"uses": "actions/checkout@v4", "with": {"ref": ref}}]
    text = flow(on, test={"if": "github.actor == 'vercel[bot]'", "steps": [*checkout, STEP]})
    assert secrets(text, proposal=replace(PROPOSAL, login=login)) == (["KEY"] if counts else [])


def test_a_file_as_people_save_it_and_one_that_cannot_be_read():
    assert secrets("\ufeff" + flow().lstrip().replace("\n", "\t\r\n")) == ["KEY"]
    assert secrets("\ufeff" + flow("release").lstrip().replace("\n", "\t\r\n")) == []
    assert secrets(flow("{release")) == ["KEY"]
    assert secrets("", "- a", "on: push\njobs: &loop {a: *loop}") == []


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("", []),
        ("github.actor != 'x'", []),
        ("always() && needs.Tag.result == 'success'", []),
        ("always() && needs.tag.outputs.go", []),
        ("always()", ["KEY"]),
        ("${{ !cancelled() }}", ["KEY"]),
    ],
)
def test_a_job_that_needs_a_confined_one(condition, names):
    publish = {"needs": "Tag", "if": condition, "steps": [STEP]}
    assert secrets(flow(publish=publish, tag={"if": "github.ref_type == 'tag'"})) == names


def test_a_job_waits_behind_the_environments_of_those_that_it_needs():
    def behind(**job):
        [each] = found(flow("push", ask={"environment": {"name": "Ask"}}, test={"steps": [STEP], **job}))
        return {deployment.environment for deployment in each.behind}

    assert behind(needs=["ask"], environment="own") == {"ask", "own"}
    assert behind(needs=["ask"], **{"if": "always()"}) == set()
    assert behind(environment="${{ matrix.place }}") == set()
    assert behind(environment="${{ github.ref_name == 'main' && 'live' || 'trial' }}") == {"trial"}


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        ([{"uses": "actions/checkout@v4"}], []),
        ([HEAD | {"with": {"ref": "${{ github.event.pull_request.base.sha }}"}}], []),
        ([{"run": "echo ${{ github.head_ref }}"}], []),
        ([HEAD], ["KEY"]),
        ([HEAD | {"with": {"ref": "refs/pull/${{ github.event.number }}/merge"}}], ["KEY"]),
        ([{"run": "gh pr checkout $N"}], ["KEY"]),
        ([{"run": "git fetch origin pull/$N/head && git checkout FETCH_HEAD"}], ["KEY"]),
    ],
)
def test_a_run_from_the_default_branch_counts_where_it_fetches_the_code(steps, names):
    assert secrets(flow("pull_request_target", test={"steps": [*steps, STEP]})) == names


@pytest.mark.parametrize(
    ("first", "on", "condition", "names"),
    [
        ("pull_request", "{workflows: [CI]}", "", ["KEY"]),
        ("release", "{workflows: [CI]}", "", []),
        ("pull_request", "{workflows: [Docs]}", "", []),
        ("pull_request", "{workflows: [CI], branches: [main]}", "", []),
        ("pull_request", "{workflows: [CI]}", "github.event.workflow_run.event == 'push'", []),
    ],
)
def test_a_workflow_that_follows_another(first, on, condition, names):
    checkout = HEAD | {"with": {"ref": "${{ github.event.workflow_run.head_sha }}"}}
    second = flow(f"{{workflow_run: {on}}}", test={"if": condition, "steps": [checkout, STEP]})
    assert secrets(flow(first, "name: CI", test={}), second) == names


@pytest.mark.parametrize(
    ("call", "names"),
    [
        ({"secrets": "inherit"}, ["KEY"]),
        ({"secrets": "inherit", "uses": "$/.github/workflows/1.yml"}, ["KEY"]),
        ({"secrets": {"key": "${{ secrets.OUTER }}", "unused": "${{ secrets.UNUSED }}"}}, ["OUTER"]),
        ({}, []),
        ({"secrets": "inherit", "with": {"go": "${{ github.ref_type == 'tag' }}"}}, []),
        ({"secrets": "inherit", "with": {"go": False}}, []),
        ({"secrets": "inherit", "uses": "acme/ci/.github/workflows/1.yml@v1"}, ["*"]),
        ({"secrets": {"a": "${{ secrets.A }}"}, "uses": "acme/ci/.github/workflows/1.yml@v1"}, ["A"]),
    ],
)
def test_a_reusable_workflow(call, names):
    on = "{workflow_call: {inputs: {go: {type: boolean, default: true}}}}"
    called = flow(on, test={"if": "inputs.go", "steps": [STEP]})
    assert secrets(flow(call={"uses": "./.github/workflows/1.yml", **call}), called) == names


def test_what_is_accepted_or_cannot_start_does_not_count():
    everything = flow(test={"steps": [STEP, {"run": "${{ toJSON(secrets) }}"}]})
    assert secrets(everything, accepted=["key"]) == ["*"]
    assert secrets(everything, accepted=["*"]) == []
    assert secrets(everything, proposal=replace(PROPOSAL, login="github-actions[bot]")) == []


VALUES = st.sampled_from([True, False, None, "", "x", "1", 0.0, 1.0])
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "c", "'x'", "''", "true", "null", "1"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} && {})", "({} || {})", "({} == {})", "({} != {})", "!{}", "contains({}, {})"]),
        inner,
        inner,
    ),
)


@example("!contains('x', (a && null))", {"a": False}, set())
@given(EXPRESSIONS, st.fixed_dictionaries(dict.fromkeys("abc", VALUES)), st.sets(st.sampled_from("abc")))
def test_knowing_less_never_hides_a_job_that_would_run(expression, facts, known):
    if may_hold(expression, facts):
        assert may_hold(expression, {name: facts[name] for name in known})


KEYS = "on jobs push pull_request_target steps uses with if needs secrets env environment branches run ref"
LEAVES = st.sampled_from(
    ["${{ secrets.KEY }}", "./.github/workflows/0.yml", "+?[", "inherit", "push", "${{ ("]
)
SHAPES = st.recursive(
    LEAVES | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(SHAPES, SHAPES)
def test_no_other_job_or_event_hides_an_exposed_secret(job, filters):
    on = json.dumps({"push": {}, "pull_request": filters})
    # A job that needs itself makes the whole file invalid, and no name here is a job's.
    assert "KEY" in secrets(flow(on, **{"the test": {"steps": [STEP]}, "another job": job}))
