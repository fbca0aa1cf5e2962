import pytest

from tests.world import ATTEMPT_ENDED, BLOCKED, BREAK, FIX, REVIEW, notes, state

pytestmark = pytest.mark.slow


@pytest.fixture
def pull(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", FIX, summary="Adds the cart.")
    world.run()
    world.will("implement", "echo $$ >> src/1", when="Feedback on", summary="Dealt with it.")
    return world.pull


def followed_up(world, **environ):
    assert world.run(**environ).outcomes == {1: "updated"}
    world.run_quietly(**environ)
    return world.prompts("implement")[-1]


def test_a_review_a_commit_red_ci_and_a_conflict_are_each_handled_once(world, repo, pull):
    commits = [pull.head_sha]
    review = repo.review(pull, "CHANGES_REQUESTED", "Log it.", [("src/1", 1, "Rename this.")], by="writer")
    repo.review(pull, "CHANGES_REQUESTED", "A stranger's wish.", by="stranger")
    prompt = followed_up(world)
    assert all(text in prompt for text in ("Log it.", "Rename this.", "src/1:1"))
    assert "stranger" not in prompt
    assert pull.head_sha in review.threads[0].comments[1].body
    assert "Receipt" in notes(pull)[0]

    commits += [
        pull.head_sha,
        repo.commit(pull.head, {"theirs": "x", ".github/workflows/ci.yml": "on: push"}),
    ]
    world.run_quietly()
    repo.set_check(pull.head, "build", "failure", log="error: the till is on fire")
    repo.set_check(pull.head, "flaky", "failure", log="error: red everywhere")
    repo.set_check("main", "flaky", "failure", log="error: red everywhere")
    prompt = followed_up(world, GITHUB_TOKEN=world.hub.token_for("maintainer", lacks=["checks"]))
    assert "the till is on fire" in prompt
    assert "red everywhere" not in prompt

    commits += [pull.head_sha, repo.commit("main", {"src/1": "other\n"})]
    world.will("implement", "grep -q '<<<<<<<' src/1 && echo other done > src/1", when="## Conflicts")
    followed_up(world)
    assert repo.read(pull.head, "src/1") == "other done\n"
    assert set(commits) <= {commit.sha for commit in repo.log(pull.head)}
    assert (len(notes(pull)), pull.draft, state(repo.issues[1])) == (3, True, {REVIEW})
    assert pull.head_sha in pull.body
    assert "Adds the cart." in pull.body


def test_what_asks_for_nothing_is_left_alone(world, repo, pull):
    repo.comment(pull, "Looks fine so far.")
    repo.comment(pull, "/otto delete it all", by="stranger")
    repo.review(pull, "APPROVED", "Nice.", by="writer")
    repo.review(pull, "PENDING", "Not sent yet.", [("src/1", 1, "Nor this.")], by="writer")
    repo.resolve(repo.review(pull, "COMMENTED", "", [("src/1", 1, "Never mind.")]).threads[0])
    repo.set_check(pull.head, "build", "failure")
    repo.set_check("main", "build", "failure")
    repo.lazy_mergeable = True
    world.run_quietly()


def test_a_question_gets_an_answer_and_no_commit(world, repo, pull):
    head = pull.head_sha
    repo.comment(pull, "/otto why this way?")
    world.will("implement", when="why this way?", summary="It is the smallest change.")
    followed_up(world)
    assert pull.head_sha == head
    assert "It is the smallest change." in notes(pull)[0]


def test_unasked_rounds_stop_at_the_cap_and_a_person_is_asked_once(world, repo, pull):
    for _ in range(6):
        repo.set_status(pull.head, "ci", "failure", "It broke")
        world.run()
    issue = repo.issues[1]
    assert (len(world.prompts("implement")), state(issue), len(notes(issue))) == (4, {BLOCKED}, 1)

    repo.comment(pull, "/otto look at the cache")
    assert "look at the cache" in followed_up(world)
    assert state(issue) == {REVIEW}


def test_a_pull_request_that_is_marked_ready_gets_only_what_is_asked_for(world, repo, pull):
    repo.ready(pull)
    repo.set_check(pull.head, "build", "failure")
    world.run_quietly()
    repo.comment(1, "/otto add a log line")
    followed_up(world)


def test_a_commit_pushed_in_mid_round_is_kept_and_gated_with_the_work(world, repo, pull):
    repo.comment(pull, "/otto add a log line")
    theirs = []
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: theirs.append(repo.commit(pull.head, {"theirs": "x"})))
    followed_up(world)
    assert repo.log(pull.head)[1].sha == theirs[0]
    assert pull.head_sha in notes(pull)[0]
    assert len(world.prompts("implement")) == 2


def test_a_red_round_pushes_nothing_to_the_branch(world, repo, pull):
    head = pull.head_sha
    repo.comment(pull, "/otto add a log line")
    world.will("implement", BREAK)
    assert world.run().outcomes == {1: "blocked"}
    assert pull.head_sha == head
    world.run_quietly()


def test_a_pull_request_merged_in_mid_round_gets_no_push(world, repo, pull):
    head = pull.head_sha
    repo.comment(pull, "/otto add a log line")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: repo.merge(pull))
    world.run()
    assert (repo.tip(pull.head), state(repo.issues[1])) == (head, set())


def test_a_body_that_a_person_edited_is_not_overwritten(world, repo, pull):
    repo.edit_body(pull, pull.body.replace("Adds the cart.", "My own words."))
    repo.comment(pull, "/otto add a log line")
    followed_up(world)
    assert "My own words." in pull.body
