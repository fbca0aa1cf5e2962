import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.errors import Refused
from otto.workspace.mirror import LEASE
from otto.workspace.push import admit
from tests.workspace.origin import MAIN, git

BRANCH, WORK = "refs/heads/otto/fix", "refs/otto/work/5"


def test_nothing_gets_past_the_one_push(origin, lease, fix):
    before = origin.refs()
    refs = [MAIN, "main", "otto/fix", "refs/tags/otto/x", "refs/heads/otto", "refs/heads/otto/", "--mirror"]
    refs += ["refs/heads/otto/base", "refs/heads/otto/BASE", "refs/heads/ottoman", LEASE, f"{LEASE}/x"]
    refs += [f"+{BRANCH}", f"{BRANCH}:{MAIN}", f"{BRANCH} {MAIN}", f"{BRANCH}\n", "refs/heads/otto/../main"]
    refs += ["refs/otto/*", "refs/otto//x", "refs/otto/x.lock", ""]
    commits = [None, "", "0" * 40, f"+{fix}", f"{fix}:{MAIN}", f"{fix}\n", "HEAD", "--force"]

    for update in [*({ref: fix} for ref in refs), *({BRANCH: commit} for commit in commits)]:
        with pytest.raises(Refused):
            lease.push({WORK: fix, **update})
    assert origin.refs() == before


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["refs/heads/otto/", "refs/otto/", "base", *"+:.*/ \n^x-"]), max_size=5))
def test_an_admitted_refspec_names_one_ref_of_ottos_and_forces_no_branch(parts):
    try:
        [refspec] = admit({"refs/heads/otto/" + "".join(parts): "a" * 40}, ["otto/base"])
    except Refused:
        return
    source, target = refspec.split(":")
    assert (source, git("/", "check-ref-format", "--normalize", target)) == ("a" * 40, target)
    assert target != "refs/heads/otto/base"


def test_a_branch_only_moves_forward(origin, mirror, lease, base, fix):
    lease.push({BRANCH: fix})
    with pytest.raises(Refused, match="non-fast-forward"):
        lease.push({BRANCH: base, WORK: fix})
    theirs = origin.commit({"theirs": "x"}, BRANCH)
    with pytest.raises(Refused, match="fetch first"):
        lease.push({BRANCH: fix})

    assert origin.refs()[BRANCH] == theirs
    assert WORK not in origin.refs()


def test_private_refs_may_be_replaced_and_deleted_twice(origin, lease, base, fix):
    for commit in (fix, base, None, None):
        lease.push({WORK: commit})
        assert origin.refs().get(WORK) == commit


def test_a_rejection_is_passed_on_once_and_the_lease_stays_usable(tmp_path, origin, lease, fix):
    hook = origin.hook("pre-receive", f"echo >> {tmp_path}/tries; echo 'GH013: rule violations' >&2; exit 1")
    with pytest.raises(Refused, match="GH013: rule violations"):
        lease.push({BRANCH: fix})
    assert (tmp_path / "tries").read_text() == "\n"

    hook.unlink()
    lease.push({WORK: fix})
    assert origin.refs()[WORK] == fix


def test_a_refused_lease_is_not_mistaken_for_another_otto(origin, new_lease):
    origin.hook("pre-receive", "echo 'No custom refs' >&2; exit 1")
    with pytest.raises(Refused, match="No custom refs"):
        new_lease().take()


def test_without_atomic_pushes_the_lease_moves_first(tmp_path, origin, lease, fix):
    git(origin.bare, "config", "receive.advertiseAtomic", "false")
    origin.hook("pre-receive", f"cut -d' ' -f3 >> {tmp_path}/order")
    lease.push({BRANCH: fix})
    assert (tmp_path / "order").read_text().split() == [LEASE, BRANCH]


def test_a_push_whose_answer_is_lost_is_not_sent_again(tmp_path, origin, lease, fix):
    cut = f'[ "$1" = committed ] && grep -q {BRANCH} && kill -9 $PPID; exit 0'  # its own receive-pack
    origin.hook("reference-transaction", cut)
    origin.hook("pre-receive", f"echo >> {tmp_path}/tries")
    lease.push({BRANCH: fix})

    assert origin.refs()[BRANCH] == fix
    assert (tmp_path / "tries").read_text() == "\n"
