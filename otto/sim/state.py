"""What the stand-in remembers, as plain data that a test can read. People are their REST logins."""

from dataclasses import dataclass, field
from typing import Any, Literal

OWNER = "maintainer"
GHOST = "ghost"  # what is left of a deleted account
Permission = Literal["none", "read", "triage", "write", "maintain", "admin"]
ROLES: tuple[Permission, ...] = ("none", "read", "triage", "write", "maintain", "admin")


@dataclass
class User:
    id: int
    login: str
    role: Permission = "none"  # in every repository that does not say otherwise

    @property
    def is_bot(self) -> bool:
        return self.login.endswith("[bot]") or self.login == "Copilot"


@dataclass
class Token:
    user: User
    lacks: frozenset[str] = frozenset()  # "checks" withholds all of it, "issues:write" leaves reading
    expires_at: float = float("inf")
    only: frozenset[int] | None = None  # the ids of the repositories that it was made for

    def sees(self, repo: "RepoProfile") -> bool:
        covers = self.only is None or repo.id in self.only
        return repo.visible_to(self.user) and (covers or not repo.private)

    def allows(self, permission: str, *, write: bool = False) -> bool:
        return permission not in self.lacks and not (write and f"{permission}:write" in self.lacks)

    @property
    def denial(self) -> str:
        return f"Resource not accessible by {'integration' if self.user.is_bot else 'personal access token'}"


@dataclass
class Quota:
    used: int
    reset: int


@dataclass
class SimLabel:
    id: int
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class RepoProfile:
    """What an issue knows of its repository: the name, the labels, and who may do what."""

    id: int
    name: str
    private: bool = False
    roles: dict[str, Permission] = field(default_factory=dict)  # by login; wins over the user's own role
    labels: dict[str, SimLabel] = field(default_factory=dict)
    unlisted: frozenset[str] = frozenset()  # who has a role, and is missing from the list of collaborators

    def role(self, user: User) -> Permission:
        return self.roles.get(user.login, user.role)

    def may(self, user: User, role: Permission) -> bool:
        """An App holds no role, and acts as a writer as far as its token allows."""
        return ROLES.index("write" if user.is_bot else self.role(user)) >= ROLES.index(role)

    def visible_to(self, user: User) -> bool:
        return not self.private or self.may(user, "read")


@dataclass(eq=False, kw_only=True)
class Authored:
    id: int
    author: str
    body: str
    created_at: int
    edits: list[tuple[int, str]] = field(default_factory=list)  # when and by whom, oldest first
    hidden: bool = False  # minimised by a moderator
    reactions: list[tuple[str, str]] = field(default_factory=list)  # who, and which in REST's words


@dataclass(eq=False, kw_only=True)
class SimComment(Authored):
    pending: bool = False  # inline, in a review that is not yet submitted


@dataclass(eq=False, kw_only=True)
class Thread:
    path: str
    line: int | None
    comments: list[SimComment]
    resolved: bool = False
    hunk: str = ""


@dataclass(eq=False, kw_only=True)
class SimReview(Authored):
    state: str
    threads: list[Thread] = field(default_factory=list)


@dataclass
class SimEvent:
    kind: Literal["Labeled", "Unlabeled", "RenamedTitle", "Closed", "Reopened"]
    actor: str
    at: int
    label: str = ""
    id: int = 0


@dataclass(eq=False, kw_only=True)
class Issue(Authored):
    repo: RepoProfile = field(repr=False)
    number: int
    title: str
    updated_at: int
    state: Literal["open", "closed"] = "open"
    state_reason: str | None = None
    closed_at: int | None = None
    locked: bool = False
    labels: list[str] = field(default_factory=list)
    comments: list[SimComment] = field(default_factory=list)
    events: list[SimEvent] = field(default_factory=list, repr=False)
    blockers: list["Issue"] = field(default_factory=list, repr=False)
    sub_issues: list["Issue"] = field(default_factory=list, repr=False)
    parent: "Issue | None" = field(default=None, repr=False)


@dataclass(eq=False, kw_only=True)
class SimPull(Issue):
    head: str
    base: str
    head_sha: str
    draft: bool
    fork: str | None = None  # the owner of the fork that holds the head branch
    merged_at: int | None = None
    merged_by: str | None = None
    merge_sha: str | None = None
    reviews: list[SimReview] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    asked: tuple[str, str] | None = field(default=None, repr=False)  # the commits last tried for a merge

    @property
    def merged(self) -> bool:
        return self.merged_at is not None


@dataclass
class Upload:
    """A file that someone attached to an issue or a comment."""

    repo: RepoProfile
    name: str
    data: bytes


@dataclass
class SimCheck:
    """A check run. With a log it is an Actions job too, under the same id."""

    id: int
    sha: str
    name: str
    conclusion: str | None  # None while it runs
    summary: str
    log: str | None
    run_id: int | None


@dataclass
class SimStatus:
    id: int
    sha: str
    context: str
    state: str
    description: str


@dataclass
class SimDeployment:
    id: int
    sha: str
    ref: str
    environment: str
    task: str
    description: str
    payload: Any
    creator: str
    created_at: int
    transient: bool
    production: bool
    statuses: list[dict[str, Any]] = field(default_factory=list)  # oldest first

    @property
    def state(self) -> str | None:
        return self.statuses[-1]["state"] if self.statuses else None
