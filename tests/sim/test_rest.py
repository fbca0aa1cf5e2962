import pytest
import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from github import Auth, GithubException, GithubIntegration

from tests import contract


def refusal(action, *arguments, **options):
    with pytest.raises(GithubException) as caught:
        action(*arguments, **options)
    return f"{caught.value.status} {caught.value.data}"


def test_the_issue_list_pages_and_holds_pull_requests_with_all_the_labels(hub, repo, api):
    for number in range(35):
        repo.open_issue(f"Issue {number}", labels=["a", "b"])
    repo.open_issue("Only one label", labels=["a"])
    repo.commit("topic", {"a": "1"})
    repo.label(repo.open_pull("topic", "Topic"), "A", "B")
    assert [issue.number for issue in api.get_issues(labels=["a", "b"])] == [37, *range(35, 0, -1)]
    assert len(hub.calls) == 2 and not hub.writes
    contract.check(hub.requests)


def test_a_stale_list_shows_old_labels_while_the_issue_is_current(hub, repo, send):
    issue = repo.open_issue("Cart")
    repo.list_lag = 4
    repo.unlabel(issue, "ulk:auto")
    assert len(send("GET", "issues?labels=ulk:auto").json()) == 1
    assert send("GET", "issues/1").json()["labels"] == []
    hub.sleep(4)
    assert send("GET", "issues?labels=ulk:auto").json() == []


def test_labels_and_comments_keep_to_githubs_rules(hub, repo, api):
    repo.open_issue("Cart")
    issue = api.get_issue(1)
    issue.add_to_labels("ULK:AUTO", "area/cart")
    assert repo.issues[1].labels == ["ulk:auto", "area/cart"]
    issue.remove_from_labels("area/cart")
    issue.create_comment("Hello").edit("Bye")
    assert "Label does not exist" in refusal(issue.remove_from_labels, "area/cart")
    assert "already_exists" in refusal(api.create_label, "Ulk:Auto", "ffffff")
    assert refusal(api.create_label, "x" * 51, "ffffff").startswith("422")
    assert refusal(issue.create_comment, "x" * 262_145).startswith("422")
    assert [(one.author, one.body) for one in repo.issues[1].comments] == [("maintainer", "Bye")]


def test_a_stranger_cannot_label(hub, repo, client):
    api = client(hub.token_for("stranger")).get_repo("acme/shop")
    issue = api.create_issue("Cart", labels=["ulk:auto"])
    assert refusal(issue.add_to_labels, "ulk:auto").startswith("403")
    assert refusal(api.get_collaborator_permission, "maintainer").startswith("403")
    assert repo.issues[1].labels == []


@pytest.mark.parametrize(
    ("login", "role", "shown"),
    [("a", "maintain", "write"), ("b", "triage", "read"), ("c", "none", "read"), ("d[bot]", "none", "none")],
)
def test_a_role_shows_as_a_coarser_permission(hub, api, login, role, shown):
    hub.user(login, role)
    assert api.get_collaborator_permission(login) == shown


def test_a_pull_request_is_refused_for_each_of_githubs_reasons(hub, repo, api):
    def create(head, **options):
        return api.create_pull("main", head, title="Topic", **options)

    repo.set_ref("same", "main")
    repo.commit("topic", {"a": "1"})
    repo.drafts = False
    assert "'field': 'head'" in refusal(create, "absent")
    assert "No commits between" in refusal(create, "same")
    assert "Draft pull requests are not supported" in refusal(create, "topic", draft=True)
    assert "too long" in refusal(create, "topic", body="x" * 65_537)
    pull = create("topic")
    assert "already exists" in refusal(create, "topic")
    assert "author" in refusal(pull.create_review_request, ["maintainer"])
    assert "collaborators" in refusal(pull.create_review_request, ["stranger"])
    assert list(repo.pulls) == [1]
    assert list(api.get_pulls(head="acme:other")) == []
    assert len(list(api.get_pulls(head="other"))) == 1


def test_approving_and_merging_really_work(hub, repo, api, send):
    for title in "abc":
        repo.open_issue(title)
    repo.commit("topic", {"a": "1", "README.md": None}, "This does not fix #2")
    pull = repo.open_pull("topic", "Topic", "Closes: #1, see #3", draft=True, by="otto[bot]")
    assert send("POST", "pulls/4/reviews", {"event": "APPROVE"}).json()["state"] == "APPROVED"
    assert refusal(api.get_pull(4).merge).startswith("405")
    repo.ready(pull)
    assert api.get_pull(4).merge(merge_method="squash").merged
    assert repo.paths("main") == ["a", "src/cart.py"]
    assert [issue.state for issue in repo.issues.values()] == ["closed", "closed", "open"]


def test_a_reply_joins_its_thread(repo, send):
    repo.commit("topic", {"a": "1"})
    [thread] = repo.review(repo.open_pull("topic", "Topic"), threads=[("a", 1, "Why?")], by="other").threads
    reply = send("POST", f"pulls/1/comments/{thread.comments[0].id}/replies", {"body": "Because."}).json()
    assert send("POST", f"pulls/1/comments/{reply['id']}/replies", {"body": "And."}).status_code == 422
    assert [comment.body for comment in thread.comments] == ["Why?", "Because."]
    assert send("GET", "pulls/1/comments").json()[-1] == reply
    assert send("GET", "pulls/1/comments?since=2999-01-01T00:00:00Z").json() == []


def test_relations_take_an_id_and_not_a_number(repo, send):
    parent, child = repo.open_issue("Parent"), repo.open_issue("Child")
    for path, field in [("sub_issues", "sub_issue_id"), ("dependencies/blocked_by", "issue_id")]:
        answers = [send("POST", f"issues/1/{path}", {field: id}) for id in (2, child.id, child.id)]
        assert [answer.status_code for answer in answers] == [404, 201, 422]
    assert parent.sub_issues == parent.blockers == [child]


def test_what_has_moved_or_gone_takes_no_write(hub, repo, send):
    for title in "abc":
        repo.open_issue(title)
    repo.delete_issue(1)
    repo.transfer(2, hub.create("acme/other"))
    assert [send("GET", f"issues/{number}").status_code for number in (1, 2, 3, 4)] == [410, 301, 200, 404]
    repo.rename("acme/store")
    assert send("GET", "issues?state=all").headers["Location"].endswith(f"/{repo.id}/issues?state=all")
    assert send("POST", "issues/3/comments", {"body": "a"}).status_code == 307
    repo.archive()
    assert send("POST", "/repos/acme/store/issues/3/comments", {"body": "a"}).status_code == 403
    assert repo.issues[3].comments == []


def test_an_unchanged_list_is_free_until_the_quota_is_gone(hub, repo, send, ask):
    hub.limits = {"core": 2, "graphql": 0}
    known = {"If-None-Match": send("GET", "issues").headers["ETag"]}
    again = send("GET", "issues", headers=known)
    assert (again.status_code, again.headers["x-ratelimit-remaining"]) == (304, "1")
    assert send("GET", "issues", token=hub.token_for("maintainer"), headers=known).status_code == 200
    assert send("GET", "issues").status_code == 403
    assert ask("url")["errors"][0]["type"] == "RATE_LIMITED"
    hub.sleep(3600)
    assert send("GET", "issues").status_code == 200


def test_an_app_mints_a_token_that_expires(hub, repo, send):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    app = GithubIntegration(auth=Auth.AppAuth(hub.install_app(), key.decode()), base_url=hub.url)
    token = app.get_access_token(app.get_repo_installation("acme", "shop").id).token
    assert token.startswith("ghs_") and len(token) > 100 and not hub.writes
    assert send("GET", "/user", token=token).status_code == 403
    assert send("POST", "issues", {"title": "a"}, token).json()["user"]["login"] == "otto[bot]"
    hub.sleep(3600)
    assert send("GET", "issues", token=token).status_code == 401
    contract.check(hub.requests)


def test_without_checks_a_token_still_reaches_the_log_of_a_job(hub, repo, send):
    token, sha = hub.token_for("maintainer", lacks=["checks"]), repo.sha("main")
    repo.set_check(sha, "test", "failure", log="1 failed")
    assert "Resource not accessible" in send("GET", f"commits/{sha}/check-runs", token=token).text
    assert send("GET", f"commits/{sha}/check-runs").json()["check_runs"][0]["conclusion"] == "failure"
    assert send("GET", f"commits/{sha}/status", token=token).json()["state"] == "pending"
    [run] = send("GET", f"actions/runs?head_sha={sha}", token=token).json()["workflow_runs"]
    [job] = send("GET", f"actions/runs/{run['id']}/jobs", token=token).json()["jobs"]
    link = send("GET", f"actions/jobs/{job['id']}/logs", token=token).headers["Location"]
    with requests.Session() as session:
        session.trust_env = False
        assert session.get(link).text == "1 failed"
        assert session.get(link, headers={"Authorization": f"token {token}"}).status_code == 401
    hub.revoke(token)
    assert send("GET", "issues", token=token).status_code == 401


def test_a_deployment_with_the_defaults_merges_or_is_refused(repo, send):
    before = repo.commit("topic", {"a": "1"})
    repo.commit("main", {"b": "2"})
    assert send("POST", "deployments", {"ref": "topic"}).status_code == 202
    assert repo.sha("topic") != before
    repo.set_status("topic", "ci", "failure")
    assert send("POST", "deployments", {"ref": "topic"}).status_code == 409
    for _ in range(2):
        made = send("POST", "deployments", {"ref": "topic", "environment": "qa", "required_contexts": []})
        send("POST", f"deployments/{made.json()['id']}/statuses", {"state": "success"})
    assert [deployment.state for deployment in repo.deployments] == ["inactive", "success"]
