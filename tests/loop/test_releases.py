import pytest

from tests.world import AUTO, BLOCKED, notes, state

pytestmark = pytest.mark.slow

ENVIRONMENTS = """
[environments.production]
deploy = 'echo "production $OTTO_COMMIT" >> $DEPLOYED'
promote_from = "staging"
[environments.staging]
deploy = 'test -f src/1 && echo "staging $OTTO_COMMIT" >> $DEPLOYED && test ! -e $DEPLOYED.broken'
smoke = 'test ! -e $DEPLOYED.smoking || { echo the shop is down; exit 1; }'
"""


def merged(world):
    """Returns the ticket, and a function that lists the deploy commands that have run."""
    record = world.folder / "deployed"
    record.touch()
    world.environ |= {"OTTO_DEPLOY": "1", "OTTO_DEPLOY_ENV": "DEPLOYED", "DEPLOYED": str(record)}
    issue = world.create(ENVIRONMENTS).open_issue("Add a cart")
    world.run()
    world.repo.merge(2)
    return issue, lambda: [line.split()[0] for line in record.read_text().splitlines()]


def test_a_version_reaches_production_only_through_its_smoke_test_and_an_approval(world):
    issue, deployed = merged(world)
    repo, commit = world.repo, world.pull.merge_sha
    repo.commit("main", {"later": "x"})
    world.run()
    assert (deployed(), state(issue), issue.state) == (["staging"], {BLOCKED}, "closed")
    world.run_quietly()
    assert "otto approve 1" in world.otto("inbox").out

    repo.comment(world.pull, "/otto approve", by="writer")
    world.run()
    assert [(d.environment, d.sha, d.state) for d in repo.deployments] == [
        ("staging", commit, "success"),
        ("production", commit, "success"),
    ]
    assert (deployed(), issue.labels) == (["staging", "production"], [AUTO])
    assert "record of this ticket is closed" in notes(issue)[-1]
    world.run_quietly()


def test_nothing_is_deployed_unless_the_operator_turns_it_on(world):
    issue, deployed = merged(world)
    world.run(OTTO_DEPLOY=None)
    world.run_quietly(OTTO_DEPLOY=None)
    assert (deployed(), world.repo.deployments, issue.labels) == ([], [], [AUTO])
    [note] = notes(issue)
    assert f"{world.pull.merge_sha} is not deployed" in note


@pytest.mark.parametrize("is_newest", [True, False])
def test_a_merge_that_another_run_saw_first_is_deployed_unless_the_base_has_moved_on(world, is_newest):
    issue, deployed = merged(world)
    world.run(OTTO_DEPLOY=None)
    if not is_newest:
        world.repo.commit("main", {"later": "x"})
    world.new_home()
    world.run()
    assert (deployed(), state(issue)) == ((["staging"], {BLOCKED}) if is_newest else ([], set()))
    world.run_quietly()


def test_semi_mode_asks_before_every_deployment(world):
    issue, deployed = merged(world)
    world.run("--mode", "semi")
    assert (deployed(), world.repo.deployments) == ([], [])
    assert "staging" in notes(issue)[0]


def test_removing_the_label_approves_no_deployment(world):
    issue, deployed = merged(world)
    world.run()
    world.repo.unlabel(issue, BLOCKED)
    world.run()
    assert (deployed(), state(issue), len(notes(issue))) == (["staging"], {BLOCKED}, 2)


@pytest.mark.parametrize("bot", [False, True])
def test_a_failed_smoke_test_files_one_repair_ticket_that_goes_through_the_loop(world, bot):
    if bot:
        world.environ["GITHUB_TOKEN"] = world.hub.token_for("otto[bot]")
    issue, deployed = merged(world)
    (world.folder / "deployed.smoking").touch()
    assert world.run().outcomes == {3: "shipped"}
    assert "the shop is down" in world.repo.issues[3].body
    assert "#3" in notes(issue)[-1]
    assert (deployed(), [d.state for d in world.repo.deployments]) == (["staging"], ["failure"])
    world.run_quietly()


def test_a_failed_deployment_is_repeated_only_when_asked(world):
    issue, deployed = merged(world)
    (world.folder / "deployed.broken").touch()
    world.run()
    world.run_quietly()
    (world.folder / "deployed.broken").unlink()
    world.repo.comment(issue, "/otto try again")
    world.run()
    assert deployed() == ["staging", "staging"]
    assert [d.state for d in world.repo.deployments] == ["failure", "success"]


def test_a_deployment_that_github_refuses_blocks_the_ticket_with_the_reason(world):
    issue, deployed = merged(world)
    fault = world.hub.faults.fail("POST .*/deployments$", 422, times=None)
    world.run()
    assert (state(issue), deployed()) == ({BLOCKED}, [])
    assert "GitHub refused" in notes(issue)[-1]

    fault.stop()
    world.repo.unlabel(issue, BLOCKED)
    world.run()
    assert deployed() == ["staging"]
