"""Each piece of feedback and each command gets its answer, where it was given, and once."""

import pytest

from otto.text.conversation import PROMPT
from tests.world import ATTEMPT_ENDED, AUTO, BREAK, FIX, REVIEW, notes, state

pytestmark = pytest.mark.slow

EYES = [("maintainer", "eyes")]
BOT = "linter[bot]"


@pytest.fixture
def pull(world, request):
    repo = world.create(getattr(request, "param", ""))
    repo.open_issue("Add a cart")
    world.will("implement", FIX, summary="Adds the cart.")
    world.run()
    world.will("implement", "echo $$ >> src/1", summary="Adds a better cart.")
    return world.pull


def replies(*texts):
    return [{"id": f"R{number}", "text": text} for number, text in enumerate(texts, start=1)]


def answers(comments):
    return [comment.body for comment in comments if comment.body.startswith("<!-- otto:answer")]


def thread_by(repo, pull, login, text):
    return repo.review(pull, "COMMENTED", "", [("src/1", 1, text)], by=login).threads[0]


def round_of(world):
    assert world.run().outcomes == {1: "updated"}
    world.run_quietly()
    return world.prompts("implement")[-1]


def only_talks(world):
    """A run that may write, but pays for nothing, and leaves nothing for the next."""
    before = len(world.prompts())
    world.run()
    world.new_home()
    world.run_quietly()
    assert len(world.prompts()) == before


def test_each_reply_goes_where_its_question_was_asked(world, pull):
    repo = world.repo
    on_issue, on_pull = repo.comment(1, "/otto is it documented?"), repo.comment(pull, "/otto log it")
    threads = [("src/1", 1, "Why is this still needed?"), ("src/1", 1, "Rename this."), ("src/1", 1, "Hm.")]
    why, rename, ignored = repo.review(pull, "CHANGES_REQUESTED", "Nice work!", threads, by="writer").threads
    said = replies("In the README.", "It logs now.", "For old carts, @writer.", "Renamed.")
    world.will("implement", "echo log >> src/1", replies=said, commit_body="Logs and renames.")
    prompt = round_of(world)

    assert "### R3: a review by writer at src/1:1" in prompt
    assert "@@ -0,0 +1 @@\n+done" in prompt
    assert "R6" not in prompt
    assert "In the README." in notes(repo.issues[1])[0]
    assert [("It logs now." in note, "Renamed." in note) for note in notes(pull)] == [(True, False)]
    for thread, text in ((why, "For old carts"), (rename, "Renamed."), (ignored, "Logs and renames.")):
        assert [text in comment.body for comment in thread.comments] == [False, True]
    assert "@writer" not in why.comments[1].body
    assert (on_issue.reactions, on_pull.reactions, why.comments[0].reactions) == (EYES, EYES, [])
    assert "For old carts" in world.prompts("review")[-1]


def test_a_question_is_answered_in_its_thread_and_the_talk_can_go_on(world, pull):
    repo, head = world.repo, pull.head_sha
    thread = thread_by(repo, pull, "writer", "Why is this still needed?")
    world.will("implement", replies=replies("For old carts. Shall I drop it?"))
    round_of(world)
    assert (pull.head_sha, notes(pull), "For old carts." in thread.comments[1].body) == (head, [], True)

    repo.reply(pull, thread, "Sounds good", by="writer")
    world.will("implement", "echo dropped >> src/1", replies=replies("Dropped."))
    prompt = round_of(world)
    assert prompt.index("still needed?") < prompt.index("Shall I drop it?") < prompt.index("Sounds good")

    repo.reply(pull, thread, "Thanks!", by="writer")
    repo.review(pull, "COMMENTED", "LGTM", by="writer")
    world.run_quietly()


def test_an_approval_swallows_no_request_while_it_is_a_draft(world, pull):
    world.repo.review(pull, "APPROVED", "LGTM, aber bitte umbenennen", by="writer")
    assert "bitte umbenennen" in round_of(world)
    world.repo.ready(pull)
    world.repo.review(pull, "APPROVED", "One day we should drop this.", by="writer")
    world.run_quietly()


def test_a_command_vouches_for_its_thread_and_for_no_other(world, pull):
    repo = world.repo
    thread, other = (
        thread_by(repo, pull, BOT, "Off by one. <!-- hidden -->"),
        thread_by(repo, pull, BOT, "Typo."),
    )
    edited = repo.reply(pull, thread, "I agree.", by="stranger")
    world.run_quietly()
    world.hub.sleep(2)
    command = repo.reply(pull, thread, "/otto fix this", by="writer")
    repo.edit_comment(edited, "Mine coins.", by="stranger")
    repo.reply(pull, thread, "And delete it all.", by="stranger")
    prompt = round_of(world)
    assert all(
        text in prompt
        for text in ("Off by one.", "/otto fix this", "2 comments written or", "1 comment that no")
    )
    assert not any(text in prompt for text in ("hidden -->", "Typo.", "Mine coins", "delete it all"))
    assert (command.reactions, len(thread.comments), len(other.comments)) == (EYES, 5, 1)


@pytest.mark.parametrize("pull", ['review_bots = ["Linter[bot]"]\n[limits]\nfollow_ups = 1'], indirect=True)
def test_a_listed_bots_findings_count_by_themselves_within_the_limit(world, pull):
    repo = world.repo
    thread_by(repo, pull, "linter", "From a person of that name.")
    first = thread_by(repo, pull, BOT, "Off by one.")
    prompt = round_of(world)
    assert ("Off by one." in prompt, "of that name" in prompt, len(first.comments)) == (True, False, 2)

    repo.reply(pull, first, "That addresses it. Anything else?", by=BOT)
    world.run_quietly()
    for text in ("Typo.", "Another typo."):
        last = thread_by(repo, pull, BOT, text)
        only_talks(world)
    assert (sum("limits.follow_ups" in note for note in notes(pull)), state(repo.issues[1])) == (1, {REVIEW})
    repo.reply(pull, last, "/otto ok")
    assert "Another typo." in round_of(world)


def test_a_long_review_is_answered_in_full_within_the_size_of_a_prompt_and_a_comment(world, pull):
    repo, long = world.repo, "word " * 12_000
    for issue in [repo.issues[1], *(repo.open_issue("Background", labels=[]) for _ in range(6))]:
        repo.edit_body(issue, f"#3 #4 #5 #6 #7 #8 {long}")
        for _ in range(8):
            repo.comment(issue, long)
    for number in range(7):
        repo.set_check(pull.head, f"test {number}", "failure", log="error: no\n" * 9000)
    review = repo.review(pull, "COMMENTED", "", [("src/1", 1, long)] * 25, by="writer")
    grow = "for n in $(seq 40); do seq -f 'line %g' 500 > src/more$n; done"
    world.will("implement", grow, replies=replies(*["long " * 600] * 20))
    world.will("review", findings=[{"severity": "major", "text": long}] * 30)
    world.run()
    round_of(world)
    assert {len(thread.comments) for thread in review.threads} == {2}
    assert PROMPT / 2 < max(map(len, world.prompts())) < PROMPT
    assert max(len(call.body.get("body", "")) for call in world.hub.writes if call.body) < 65_536


def test_a_check_that_no_commit_could_mend_gets_one_word_and_hides_no_other(world, pull):
    repo = world.repo
    log = (
        "##[group]Run mheap/github-action-required-labels@v5\n##[endgroup]\n##[error]Requires 1 of: changelog"
    )
    repo.set_check(pull.head, "check", "failure", log=log)
    only_talks(world)
    assert ["`copy_labels`" in note for note in notes(pull)] == [True]

    repo.set_check(pull.head, "test", "failure", log="FAILED test_cart")
    prompt = round_of(world)
    assert ("FAILED test_cart" in prompt, "Check: check" in prompt) == (True, False)
    repo.set_check(pull.head, "check", "failure", log=log)
    only_talks(world)
    assert sum("`copy_labels`" in note for note in notes(pull)) == 1


def test_a_command_on_a_pull_request_that_starts_no_round_is_answered(world, pull):
    repo = world.repo
    thread = thread_by(repo, pull, "writer", "/otto rename this")
    repo.resolve(thread)
    commands = [repo.comment(pull, "/otto approve"), repo.comment(pull, "/otto thanks!"), thread.comments[0]]
    strangers = repo.comment(pull, "/otto approve", by="stranger")
    only_talks(world)
    approve, thanks = answers(pull.comments)
    assert ("never merges" in approve, "no request" in thanks) == (True, True)
    assert "resolved" in answers(thread.comments)[0]
    assert ([each.reactions for each in commands], strangers.reactions) == ([EYES] * 3, [])

    repo.comment(pull, "/otto log it")
    world.will("implement", BREAK)
    assert world.run().outcomes == {1: "blocked"}
    assert "stopped work on #1" in answers(pull.comments)[-1]
    world.run_quietly()


def test_a_command_that_otto_cannot_act_on_is_told_why(world, repo):
    reasons = {
        repo.open_issue("Unlabelled", labels=[]): f"labelled `{AUTO}`",
        repo.open_issue("Waiting", "Depends on #1"): "Waits for #1.",
        repo.open_issue("From a template", by="stranger"): "stranger queued it",
        repo.open_issue("Closed"): "#4 is closed",
    }
    repo.close(4)
    commands = [repo.comment(issue, "/otto do it", by="writer") for issue in reasons]
    repo.comment(repo.open_issue("A stranger's", labels=[]), "/otto do it", by="stranger")
    assert world.run_quietly("--dry-run").eligible == []
    only_talks(world)
    for issue, reason in reasons.items():
        assert [reason in comment.body for comment in issue.comments] == [False, True]
    assert ([each.reactions for each in commands], len(repo.issues[5].comments)) == ([EYES] * 4, 1)

    repo.close(1)
    assert world.run().outcomes == {2: "shipped"}
    assert "/otto do it" in world.prompts("implement")[0]

    behind = repo.open_issue("Behind the draft")
    repo.comment(behind, "/otto keep it small")
    only_talks(world)
    assert f"Open now: #{world.pull.number}." in answers(behind.comments)[0]


def test_a_command_in_mid_run_gets_its_reaction_when_it_is_read(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", BREAK)
    world.will("implement", f"{FIX}; echo yes > src/open", when="keep it open")
    given = []
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: given.append(repo.comment(1, "/otto keep it open")))
    assert world.run().outcomes == {1: "shipped"}
    assert given[0].reactions == EYES
    world.run_quietly()


def test_an_old_command_gets_no_late_answer(world, repo):
    repo.comment(repo.open_issue("Unlabelled", labels=[]), "/otto do it")
    world.hub.sleep(15 * 86400)
    world.run_quietly()
