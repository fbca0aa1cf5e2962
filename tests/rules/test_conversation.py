import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.model.ledger import TicketState
from otto.model.tickets import Comment, Event, Label, Ticket
from otto.rules import addresses, checks, conversation, dependencies
from otto.rules.conversation import Passage
from otto.rules.praise import is_praise
from otto.rules.trust import People
from otto.text import ci_log
from otto.text.conversation import fit

PRAISE = [
    "LGTM",
    "lgtm!\r\n",
    "Looks good to me, thanks @otto-bot 🎉",
    "👍🏽",
    "+1",
    ":shipit:",
    "Sieht gut aus, danke!",
    "Merci beaucoup !",
    "Спасибо, отлично",
    "\uff2c\uff27\uff34\uff2dです。ありがとうございます",
    "看起来不错\uff0c谢谢",
]


@pytest.mark.parametrize("text", PRAISE)
def test_praise_is_known_as_people_type_it(text):
    assert is_praise(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "LGTM?",
        "not great",
        "ok...",
        "👎",
        "-1",
        "`ok`",
        "great work around",
        "Thanks, but no",
        "不是很好",
        "@bob",
    ],
)
def test_what_is_in_doubt_is_feedback(text):
    assert not is_praise(text)


@given(
    st.sampled_from(PRAISE), st.sampled_from(["rename it", "aber warum", "请改名", "テストも", "x", "1", "?"])
)
def test_praise_swallows_no_request(praise, request):
    assert not is_praise(f"{praise} {request}")
    assert not is_praise(f"{request}, {praise}")


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("Depends on #1, #2 and GH-3", "#1 #2 #3"),
        ("**Blocked by:** Acme/Shop#1 & other/lib#2", "#1 other/lib#2"),
        (
            "depends on https://github.com/acme/shop/pull/1#issuecomment-77, <https://github.com/a/b/issues/2>",
            "#1 a/b#2",
        ),
        ("Depends on [the parser](https://github.com/acme/shop/issues/1).", "#1"),
        (
            "### Depends on\r\n\r\n- [x] #1 (the parser)\r\n- a release\r\n* #2\r\n\r\n### Related\r\n- #3",
            "#1 #2",
        ),
        ("Depends on:\n1. #1\n2. #2\n\nSee also\n- #3", "#1 #2"),
        ("### Depends on\n\n#1, #2\n\n### Notes\n\n#3", "#1 #2"),
        ("### Depends on\n\n_No response_\n\n#3 is alike.", ""),
        ("Depends on #1, unlike #2\n- #3", "#1"),
        ("Depends on the locale, see #1\n<!-- Depends on #2 -->\n```\nDepends on #3\n```", ""),
        ("Depends on #9", ""),
    ],
)
def test_dependencies_are_read_as_people_write_them(body, names):
    found = dependencies.depends_on(Ticket(9, "T", body, repo="acme/shop"))
    assert " ".join(f"{repo}#{number}" for repo, number in found) == names


ID = "0f8fad5b-d9cb-469f-a165-70867728950e"


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (f"https://github.com/user-attachments/assets/{ID}", "attachment"),
        ("https://github.com/user-attachments/files/12/a%20b.log", "attachment"),
        (f"https://github.com/acme/shop/assets/5/{ID}", "attachment"),
        ("https://github.com/acme/shop/files/12/a.zip", "attachment"),
        ("https://user-images.githubusercontent.com/1/2-a.png", "attachment storage"),
        ("https://github-production-user-asset-6210df.s3.amazonaws.com/1/2.png?X=1", "storage"),
        ("https://objects.githubusercontent.com/x", "storage"),
        ("http://github.com/user-attachments/files/12/a.log", ""),
        ("https://github.com.example.com/user-attachments/files/12/a.log", ""),
        ("https://github.com@example.com/user-attachments/files/12/a.log", ""),
        ("https://example.com\\.githubusercontent.com/x", ""),
        ("https://github.com/user-attachments/files/12/../../../settings", ""),
        ("https://github.com/acme/secret/raw/main/key", ""),
        ("https://example.s3.amazonaws.com/x", ""),
    ],
)
def test_only_githubs_own_addresses_count(address, kind):
    home = "https://github.com/acme/shop"
    found = addresses.is_attachment(address, home), addresses.is_storage(address, home)
    assert found == ("attachment" in kind, "storage" in kind)


def job(*steps):
    lines = ["Current runner version: '2.3'", "##[group]Operating System", "Ubuntu", "##[endgroup]"]
    for command, *output in steps:
        lines += [
            f"##[group]Run {command}",
            f"\x1b[36;1m{command}\x1b[0m",
            "shell: bash",
            "##[endgroup]",
            *output,
        ]
    lines += ["Post job cleanup.", *["[command]/usr/bin/git config --unset-all error.key"] * 60]
    return "\ufeff" + "".join(f"2030-01-02T03:04:05.1234567Z {line}\r\n" for line in lines)


def test_a_log_is_cut_to_its_failing_step():
    passing = [f"tests/test_a.py::test_raises[ValueError-{number}] PASSED [ 10%]" for number in range(200)]
    failure = ["E   assert '1.0 kB' == '1.0 MB'", *["a trace"] * 300, "1 failed"]
    log = job(
        ["pip install .", "ERROR: pip's resolver complains"],
        ["pytest -v", *passing, *failure, "##[error]Process completed with exit code 1."],
        ["codecov", "uploading"],
    )
    shown = ci_log.shown(ci_log.failed_steps(log), 4000)
    assert shown.startswith("Run pytest -v\n")
    assert shown.endswith("1 failed\nProcess completed with exit code 1.")
    assert "'1.0 kB' == '1.0 MB'" in shown
    assert not any(text in shown for text in ("2030", "resolver", "uploading", "unset-all", "shell:"))


@pytest.mark.parametrize(
    ("name", "step", "need"),
    [
        ("label", ["a/b@v5", "##[error]Label error. Requires exactly 1 of: changelog: Added"], "label"),
        ("policy", ["./check", "##[error]The PR must have a changelog: label"], "label"),
        ("main", ["amannn/action-semantic-pull-request@v5", "##[error]No release type found"], "title"),
        ("license/cla", None, "signature"),
        ("WIP", None, "ready"),
        ("test", ["pytest", "##[error]The runner has received a shutdown signal."], "runner"),
        ("changelog", ["./check", "##[error]The PR needs an entry in CHANGES.md, or the label skip"], None),
        ("lint", ["eslint", "##[error]A form label must be associated with a control."], None),
        ("test-labels", ["pytest", "##[error]Process completed with exit code 1."], None),
        ("labels", ["pytest", "tests/test_labels.py:3: in test", "##[error]Exit code 1."], None),
        ("approval tests", None, None),
        ("build", None, None),
    ],
)
def test_only_a_check_about_the_pull_request_itself_is_beyond_a_commit(name, step, need):
    assert checks.need_of(name, ci_log.failed_steps(job(step) if step else "")) == need


said = st.tuples(
    st.sampled_from(["writer", "reporter", "stranger"]),
    st.sampled_from(["Hello", "/otto go", "<!-- otto:note 1 -->\nHello"]),
    st.integers(0, 12),
    st.booleans(),
)


@given(st.lists(said, max_size=8), st.sampled_from(["writer", "stranger"]), st.integers(1, 9))
def test_nothing_is_read_that_a_writer_cannot_have_seen(rows, labeller, labelled):
    comments = tuple(Comment(at, who, body, at, *rest) for at, (who, body, *rest) in enumerate(rows, start=1))
    events = (Event("labeled", labeller, labelled, Label.AUTO),)
    state = TicketState(Ticket(1, "T", author="reporter", comments=comments, events=events))
    words = [c.at for c in comments if (c.author, c.body, c.hidden) == ("writer", "/otto go", False)]
    last_word = max([*words, labelled if labeller == "writer" else 0])
    for passage in conversation.of_ticket(state, People("otto[bot]", frozenset({"writer"}))):
        comment = passage.comment
        was_seen = comment.author == "reporter" and max(comment.at, comment.edited) < last_word
        assert passage.is_read == ((comment.author == "writer" or was_seen) and not comment.hidden)


@given(st.lists(st.integers(1, 20_000), min_size=1, max_size=12), st.integers(2500, 50_000))
def test_comments_fit_their_room_with_the_first_and_the_last_kept(sizes, room):
    passages = [Passage(Comment(n, "w", "x " * size, node=str(n)), "writer") for n, size in enumerate(sizes)]
    quotes = fit(passages, room)
    assert sum(len(each.text) + len(each.heading) for each in quotes) <= room
    assert (quotes[0].node, quotes[-1].node) == ("0", str(len(sizes) - 1))
