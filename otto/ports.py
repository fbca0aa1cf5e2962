"""What the loop needs from the outside world. Adapters implement these, and the commands wire them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from otto.model.events import EventKind
from otto.model.evidence import Change
from otto.model.jobs import Allowance, Finished, Hosts, Place, ProcessSpec, Reply, Role
from otto.model.tickets import (
    BranchRule,
    Comment,
    Deployment,
    Download,
    IssueState,
    ListedPull,
    Pull,
    Repository,
    Ticket,
)

Owner = tuple[int, int] | None  # the user and group that jobs run as, if not Otto's


class Clock(Protocol):
    """The `time` module is one."""

    def time(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class Journal(Protocol):
    def emit(self, kind: EventKind, **fields: Any) -> None:
        """Append an event. Between ticket.started and ticket.done, `ticket` is implied."""

    def unexpected(self, error: BaseException) -> str:
        """Keep the error's traceback, redacted. Returns what to tell the user, which says where it is."""


class Sandbox(Protocol):
    name: str
    owner: Owner

    def run(self, job: ProcessSpec, on_line: Callable[[str], None] | None = None) -> Finished:
        """Run a job, passing on each line of its stdout. However it ends, none of its processes is left.

        A missing program gives code 127. Raises Outage if the sandbox itself fails.
        """


class Agent(Protocol):
    name: str

    @property
    def is_counted(self) -> bool:
        """Whether its allowance hears of each reply as it comes."""

    def ask(self, role: Role, prompt: str, place: Place, hosts: Hosts, allowance: Allowance) -> Reply:
        """Start a fresh agent that reaches `hosts` and its model. In any role it may edit the copy."""


class Agents(Protocol):
    author: Agent
    reviewer: Agent

    def named(self, name: str) -> Agent:
        """That of the table [agents.NAME]. Raises UsageError if it cannot work on this machine."""


class Copy(Protocol):
    """A working copy with a `.git` of its own, which Otto writes and never reads."""

    @property
    def place(self) -> Place: ...

    def use_base(self, base: str) -> dict[str, str]:
        """Fetch its submodules, and follow its use of LFS. Returns why any submodule stays empty, by path."""

    def checkout(
        self, commit: str, *, snapshot: Path | None = None, branch: str = "work", staged_on: str = ""
    ) -> None:
        """Undo whatever was done here and in the home. There are then the files of `commit` and `snapshot`.

        HEAD is `commit`, or else `staged_on`, so that what differs between them is staged.
        """

    def watch_reads(self) -> None:
        """Start to tell which tracked files are read. It comes straight after a checkout."""

    def files_read(self) -> frozenset[str]:
        """The tracked files that were read since, and not written. Some file systems show none."""

    def files_written(self) -> frozenset[str]:
        """The tracked files that were written, removed or given another name since."""

    def save(self, snapshot: Path) -> int:
        """Copy the home, and the files that are not tracked, into an empty folder. Returns their bytes."""

    def tree(self) -> str:
        """Store the files as they are now, committed or not, aside from ignored ones and the snapshot's."""

    @property
    def left_out(self) -> Mapping[str, str]:
        """What had been written when `tree` was last asked, and is not in it: each path, with why."""

    def leave(self) -> int:
        """Leave the files for the next `copy_in` of this folder. Returns their bytes."""

    def remove(self) -> None: ...


class Workspace(Protocol):
    """Otto's mirror of one repository. Wherever a commit is read, a tree will do."""

    def fetch(self, *refs: str) -> dict[str, str]:
        """The current tips of those full ref names that exist on GitHub, with their history."""

    def copy(self, name: str, commit: str, branch: str = "work") -> Copy:
        """A new one, with `commit` as its base, that goes with the run."""

    def copy_in(self, folder: Path, owner: Owner) -> Copy:
        """One that may outlast the run, with files that are `owner`'s. It is ready after a checkout."""

    def tree(self, commit: str) -> str: ...

    def search(self, commit: str, words: Collection[str]) -> list[str]:
        """The paths of the text files that hold any of these fixed strings as a whole word."""

    def changes(self, old: str, new: str) -> tuple[Change, ...]: ...

    def diff(self, old: str, new: str, paths: Collection[str] = ()) -> str: ...

    def read(self, commit: str, path: str) -> bytes | None: ...

    def large_file(self, content: bytes) -> Path | None:
        """If `content` is a pointer of Git LFS, the file that a push would upload for it."""

    def unpushed(self, base: str, commit: str) -> dict[str, list[str]]:
        """The commits of base..commit that were not fetched from GitHub, each with its parents."""

    def paths(self, commit: str, under: str = "") -> list[str]: ...

    def edit(self, commit: str, files: Mapping[str, bytes]) -> str:
        """The tree of `commit` with these files written."""

    def overlay(self, commit: str, source: str, paths: Collection[str]) -> str:
        """The tree of `commit` with these paths as `source` has them, or lacks them."""

    def merge(self, ours: str, theirs: str, base: str | None = None) -> tuple[str, tuple[str, ...]]:
        """The merged tree, with markers left in it, and the paths that conflict.

        Given a `base`, history does not count: what changed from `base` to `theirs` is applied to `ours`.
        """

    def merge_base(self, one: str, other: str) -> str | None: ...

    def contains(self, commit: str, ancestor: str) -> bool: ...

    def has(self, commit: str) -> bool:
        """Whether that commit was ever fetched."""

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str: ...

    def message(self, commit: str) -> str: ...

    def log(self, commit: str, most: int) -> list[tuple[str, str]]:
        """The author's name and the message of the newest commits, merges aside."""

    def names(self, commit: str, folder: str) -> dict[str, str]:
        """Git's mode for each name right in that folder. No link is followed."""

    def signer(self) -> str | None:
        """The operator's address, if their git is set to sign commits."""

    def sign(self, commit: str) -> str:
        """Its twin, with the operator as committer and signed with their key."""

    def is_signed(self, commit: str) -> bool: ...

    def fetch_twin(self, twin: str, commit: str) -> None:
        """Fetch a commit that GitHub made. Raises unless it has the files and the parents of `commit`."""


class Lease(Protocol):
    """The right to write to a repository (promise 4), and the only way to push (promise 1)."""

    spend: tuple[str, float]  # a day and its dollars: read when the lease is taken, stored with each move

    def take(self) -> bool:
        """Take it and keep renewing it. False if another Otto is at work."""

    def check(self) -> None:
        """Raise LeaseLost unless it is still safe to write."""

    def push(self, updates: Mapping[str, str | None]) -> None:
        """Move full refs (None deletes one under refs/otto/) atomically with the lease.

        Raises Refused with GitHub's reason, which includes a branch that has moved on.
        """

    def release(self) -> None: ...


class GitHub(Protocol):
    """One repository. There is no way here to merge, approve or mark ready (promise 1).

    A write that gets an unclear answer is not sent again until a look shows that it did nothing.
    """

    def now(self) -> float: ...

    def bound(self, *, deadline: float | None = None, fence: Callable[[], None] | None = None) -> None:
        """Wait out rate limits only until `deadline`, and call `fence` before each write."""

    def backlog(self, files: Sequence[str]) -> tuple[Repository, list[Ticket]]:
        """Open issues with any of Otto's labels. Of those that changed last, closed ones and any `/otto`."""

    def tickets(self, numbers: Iterable[int]) -> dict[int, Ticket]:
        """As they are now, which a list may not be. Deleted ones are left out."""

    def issue_states(self, issues: Iterable[tuple[str, int]]) -> dict[tuple[str, int], IssueState]:
        """By repository ("" for this one) and number. Those that the token cannot see are left out."""

    def pulls(self, branches: Iterable[str]) -> dict[str, list[Pull]]:
        """By branch, in any state, oldest first. Those from forks are left out."""

    def recent_issues(self) -> list[Ticket]:
        """The newest ones, with only their text and author."""

    def otto_pulls(self) -> list[ListedPull]:
        """The newest pull requests from branches under otto/ that are open or have Otto's label."""

    def writers(self, logins: Collection[str]) -> frozenset[str]:
        """Those with write permission. Each one that the list of collaborators lacks costs a request."""

    def writers_among(self, comments: Sequence[Comment], *, thorough: bool) -> frozenset[str]:
        """The authors who may write, by that list, in at most one request for hundreds of people.

        If `thorough`, the likeliest few of the others are asked about one by one.
        """

    def download(self, attached: Mapping[str, str], most_bytes: int) -> Iterator[tuple[str, Download]]:
        """Attachments by address, given the node of a text that holds each. Only GitHub is asked."""

    def red_checks(self, commit: str, *, logs: bool) -> dict[str, str]: ...

    def branch_rules(self, branch: str) -> list[BranchRule]:
        """The active rules for a branch, which need not exist. Empty if GitHub will not say."""

    def may_bypass(self, ruleset: int, *, by_merging: bool = False) -> bool: ...

    def holds_back(self, environment: str, ref: str) -> bool:
        """Whether a job for that ref must wait for approval to use the environment, or may not use it."""

    def pull_refusal(self) -> str | None:
        """Why the token could open no pull request, as far as that can be known without opening one."""

    def create_labels(self, names: Iterable[str]) -> None: ...

    def add_labels(self, number: int, labels: Sequence[str]) -> None: ...

    def remove_label(self, number: int, label: str) -> None: ...

    def comment(self, number: int, body: str, *, thread: int | None = None) -> int: ...

    def react(self, id: int, *, inline: bool) -> None:
        """Show that a comment was picked up. An `inline` one is in a review's thread."""

    def edit_comment(self, id: int, body: str) -> None: ...

    def file_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> int: ...

    def link(self, parent: int, child: Ticket, *, after: Ticket | None) -> None: ...

    def close(self, number: int, *, completed: bool) -> None: ...

    def open_draft(self, branch: str, base: str, title: str, body: str) -> int: ...

    def edit_pull(self, number: int, body: str, title: str | None = None) -> None: ...

    def signed_commit(self, tree: str, parents: Sequence[str], message: str) -> str | None:
        """A commit that no ref leads to, of a tree that GitHub has. None if GitHub did not sign it."""

    def request_review(self, number: int, login: str) -> None: ...

    def deployments(self, environment: str) -> list[Deployment]:
        """Newest first."""

    def deployment_states(self, id: int) -> list[str]:
        """Oldest first."""

    def create_deployment(self, environment: str, commit: str, key: str) -> int: ...

    def mark_deployment(self, id: int, state: str, description: str) -> None: ...
