"""The one push (promise 1). Nothing else in Otto moves a ref on GitHub."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from otto.model.errors import Refused, RefusedForAll
from otto.workspace.command import REF, GitOutput
from otto.workspace.mirror import LEASE, Mirror

BRANCHES, PRIVATE = "refs/heads/otto/", "refs/otto/"
COMMIT = re.compile(r"(?!0{40})[0-9a-f]{40}")  # forty zeros would delete the ref
FORBIDDEN = re.compile(r"returned error: 403")
# Refusals that may pass. A ref that moved in mid-push is one: curl repeats a request whose connection drops.
PASSING = re.compile(
    r"\.lock'|Internal Server Error|commit_refs|unpacker error|remote failure"
    r"|but expected|incorrect old value|reference already exists|due to timeout",
    re.IGNORECASE,
)
# Refusals for what this push holds or is called. Any other would meet the next ticket too.
OF_THIS_CHANGE = re.compile(
    r"GH001|GH008|GH009|\b(files?|paths?|size|secrets?|LFS|workflow|commit message|merge commits?)\b"
    r"|(branch|ref) name|non-fast-forward|fetch first|stale info",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Swap:
    """A move of the lease. It must be to a new commit, or the server would not compare."""

    old: str  # empty: there must be no lease yet
    new: str


class NotAtomic(Refused):
    """The server will not move these refs in one step."""


def admit(updates: Mapping[str, str | None], never: Collection[str]) -> list[str]:
    """The refspecs for these updates. Only those of Otto's private refs can force or delete."""
    protected = {f"refs/heads/{name.removeprefix('refs/heads/')}".casefold() for name in never}
    for ref, commit in updates.items():
        if not REF.fullmatch(ref) or not ref.startswith((BRANCHES, PRIVATE)):
            raise Refused(f"Otto pushes only under {BRANCHES} and {PRIVATE}, so not to {ref!r}.")
        if ref.casefold() in protected:
            raise Refused(f"Otto never pushes to {ref}, which is the default or base branch.")
        if f"{ref}/".casefold().startswith(f"{LEASE}/"):
            raise Refused(f"{LEASE} moves only by compare-and-swap.")
        if commit is None and ref.startswith(BRANCHES):
            raise Refused(f"Otto never deletes a branch, so not {ref}.")
        if commit is not None and not COMMIT.fullmatch(commit):
            raise Refused(f"{commit!r} is not the full name of a commit.")
    return [_refspec(ref, commit) for ref, commit in updates.items()]


def _refspec(ref: str, commit: str | None) -> str:
    force = "+" if ref.startswith(PRIVATE) else ""
    return f"{force}{commit or ''}:{ref}"


def push(
    mirror: Mirror, updates: Mapping[str, str | None], swap: Swap | None, never: Collection[str]
) -> None:
    """Move the refs, and atomically with them the lease if there is a `swap`.

    Each try starts by reading the server's refs, so what took effect unseen is not sent again.
    """
    refspecs, options = admit(updates, never), []
    if swap:
        options.append(f"--force-with-lease={LEASE}:{swap.old}")
        if updates:
            options.append("--atomic")
        refspecs.append(f"{swap.new}:{LEASE}")
    remote = mirror.remote

    def attempt() -> None:
        result = remote.run(
            *("push", "--porcelain", *options, "--", remote.url, *refspecs),
            cwd=mirror.repository.path,
            timeout=600 if updates else 30,
        )
        if result.code:
            raise _refusal(result) or remote.failure("push to", result)

    remote.persist(attempt)


def _refusal(result: GitOutput) -> Refused | None:
    """GitHub's no, in its own words. None if the push failed in some other way."""
    if "does not support --atomic" in result.err:
        return NotAtomic(result.err)
    rejected, causes = [], []
    for line in result.out.decode(errors="replace").split("\n"):
        if line.startswith("!\t"):
            _, refspec, verdict, *_ = line.split("\t")
            rejected.append(f"{refspec.partition(':')[2]} {verdict}")
            if "atomic" not in verdict:  # else it failed only because another ref did
                causes.append(rejected[-1])
    remote_lines = [line for line in result.err.splitlines() if line.startswith("remote:")]
    words = [line.removeprefix("remote:").strip() for line in remote_lines]
    reason = "\n".join(filter(None, [*words, *(causes or rejected)]))[:2000]
    if FORBIDDEN.search(result.err):
        reason = reason or "the token may not write to this repository."
        return RefusedForAll(f"GitHub refused the push: {reason}")
    if not rejected or PASSING.search(reason):
        return None
    if causes or "cannot lock ref" in reason:
        kind = Refused if OF_THIS_CHANGE.search(re.sub(r"(refs/|https?:)\S+", "", reason)) else RefusedForAll
        return kind(f"GitHub refused the push: {reason}")
    return NotAtomic(f"GitHub refused the push: {reason}")
