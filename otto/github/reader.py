"""What Otto reads from GitHub, in as few requests as it can."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from otto.github import parse, queries, rulesets
from otto.github.client import Client, TooHeavy
from otto.github.parse import Node, nodes
from otto.model.errors import Outage
from otto.model.tickets import (
    PULL_LABELS,
    STATES,
    Comment,
    IssueState,
    Label,
    ListedPull,
    Pull,
    Repository,
    Ticket,
)
from otto.rules import markers

T = TypeVar("T")
MAX_TICKETS = 20_000
_WRITER = {"ADMIN", "MAINTAIN", "WRITE"}
_OPTIONAL = {"collaborators", "commits", "history"}
# How many of one ticket's commenters are asked about one by one, so that a crowd cannot use up the quota.
_MOST_ACQUAINTED, _MOST_STRANGERS = 20, 2


class Reader:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.me = ""
        self.url, self.is_private = "", False  # of the repository, once the backlog is read
        self._spelling: dict[str, str] = {}  # labels as this repository writes them
        self._writers: dict[str, bool] = {"": False}
        self._collaborators: Literal["listed", "in-part", "hidden"] = "hidden"  # by the first query
        self._searched: set[str] = set()
        self._lacks: set[str] = set()  # optional fields that this server or token cannot serve
        self._rulesets: list[rulesets.Ruleset] | None = None  # if the first query showed them all
        self._page = 100

    def now(self) -> float:
        return self.client.now()

    def backlog(self, files: Sequence[str]) -> tuple[Repository, list[Ticket]]:
        data = self._backlog_page(files, None)
        repo = data["repository"]
        stored = {label["name"].lower(): label["name"] for label in nodes(repo["labels"])}
        if any(stored.get(label, label) != self._spelt(label) for label in Label):
            self._spelling |= stored  # the filter is not documented to ignore letter case
            return self.backlog(files)
        repository = self._repository(data, files)
        # A closed issue may have lost its state label to a person, and still have a release to come.
        closed = {node["number"]: node for node in nodes(repo["closed"]) + nodes(repo["lately"])}
        addressed = [node for node in nodes(repo["active"]) if _is_addressed_without_a_label(node)]
        tickets, page = [*map(self._ticket, [*closed.values(), *addressed])], repo["open"]
        while True:
            tickets += map(self._ticket, nodes(page))
            if not page["pageInfo"]["hasNextPage"]:
                return replace(repository, labels=frozenset(stored)), tickets
            if len(tickets) >= MAX_TICKETS:
                raise Outage(f"More than {MAX_TICKETS:,} open issues carry Otto's labels. Take some off.")
            page = self._backlog_page((), page["pageInfo"]["endCursor"])["repository"]["open"]

    def tickets(self, numbers: Iterable[int]) -> dict[int, Ticket]:
        found: dict[int, Ticket] = {}
        for batch in _batches(numbers, 25):
            repo = self._read(lambda: queries.tickets(batch, without=self._lacks))["repository"]  # noqa: B023
            found |= {node["number"]: self._ticket(node) for node in repo.values() if node}
        return found

    def issue_states(self, issues: Iterable[tuple[str, int]]) -> dict[tuple[str, int], IssueState]:
        found: dict[tuple[str, int], IssueState] = {}
        for batch in _batches(issues, 1000):
            numbers = defaultdict(list)
            for repo, number in batch:
                numbers[repo].append(number)
            names: dict[str, Any] = {}
            for index, repo in enumerate(numbers):
                names[f"owner{index}"], names[f"name{index}"] = (repo or self.client.repo).split("/")
            data = self.client.query(queries.states(list(numbers.values())), **names).data.get("data") or {}
            for index, repo in enumerate(numbers):
                for number in numbers[repo]:
                    if issue := (data.get(f"r{index}") or {}).get(f"n{number}"):
                        found[repo, number] = "closed" if issue["closed"] else "open"
        return found

    def rendered(self, texts: Collection[str]) -> str:
        """The HTML of issues and comments, given their nodes."""
        data = self._data(self.client.query(queries.RENDERED, ids=list(texts)))
        return "\n".join(node.get("bodyHTML", "") for node in nodes(data))

    def pulls(self, branches: Iterable[str]) -> dict[str, list[Pull]]:
        found = {}
        for batch in _batches(branches, 20):
            names: dict[str, Any] = {f"b{index}": branch for index, branch in enumerate(batch)}
            repo = self._data(self.client.query(queries.pulls(len(batch)), **names))["repository"]
            for alias, branch in names.items():
                own = (node for node in nodes(repo[alias]) if not node["isCrossRepository"])
                found[branch] = [parse.pull(node) for node in own]
        return found

    def otto_pulls(self) -> list[ListedPull]:
        repo = self._data(self.client.query(queries.OTTO_PULLS, labels=[PULL_LABELS[0]]))["repository"]
        labelled = {node["number"] for node in nodes(repo["labelled"])}
        listed = {node["number"]: node for node in nodes(repo["labelled"]) + nodes(repo["open"])}
        return [
            ListedPull(
                number, node["headRefName"], parse.login(node["author"]), node["body"], number in labelled
            )
            for number, node in listed.items()
            if node["headRefName"].startswith("otto/") and not node["isCrossRepository"]
        ]

    def writers(self, logins: Collection[str]) -> frozenset[str]:
        for login in self._unknown(logins):
            answer = self.client.get(f"/collaborators/{quote(login, safe='')}/permission")
            if answer.status not in (200, 404):
                raise Outage(
                    f"GitHub would not say who may write ({answer.message}). The token needs push access."
                )
            self._writers[login] = answer.status == 200 and answer.data["permission"].upper() in _WRITER
            if self._writers[login] and self._collaborators == "listed":  # so the list hides some
                self._collaborators = "hidden"
        return self._known_writers(logins)

    def writers_among(self, comments: Sequence[Comment], *, thorough: bool) -> frozenset[str]:
        if thorough or self._collaborators == "hidden":
            newest = sorted(comments, key=lambda comment: comment.at, reverse=True)
            unsure = [c for c in newest if not self._writers.get(c.author) and not c.author.endswith("[bot]")]
            acquainted = list(dict.fromkeys(c.author for c in unsure if c.acquainted))
            strangers = list(dict.fromkeys(c.author for c in unsure if not c.acquainted))
            self.writers([*acquainted[:_MOST_ACQUAINTED], *strangers[:_MOST_STRANGERS]])
        return self._listed_writers({comment.author for comment in comments})

    def _listed_writers(self, logins: Collection[str]) -> frozenset[str]:
        unlisted = [login for login in self._unknown(logins) if login not in self._searched]
        for batch in _batches(unlisted if self._collaborators == "in-part" else (), 500):
            names: dict[str, Any] = {f"u{index}": login for index, login in enumerate(batch)}
            repo = self._data(self.client.query(queries.collaborators(len(batch)), **names))["repository"]
            for alias in names:
                self._note_collaborators(repo[alias])
            self._searched.update(batch)
        return self._known_writers(logins)

    def _unknown(self, logins: Collection[str]) -> list[str]:
        """A bot holds no role, so nobody need ask."""
        return sorted(login for login in logins if login not in self._writers and not login.endswith("[bot]"))

    def _known_writers(self, logins: Collection[str]) -> frozenset[str]:
        return frozenset(login for login in logins if self._writers.get(login))

    def _note_collaborators(self, connection: Node | None) -> None:
        for edge in filter(None, (connection or {}).get("edges") or ()):
            self._writers[edge["node"]["login"]] = edge["permission"] in _WRITER

    def _spelt(self, label: str) -> str:
        return self._spelling.get(label, label)

    def _backlog_page(self, files: Sequence[str], after: str | None) -> Any:
        variables: dict[str, Any] = {"labels": [self._spelt(label) for label in Label], "after": after}
        while True:
            if after is None:
                variables |= {"states": [self._spelt(label) for label in STATES], "few": min(self._page, 50)}
            try:
                return self._read(
                    lambda: queries.backlog(files, first_page=after is None, without=self._lacks),
                    shrinks=self._page > 3,
                    size=self._page,
                    **variables,
                )
            except TooHeavy:
                if self._page <= 3:
                    raise
                self._page //= 2

    def _read(self, document: Callable[[], str], **variables: Any) -> Any:
        answer = self.client.query(document(), **variables)
        while not (answer.data.get("data") or {}).get("repository"):
            named = set(filter(None, map(queries.optional_field, answer.data.get("errors", ()))))
            if named <= self._lacks:
                break
            self._lacks |= named
            answer = self.client.query(document(), **variables)
        return self._data(answer)

    def _data(self, answer: Any) -> Any:
        data = answer.data.get("data") or {}
        errors = [error for error in answer.data.get("errors", ()) if not queries.optional_field(error)]
        if not data.get("repository"):
            # An organisation's single sign-on or list of addresses, for one, comes with its own remedy.
            reasons = [error["message"] for error in errors if error.get("type") == "FORBIDDEN"]
            advice = " ".join(reasons) or "Check the name, and that the token has access to it."
            raise Outage(f"GitHub shows no repository {self.client.repo} to this token. {advice}")
        # A refused field comes back empty, and would read as "there is none". Otto can do without a few.
        for error in errors:
            if error.get("type") == "FORBIDDEN" and _OPTIONAL.isdisjoint(error.get("path", ())):
                raise Outage(
                    f"GitHub refused a read: {error['message']}. The token needs Contents, "
                    "Issues and Pull requests."
                )
        return data

    def _repository(self, data: Node, files: Sequence[str]) -> Repository:
        repo, viewer = data["repository"], data["viewer"]
        name = self.client.repo = repo["nameWithOwner"]
        if repo["isArchived"]:
            raise Outage(
                f"{name} is archived, so nothing can be written to it. Unarchive it, "
                "or take it off Otto's list."
            )
        if not repo["defaultBranchRef"]:
            raise Outage(f"{name} has no commits yet. Push a first one.")
        self.me, self.url, self.is_private = viewer["login"], repo["url"], repo["isPrivate"]
        self._rulesets = rulesets.listed_in(repo)
        self._note_collaborators(repo["collaborators"])
        if listing := repo["collaborators"]:
            is_whole = not listing["pageInfo"]["hasNextPage"] and all(listing["edges"] or [None])
            self._collaborators = "listed" if is_whole else "in-part"
        blobs = {path: repo[f"file{index}"] or {} for index, path in enumerate(files)}
        return Repository(
            name=name,
            url=repo["url"],
            default_branch=repo["defaultBranchRef"]["name"],
            login=self.me,
            email=f"{viewer['databaseId']}+{self.me}@users.noreply.github.com",
            labels=frozenset(),
            root=frozenset(entry["name"] for entry in repo["root"]["entries"]),
            files={
                path: b["text"]
                for path, b in blobs.items()
                if b.get("text") is not None and not b["isTruncated"]
            },
            restrictions=parse.restrictions(repo),
        )

    def _ticket(self, node: Node) -> Ticket:
        """The first and the last comments. Those between are read only as far as Otto's ledger lies."""
        for label in nodes(node["labels"]):
            self._spelling.setdefault(label["name"].lower(), label["name"])
        page = node["comments"]
        found = {int(each["fullDatabaseId"]): each for each in nodes(node["opening"]) + nodes(page)}
        while len(found) < node["comments"]["totalCount"] and self._lacks_ledger(node, found.values()):
            if not (cursor := page["pageInfo"]["startCursor"]):
                break
            answer = self.client.query(queries.EARLIER_COMMENTS, number=node["number"], before=cursor)
            page = self._data(answer)["repository"]["issue"]["comments"]
            found |= {int(each["fullDatabaseId"]): each for each in nodes(page)}
        comments = sorted(found.values(), key=lambda each: (each["createdAt"], int(each["fullDatabaseId"])))
        return parse.ticket(node, comments, self.client.repo)

    def _lacks_ledger(self, issue: Node, comments: Iterable[Node]) -> bool:
        own = (each["body"] for each in comments if parse.login(each["author"]) == self.me)
        return not _labels_ever(issue).isdisjoint(STATES) and not any(
            markers.marked(b, "ledger") for b in own
        )


def _labels_ever(issue: Node) -> set[str]:
    moved = (event["label"] for event in nodes(issue["timelineItems"]) if "label" in event)
    return {label["name"].lower() for label in (*nodes(issue["labels"]), *moved)}


def _is_addressed_without_a_label(issue: Node) -> bool:
    """Someone may have given Otto a command on an issue that was never its own, and is owed an answer."""
    mentioned = any("/otto" in comment["body"].lower() for comment in nodes(issue["comments"]))
    return mentioned and _labels_ever(issue).isdisjoint(Label)


def _batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
