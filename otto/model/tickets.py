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


IssueState = Literal["open", "closed"]
STATES = (Label.BLOCKED, Label.REVIEW_NEEDED, Label.IN_PROGRESS)  # each outranks those after it
ATTACHMENTS = "attachments"  # the name of the folder in which an agent finds them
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
    at: float = 0  # when others could first see it
    edited: float = 0
    hidden: bool = False  # a moderator has folded it away
    acquainted: bool = False  # GitHub shows its author as a member or a contributor, which grants nothing
    has_reaction: bool = False  # Otto's
    node: str = ""  # its id in GraphQL


@dataclass(frozen=True, slots=True)
class Event:
    kind: Literal["labeled", "unlabeled", "edited", "reopened"]
    actor: str
    at: float
    label: str = ""
    id: str = ""


@dataclass(frozen=True, slots=True)
class ClosingPull:
    """An open pull request, not from a branch of Otto's, whose merge would close an issue."""

    name: str  # "#2" or "owner/name#2"
    author: str
    created: float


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
    unseen_blockers: int = 0  # further open ones, such as those in a repository that the token cannot read
    closing_pulls: tuple[ClosingPull, ...] = ()
    unread: int = 0  # comments in the middle of a long conversation
    repo: str = ""
    node: str = ""


@dataclass(frozen=True, slots=True)
class PullReview:
    """One that was submitted, and is not dismissed."""

    comment: Comment
    state: Literal["commented", "approved", "changes_requested"]


@dataclass(frozen=True, slots=True)
class ReviewThread:
    id: int  # of its first comment, to which replies go
    where: str  # a path, with the line if it still has one
    hunk: str
    resolved: bool
    comments: tuple[Comment, ...]
    unread: int = 0  # its oldest comments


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
    reviews: tuple[PullReview, ...] = ()
    threads: tuple[ReviewThread, ...] = ()
    unread: int = 0  # its oldest comments, reviews and threads
    locked: bool = False
    commits: tuple[str, ...] = ()  # the newest 100 that a merge would add to its base

    @property
    def remarks(self) -> tuple[Comment, ...]:
        """The bodies of its reviews, and the comments in their threads."""
        inline = (comment for thread in self.threads for comment in thread.comments)
        return (*(review.comment for review in self.reviews), *inline)


@dataclass(frozen=True, slots=True)
class Download:
    """An attachment's content, or else why there is none."""

    name: str = ""
    data: bytes = b""
    problem: str = ""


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
