"""The one push (promise 1). Nothing else in Otto moves a ref on GitHub."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from otto.model.errors import Refused
from otto.workspace.command import GitOutput
from otto.workspace.mirror import LEASE, REF, Mirror

BRANCHES, PRIVATE = "refs/heads/otto/", "refs/otto/"
COMMIT = re.compile(r"(?!0{40})[0-9a-f]{40}")  # forty zeros would delete the ref
FORBIDDEN = re.compile(r"returned error: 403")
# A ref that moved in mid-push is among them: curl repeats a request whose connection drops.
PASSING = re.compile(
    r"\.lock'|Internal Server Error|commit_refs|unpacker error|remote failure"
    r"|but expected|incorrect old value|reference already exists",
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
    return [f"{'+' * ref.startswith(PRIVATE)}{commit or ''}:{ref}" for ref, commit in updates.items()]


def push(
    mirror: Mirror, updates: Mapping[str, str | None], swap: Swap | None, never: Collection[str]
) -> None:
    """Move the refs, and atomically with them the lease if there is a `swap`.

    Each try starts by reading the server's refs, so what took effect unseen is not sent again.
    """
    refspecs, options = admit(updates, never), []
    if swap:
        options = [f"--force-with-lease={LEASE}:{swap.old}", *(["--atomic"] if refspecs else [])]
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
    rows = [line.split("\t") for line in result.out.decode(errors="replace").split("\n") if line[:2] == "!\t"]
    verdicts = [f"{refspec.partition(':')[2]} {verdict}" for _, refspec, verdict, *_ in rows]
    causes = [verdict for verdict in verdicts if "atomic" not in verdict.partition(" ")[2]]
    words = [line[7:].strip() for line in result.err.splitlines() if line.startswith("remote:")]
    reason = "\n".join(filter(None, [*(causes or verdicts), *words]))[:2000]
    if FORBIDDEN.search(result.err):
        return Refused(f"GitHub refused the push: {reason or 'the token may not write to this repository.'}")
    if not verdicts or PASSING.search(reason):
        return None
    explained = causes or "cannot lock ref" in reason
    return (Refused if explained else NotAtomic)(f"GitHub refused the push: {reason}")
