"""A repository: its issues, and here its code, pull requests and checks."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from otto.sim.protection import Ruleset, SimEnvironment
from otto.sim.site import Site
from otto.sim.state import (
    OWNER,
    Authored,
    Issue,
    SimCheck,
    SimComment,
    SimDeployment,
    SimPull,
    SimReview,
    SimStatus,
    Thread,
)
from otto.sim.store import Commit, Files, Store
from otto.sim.tracker import Tracker, locked
from otto.sim.wire import NOTHING, Refusal, Update, invalid

_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s*"
    r"(?:([\w.-]+/[\w.-]+)?#|GH-|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b",
    re.IGNORECASE,
)


class Repo(Tracker):
    def __init__(self, hub: Site, repos: dict[str, Self], name: str, default_branch: str) -> None:
        super().__init__(hub, repos, name)
        self.default_branch = default_branch
        self.store = Store(hub.root / f"{self.id}.git", default_branch)
        self.checks: list[SimCheck] = []
        self.statuses: list[SimStatus] = []
        self.deployments: list[SimDeployment] = []
        self.drafts = True  # False: draft pull requests are not supported
        self.atomic = True  # False: the server does not offer atomic pushes
        self.lazy_mergeable = False  # True: UNKNOWN when first asked after each push
        self.ruleset: list[str] = []  # pushes to refs that match one of these globs get GH013
        self.rulesets: list[Ruleset] = []  # for anything finer than that
        self.protected: dict[str, bool] = {}  # by classic rules: each branch, and if it demands signatures
        self.environments: dict[str, SimEnvironment] = {}
        self.has_pulls = True
        self.actions_may_open_pulls = True

    def all_rulesets(self) -> dict[int, Ruleset]:
        """By their ids."""
        blanket = [Ruleset(self.ruleset, {"creation": {}, "update": {}, "deletion": {}})]
        return dict(enumerate(self.rulesets + (blanket if self.ruleset else []), 1))

    def rulesets_for(self, ref: str) -> dict[int, Ruleset]:
        return {id: each for id, each in self.all_rulesets().items() if each.covers(ref, self.default_branch)}

    @property
    def url(self) -> str:
        return f"{self.hub.url}/{self.name}"

    @property
    def clone_url(self) -> str:
        return self.url + ".git"

    @locked
    def rename(self: Self, name: str) -> None:
        self.name = name
        self._repos[name.lower()] = self  # the old name stays, and redirects

    def archive(self) -> None:
        self.archived = True

    def refs(self) -> dict[str, str]:
        return self.store.refs()

    def tip(self, branch: str) -> str | None:
        return self.store.ref(f"refs/heads/{branch}")

    def sha(self, ref: str) -> str:
        sha = self.store.resolve(ref)
        if not sha:
            raise Refusal(422, f"No commit found for SHA: {ref}")
        return sha

    def read_bytes(self, ref: str, path: str) -> bytes | None:
        entry = self.store.tree(self.sha(ref)).get(path)
        return self.store.blob(entry.oid) if entry and entry.type == "blob" else None

    def read(self, ref: str, path: str) -> str | None:
        data = self.read_bytes(ref, path)
        return None if data is None else data.decode()

    def paths(self, ref: str) -> list[str]:
        return [path for path, entry in self.store.tree(self.sha(ref)).items() if entry.type != "tree"]

    def log(self, ref: str) -> list[Commit]:
        """Newest first. A range such as "main..topic" works too."""
        return self.store.log(ref)

    @locked
    def commit(self, branch: str, files: Files, message: str = "Change files", *, by: str = OWNER) -> str:
        """None deletes a file, and `#!` makes one executable. A new branch starts at the default one."""
        ref, old = f"refs/heads/{branch}", self.tip(branch)
        parent = old or self.tip(self.default_branch)
        sha = self.store.commit(ref, parent, files, message, by, self.hub.now())
        self.pushed([Update(old or NOTHING, sha, ref)], by)
        return sha

    @locked
    def set_ref(self, ref: str, to: str | None, *, by: str = OWNER) -> None:
        """Force a branch or a full ref to a revision, or delete it with None."""
        ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
        update = Update(self.store.ref(ref) or NOTHING, self.sha(to) if to else NOTHING, ref)
        self.store.git("update-ref", ref, update.new)
        self.pushed([update], by)

    def pushed(self, updates: Iterable[Update], by: str) -> None:
        """What GitHub does once refs have moved."""
        for old, new, ref in updates:
            for pull in [pull for pull in self.pulls.values() if pull.state == "open"]:
                is_head = ref == f"refs/heads/{pull.head}" and not pull.fork
                is_base = ref == f"refs/heads/{pull.base}"
                if new == NOTHING and (is_head or is_base):
                    self.close(pull, by=by)
                elif is_head:
                    self._move_head(pull, new)
                elif is_base and self.store.contains(new, pull.head_sha):
                    self._merged(pull, new, by)
            if ref == f"refs/heads/{self.default_branch}" and NOTHING not in (old, new):
                for commit in self.store.log(f"{old}..{new}"):
                    self._close_named(commit.message, by)

    @locked
    def open_pull(
        self,
        head: str,
        title: str,
        body: str = "",
        *,
        base: str | None = None,
        draft: bool = False,
        fork: str | None = None,
        by: str = OWNER,
    ) -> SimPull:
        """With `fork`, the branch counts as that owner's own, at the commit where `head` is now."""
        base = base or self.default_branch
        head_sha, base_sha = self.tip(head), self.tip(base)
        if not head_sha or not base_sha:
            raise invalid("PullRequest", "invalid", field="base" if head_sha else "head")
        self._refuse_twin(head, base, fork)
        if self.store.contains(base_sha, head_sha):
            raise invalid("PullRequest", message=f"No commits between {base} and {head}")
        if draft and not self.drafts:
            raise invalid("PullRequest", message="Draft pull requests are not supported in this repository.")
        if len(body) > 65_536:
            raise invalid("Issue", field="body", message="body is too long (maximum is 65536 characters)")
        opening = self._opening(title, body, by)
        pull = SimPull(**opening, head=head, base=base, head_sha=head_sha, draft=draft, fork=fork)
        self.pulls[pull.number] = pull
        self._move_head(pull, head_sha)
        return pull

    def pull(self, which: SimPull | int) -> SimPull:
        return which if isinstance(which, SimPull) else self.pulls[which]

    @locked
    def reopen(self, which: Issue | int, *, by: str = OWNER) -> None:
        item = self.item(which)
        if isinstance(item, SimPull) and item.state == "closed":
            tip = item.head_sha if item.fork else self.tip(item.head)
            if item.merged or not tip or not self.store.contains(tip, item.head_sha):
                raise invalid("PullRequest", field="state", message="state cannot be changed.")
            self._refuse_twin(item.head, item.base, item.fork)
            self._move_head(item, tip)
        super().reopen(item, by=by)

    @locked
    def ready(self, which: SimPull | int, *, by: str = OWNER) -> None:
        pull = self.pull(which)
        pull.draft, pull.updated_at = False, self.hub.now()

    def mergeable(self, pull: SimPull) -> bool | None:
        base = self.tip(pull.base)
        if pull.state != "open" or not base:
            return None
        asked, pull.asked = pull.asked, (base, pull.head_sha)
        if self.lazy_mergeable and asked != pull.asked:
            return None
        return self.store.merged_tree(base, pull.head_sha) is not None

    @locked
    def merge(self, which: SimPull | int, *, squash: bool = False, by: str = OWNER) -> str:
        """A person marks a draft as ready on the way."""
        pull = self.pull(which)
        base = self.sha(pull.base)
        tree = self.store.merged_tree(base, pull.head_sha)
        if pull.state != "open" or not tree:
            raise Refusal(405, "Pull Request is not mergeable")
        parents = [base, pull.head_sha]
        message = f"Merge pull request #{pull.number} from {pull.head}\n\n{pull.title}"
        if squash:
            messages = [commit.message for commit in self.store.log("--reverse", f"{base}..{pull.head_sha}")]
            parents, message = [base], "\n\n* ".join([f"{pull.title} (#{pull.number})", *messages])
        sha = self.store.commit_tree(tree, parents, message, by, self.hub.now())
        self.store.set_ref(f"refs/heads/{pull.base}", sha)
        self._merged(pull, sha, by)
        self.pushed([Update(base, sha, f"refs/heads/{pull.base}")], by)
        return sha

    @locked
    def review(
        self,
        which: SimPull | int,
        state: str = "COMMENTED",
        body: str = "",
        threads: Iterable[tuple[str, int | None, str]] = (),
        *,
        by: str = OWNER,
    ) -> SimReview:
        """Each thread is a path, a line and the text of its first comment."""
        pull, state = self.pull(which), state.upper()
        if state not in ("PENDING", "COMMENTED", "APPROVED", "CHANGES_REQUESTED", "DISMISSED"):
            raise ValueError(f"{state} is not a state of a review")
        if by == pull.author and state in ("APPROVED", "CHANGES_REQUESTED"):
            raise Refusal(422, "Can not approve or request changes on your own pull request")
        review = SimReview(**self._text(body, by), state=state)
        for path, line, text in threads:
            comment = SimComment(**self._text(text, by), pending=state == "PENDING")
            review.threads.append(
                Thread(path=path, line=line, comments=[comment], hunk=self._hunk(pull, path, line))
            )
        pull.reviews.append(review)
        pull.threads += review.threads
        if state != "PENDING":
            pull.updated_at = review.created_at
            pull.reviewers = [login for login in pull.reviewers if login != by]
        return review

    @locked
    def reply(self, which: SimPull | int, thread: Thread, body: str, *, by: str = OWNER) -> SimComment:
        thread.comments.append(self._remark(body, by))
        self.review(which, by=by)  # GitHub wraps each reply in a review without a body
        return thread.comments[-1]

    def resolve(self, thread: Thread, *, by: str = OWNER) -> None:
        thread.resolved = True

    @locked
    def set_check(
        self, ref: str, name: str, conclusion: str | None, *, summary: str = "", log: str | None = None
    ) -> SimCheck:
        """None is a check that still runs. A `log` makes it an Actions job."""
        sha, run_id = self.sha(ref), None
        if log is not None:
            runs = (check.run_id for check in self.checks if check.sha == sha and check.run_id)
            run_id = next(runs, None) or self.hub.next_id()
        check = SimCheck(
            self.hub.next_id(), sha, name, conclusion and conclusion.lower(), summary, log, run_id
        )
        self.checks = [*(old for old in self.checks if (old.sha, old.name) != (sha, name)), check]
        return check

    @locked
    def set_status(self, ref: str, context: str, state: str, description: str = "") -> SimStatus:
        status = SimStatus(self.hub.next_id(), self.sha(ref), context, state.lower(), description)
        others = (old for old in self.statuses if (old.sha, old.context) != (status.sha, context))
        self.statuses = [*others, status]
        return status

    def outcomes(self, sha: str) -> dict[str, str]:
        """Checks and statuses by name, each as success, pending, failure or error."""
        read = {None: "pending", "success": "success", "neutral": "success", "skipped": "success"}
        checks = {
            check.name: read.get(check.conclusion, "failure") for check in self.checks if check.sha == sha
        }
        return checks | {status.context: status.state for status in self.statuses if status.sha == sha}

    def texts(self) -> Iterator[Authored]:
        """Every issue, pull request, comment and review."""
        for item in (*self.issues.values(), *self.pulls.values()):
            yield from (item, *item.comments)
        for pull in self.pulls.values():
            yield from pull.reviews
            yield from (comment for thread in pull.threads for comment in thread.comments)

    def closing_pulls(self, issue: Issue) -> list[SimPull]:
        """Those of this repository that are linked to the issue by a keyword."""
        pulls = (pull for pull in self.pulls.values() if pull.base == self.default_branch)
        return [pull for pull in pulls if issue in self._named_in(pull.body)]

    def _hunk(self, pull: SimPull, path: str, line: int | None) -> str:
        """The hunk of the pull request's diff, as far as the line that a comment is about."""
        diff = self.store.git("diff", f"{self.sha(pull.base)}...{pull.head_sha}", "--", path) if line else ""
        shown: list[str] = []
        number = 0
        for text in diff.splitlines():
            if start := re.match(r"@@ \S+ \+(\d+)", text):
                shown, number = [text], int(start[1]) - 1
            elif shown:
                shown.append(text)
                number += text.startswith(("+", " "))
                if number == line:
                    return "\n".join(shown)
        return ""

    def _refuse_twin(self, head: str, base: str, fork: str | None) -> None:
        for pull in self.pulls.values():
            if (pull.head, pull.base, pull.fork, pull.state) == (head, base, fork, "open"):
                owner = fork or self.name.partition("/")[0]
                raise invalid("PullRequest", message=f"A pull request already exists for {owner}:{head}.")

    def _move_head(self, pull: SimPull, sha: str) -> None:
        pull.head_sha, pull.updated_at = sha, self.hub.now()
        self.store.set_ref(f"refs/pull/{pull.number}/head", sha)

    def _merged(self, pull: SimPull, sha: str, by: str) -> None:
        pull.draft, pull.merged_at, pull.merged_by, pull.merge_sha = False, self.hub.now(), by, sha
        self.close(pull, by=by)
        if pull.base == self.default_branch:
            self._close_named(pull.body, by)

    def _close_named(self, text: str, by: str) -> None:
        for issue in self._named_in(text):
            self._repos[issue.repo.name.lower()].close(issue, by=by)

    def _named_in(self, text: str) -> Iterator[Issue]:
        for short, long, number in _CLOSES.findall(text):
            repo = self._repos.get((short or long or self.name).lower())
            if repo and int(number) in repo.issues:
                yield repo.issues[int(number)]
