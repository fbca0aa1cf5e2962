"""What GitHub would refuse is found before it is paid for, and what it would let through goes through."""

import pytest

from otto.sim.protection import Ruleset
from otto.sim.state import OWNER
from otto.sim.wire import Response
from tests.world import ATTEMPT_ENDED, AUTO, BLOCKED, FIX, notes, state

pytestmark = pytest.mark.slow

ALL, MAIN = ["~ALL"], ["refs/heads/main"]
SIGNED, NO_NEW = {"required_signatures": {}}, {"creation": {}}
PUSH = "receive-pack .*refs/heads/"


def reason(world):
    return world.events("run.ended")[-1]["error"]


def pattern(type, operator, text, negate=False):
    return {f"{type}_pattern": {"operator": operator, "pattern": text, "negate": negate}}


def ruleset(refs, rules, **bypass):
    return lambda repo: repo.rulesets.append(Ruleset(refs, rules, bypass))


def settings(**values):
    return lambda repo: vars(repo).update(values)


OBSTACLES = {
    "demands signed commits, and": ruleset(ALL, SIGNED, maintainer="pull_requests_only"),
    "demands signed commits on main": ruleset(MAIN, SIGNED),
    "restricts who may create": ruleset(["refs/heads/otto/*"], {"creation": {}}),
    "must start with `feature/`": ruleset(ALL, pattern("branch_name", "starts_with", "feature/")),
    "commit message `Add a cart`": ruleset(ALL, pattern("commit_message", "regex", r"^SHOP-\d+ ")),
    "must end with `@acme.test`": ruleset(ALL, pattern("commit_author_email", "ends_with", "@acme.test")),
    "must not contain `noreply`": ruleset(ALL, pattern("committer_email", "contains", "noreply", True)),
    "A branch called `otto`": lambda repo: repo.set_ref("otto", "main"),
    "no draft pull requests": settings(drafts=False, private=True),
    "turned off": settings(has_pulls=False),
}


@pytest.mark.parametrize("said", OBSTACLES)
def test_a_refusal_stops_the_run_before_anything_is_spent(world, repo, said):
    issues = [repo.open_issue("Add a cart"), repo.open_issue("Add a till")]
    OBSTACLES[said](repo)
    result = world.run(code=1)
    assert (result.stopped, world.prompts(), result.eligible) == ("refused", [], [1, 2])
    assert said in reason(world)
    assert [(issue.labels, issue.comments) for issue in issues] == [([AUTO], [])] * 2


def test_a_token_that_cannot_open_pull_requests_spends_nothing(world, repo):
    issue = repo.open_issue("Add a cart")
    result = world.run(code=1, GITHUB_TOKEN=world.hub.token_for("writer", lacks=["pull_requests:write"]))
    assert (result.stopped, world.prompts(), issue.labels) == ("refused", [], [AUTO])
    assert "pull_requests=write" in reason(world)


def test_rules_that_admit_otto_stop_nothing_and_keep_the_budget(world, repo):
    repo.open_issue("Add a cart")
    repo.rulesets = [
        Ruleset(MAIN, {"creation": {}, "pull_request": {}, "required_status_checks": {}}),
        Ruleset(ALL, {"update": {}, "required_status_checks": {"do_not_enforce_on_create": True}}),
        Ruleset(ALL, pattern("branch_name", "regex", r"^(otto|fix)/[a-z0-9-]+\n?$")),
        Ruleset(ALL, pattern("commit_message", "regex", r"#\d+")),
    ]
    repo.set_ref("otto-old", "main")
    assert world.run(GITHUB_TOKEN=world.hub.token_for("writer", lacks=["checks"])).outcomes == {1: "shipped"}
    working = next(index for index, call in enumerate(world.hub.calls) if call.path.endswith("/comments"))
    assert working < 5
    assert len(world.hub.calls) <= 16


@pytest.mark.parametrize(
    ("ruleset", "refuses", "asks"),
    [
        (Ruleset(["refs/heads/**/*"], NO_NEW), True, False),
        (Ruleset(["refs/heads/*", "refs/heads/release/**", "~DEFAULT_BRANCH"], NO_NEW), False, False),
        (Ruleset(ALL, NO_NEW, exclude=["refs/heads/otto/*"]), False, False),
        (Ruleset(ALL, NO_NEW, enforcement="evaluate"), False, False),
        (Ruleset(["refs/heads/[a-o]tto/*"], NO_NEW), True, True),
        (Ruleset([], NO_NEW), False, True),
        (Ruleset(["refs/heads/[a-n]tto/*"], NO_NEW), False, True),
    ],
)
def test_otto_reads_a_rulesets_branches_as_github_does_or_else_asks(world, repo, ruleset, refuses, asks):
    repo.open_issue("Add a cart")
    repo.rulesets.append(ruleset)
    assert world.run(code=int(refuses)).outcomes == ({} if refuses else {1: "shipped"})
    assert bool(world.prompts()) != refuses
    assert any("/rules/branches/" in call.path for call in world.hub.calls) == asks


def test_a_server_that_cannot_list_rulesets_is_asked_about_the_branch(world, repo):
    repo.open_issue("Add a cart")
    repo.rulesets.append(Ruleset(ALL, NO_NEW))
    path = ["query", "repository", "rulesets", "nodes", "rules", "nodes", "parameters"]
    error = {"path": path, "message": "No such type WorkflowsParameters"}
    world.hub.faults.on(
        lambda request: "rulesets" in str(request.body),
        lambda _: Response(200, {"errors": [error]}),
        times=None,
    )
    assert (world.run(code=1).stopped, world.prompts()) == ("refused", [])


def test_a_right_to_bypass_is_honoured(world, repo):
    repo.open_issue("Add a cart")
    repo.rulesets = [
        Ruleset(ALL, SIGNED, {OWNER: "always"}),
        Ruleset(MAIN, SIGNED, {OWNER: "pull_requests_only"}),
    ]
    repo.protected["main"] = True
    assert world.run().outcomes == {1: "shipped"}


def test_a_base_that_demands_signatures_still_gets_a_named_ticket(world, repo):
    repo.open_issue("Add a cart")
    repo.protected["main"] = True
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("writer")
    assert "--ticket" in world.otto().out
    assert world.run("--ticket", "1").outcomes == {1: "shipped"}


def test_a_rule_that_only_one_title_breaks_skips_that_ticket_for_nothing(world, repo):
    repo.open_issue("Add a cart")
    repo.open_issue("SHOP-7 Add a till")
    ruleset(ALL, pattern("commit_message", "regex", r"^SHOP-\d+ "))(repo)
    world.will("implement", FIX, title="Add a till that counts")
    result = world.run()
    assert result.outcomes == {2: "shipped"}
    assert "must match `^SHOP-" in result.skipped[1]
    assert repo.log(world.pull.head)[0].message.startswith("SHOP-7 Add a till\n")
    assert not any("Add a cart" in prompt for prompt in world.prompts())


@pytest.mark.parametrize(
    ("said", "obstacle"),
    [
        ("GH013", OBSTACLES["restricts who may create"]),
        ("'refs/heads/otto' exists", OBSTACLES["A branch called `otto`"]),
        ("Draft pull requests are not supported", settings(drafts=False)),
        ("under Actions, General", settings(actions_may_open_pulls=False)),
    ],
    ids=["rule", "branch", "drafts", "actions"],
)
def test_a_refusal_that_is_met_late_stops_the_run_and_keeps_the_work(world, repo, said, obstacle):
    first, second = repo.open_issue("Add a file"), repo.open_issue("Add a till")
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("github-actions[bot]")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: obstacle(repo))
    result = world.run(code=1)
    assert (result.stopped, result.outcomes) == ("refused", {1: "returned"})
    assert said in reason(world)
    assert (first.labels, second.comments) == ([AUTO], [])
    calls = len(world.prompts())
    assert world.run(code=1).stopped == "refused"

    vars(repo).update(rulesets=[], drafts=True, actions_may_open_pulls=True)
    if repo.tip("otto"):
        repo.set_ref("otto", None)
    world.new_home()
    assert world.run().outcomes == {1: "shipped"}
    assert len(world.prompts()) == calls


def declined(reason):
    def act(request):
        lines = ["unpack ok\n", *(f"ng {update.ref} {reason}\n" for update in request.updates)]
        report = b"".join(b"%04x%b" % (len(line) + 4, line.encode()) for line in lines) + b"0000"
        body = b"%04x\1%b0000" % (len(report) + 5, report)
        return Response(200, body, {"Content-Type": "application/x-git-receive-pack-result"})

    return act


def test_a_push_that_is_refused_for_its_content_blocks_that_ticket_alone(world, repo):
    issue = repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    fault = world.hub.faults.on(f"{PUSH}otto/add-a-cart", declined("File path is restricted"), times=None)
    assert world.run().outcomes == {1: "blocked", 2: "shipped"}
    assert "File path is restricted" in notes(issue)[0]
    assert fault.hits == 1


def test_a_timeout_in_githubs_check_of_workflows_is_tried_again(world, repo):
    repo.open_issue("Add a cart")
    said = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope"
    fault = world.hub.faults.on(PUSH, declined(said), times=2)
    assert (world.run().outcomes, fault.hits) == ({1: "shipped"}, 2)


def test_a_rule_against_later_pushes_blocks_the_follow_up_before_it_is_paid_for(world, repo):
    issue = repo.open_issue("Add a cart")
    ruleset(ALL, {"pull_request": {}})(repo)
    world.run()
    calls = len(world.prompts())
    repo.review(world.pull, "CHANGES_REQUESTED", "Rename it.", by="writer")
    world.run()
    assert (state(issue), len(world.prompts())) == ({BLOCKED}, calls)
    assert "only through a pull request" in notes(issue)[-1]


@pytest.mark.parametrize("type", ["FORBIDDEN", "INTERNAL"])
def test_an_optional_field_that_fails_the_whole_query_is_left_out(world, repo, type):
    repo.open_issue("Add a cart")
    error = {"type": type, "path": ["repository", "planFeatures"], "message": "No."}
    world.hub.faults.on(
        lambda request: "planFeatures" in str(request.body),
        lambda _: Response(200, {"data": {"repository": None}, "errors": [error]}),
        times=None,
    )
    assert world.run("--dry-run").eligible == [1]
    assert len(world.hub.calls) == 2


def test_githubs_reason_for_hiding_the_repository_is_passed_on(world, repo):
    said = "Resource protected by organization SAML enforcement. You must grant your token access."
    error = {"type": "FORBIDDEN", "path": ["repository"], "message": said}
    world.hub.faults.on("graphql", lambda _: Response(200, {"data": {"repository": None}, "errors": [error]}))
    assert said in world.run(code=1).err
