"""What Otto reads from GitHub. A bot's login ends in [bot], a deleted account's is empty."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Label(StrEnum):
    """Keep in step with the diagram in docs/how-it-works.md."""

    AUTO = "ulk:auto"
    IN_PROGRESS = "ulk:in-progress"
    REVIEW_NEEDED = "ulk:review-needed"
    BLOCKED = "ulk:blocked"


STATES = (Label.BLOCKED, Label.REVIEW_NEEDED, Label.IN_PROGRESS)  # each outranks those after it
PULL_LABELS = ("otto-generated", "needs-review")
PALETTE = {
    Label.AUTO: ("5319e7", "Otto may take this issue"),
    Label.IN_PROGRESS: ("fbca04", "Otto is working on it"),
    Label.REVIEW_NEEDED: ("0e8a16", "Otto's draft pull request is open"),
    Label.BLOCKED: ("b60205", "Otto needs a person: see its last comment"),
    PULL_LABELS[0]: ("5319e7", "Opened by Otto"),
    PULL_LABELS[1]: ("0e8a16", "Waits for a person's review"),
}


@dataclass(frozen=True, slots=True)
class Comment:
    id: int
    author: str
    body: str
    at: float = 0


@dataclass(frozen=True, slots=True)
class Event:
    kind: Literal["labeled", "unlabeled", "edited", "reopened"]
    actor: str
    at: float
    label: str = ""
    id: str = ""


@dataclass(frozen=True, slots=True)
class Ticket:
    number: int
    title: str
    body: str = ""
    id: int = 0
    open: bool = True
    locked: bool = False
    created: float = 0
    author: str = ""
    labels: frozenset[str] = frozenset()  # in lower case
    comments: tuple[Comment, ...] = ()
    events: tuple[Event, ...] = ()  # oldest first, within each kind
    blockers: tuple[str, ...] = ()  # the open ones that GitHub links, as "#2" or "owner/name#2"


@dataclass(frozen=True, slots=True)
class Remark:
    """The body of a review, or a comment in one of its threads."""

    comment: Comment
    wants_change: bool  # False for an approval, a dismissed review or a resolved thread
    thread: int | None = None  # the first comment of its thread
    where: str = ""


@dataclass(frozen=True, slots=True)
class Pull:
    number: int
    state: Literal["open", "closed", "merged"] = "open"
    head: str = ""
    base: str = ""
    draft: bool = True
    may_conflict: bool = False
    red: bool = False
    merged_at: float = 0
    merge_commit: str = ""
    title: str = ""
    body: str = ""
    author: str = ""
    created: float = 0
    comments: tuple[Comment, ...] = ()
    remarks: tuple[Remark, ...] = ()
    commits: tuple[str, ...] = ()  # the newest 100 that a merge would add to its base


@dataclass(frozen=True, slots=True)
class ListedPull:
    """A pull request from a branch under otto/, with just enough to tell whose it is."""

    number: int
    branch: str
    author: str
    body: str
    labelled: bool  # with the first of PULL_LABELS


@dataclass(frozen=True)
class BranchRule:
    """One active rule of a ruleset, in the words of GitHub's REST API."""

    type: str
    ruleset: int
    operator: str = ""  # this and the next two are for rules that hold text against a pattern
    pattern: str = ""
    negate: bool = False
    spares_creation: bool = False


@dataclass(frozen=True)
class Restrictions:
    """What the first query shows that may stand in the way of a draft. The defaults restrict nothing."""

    has_otto_branch: bool = False
    has_pulls: bool = True
    has_drafts: bool = True
    may_have_rules: bool = False
    may_demand_signatures: bool = False  # a ruleset, of any branch
    may_demand_messages: bool = False  # one has a pattern for commit messages
    protection_demands_signatures: bool = False  # the default branch's classic one, and Otto is no admin


@dataclass(frozen=True)
class Repository:
    name: str
    url: str
    default_branch: str
    login: str  # Otto's own
    email: str
    labels: frozenset[str]  # those of `Label` that exist
    root: frozenset[str]  # the names at the top of the default branch
    files: Mapping[str, str]  # the text of those asked for
    restrictions: Restrictions = Restrictions()


@dataclass(frozen=True)
class Deployment:
    id: int
    commit: str
    key: str  # empty if it is not Otto's
