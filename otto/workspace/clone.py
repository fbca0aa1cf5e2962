"""The user's own clone. Otto only reads it, and runs none of its hooks or configured programs."""

import os
import re
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from otto.model.errors import Outage, UsageError
from otto.workspace.command import REF_FORMAT, GitOutput, parse_refs, run_as_operator, split
from otto.workspace.mirror import Mirror
from otto.workspace.objects import GITLINK
from otto.workspace.store import MirrorStore

AUTHOR = ("Otto", "otto@localhost")
# Commits and tags are small, and all are copied. Old versions of files are nearly all of a large history.
COMMITS_WITH_FILES = 1000
READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",  # else `git status` refreshes the index
    "GIT_ALLOW_PROTOCOL": "none",  # else a partial clone fetches what it lacks
    "GIT_NO_REPLACE_OBJECTS": "1",
}
NO_PROGRAMS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}
FETCH_MORE = (
    "This clone is shallow, so fetch more history: `git fetch --unshallow`, "
    "or `fetch-depth: 0` for actions/checkout."
)


class Clone:
    def __init__(self, folder: Path) -> None:
        """`folder` is any folder inside a clone or a linked worktree."""
        remedy = "Run Otto in a clone of your repository."
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. {remedy}")
        self.root = folder.absolute()
        found = self._run("rev-parse", "--show-toplevel")
        if found.code:
            raise UsageError(f"{folder} is not inside a git clone. {remedy} Git says: {found.err}")
        self.root = Path(os.fsdecode(found.out).removesuffix("\n"))
        self._git_dir = Path(self._text("rev-parse", "--path-format=absolute", "--git-common-dir"))
        if self._text("rev-parse", "--show-object-format") != "sha1":
            raise UsageError(f"{self.root} names its objects by SHA-256. Otto reads SHA-1 repositories only.")

    def resolve(self, name: str) -> str:
        """The commit that a branch, a tag or any other revision names."""
        if commit := self._commit(name):
            return commit
        remedy = FETCH_MORE if self._shallow_ends() else "Check the name, or fetch it first."
        raise UsageError(f"{name!r} names no commit in {self.root}. {remedy}")

    def default_branch(self) -> str | None:
        """A name for `resolve`, such as "origin/main"."""
        named_by_origin = self._text("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", fine=(0, 1))
        usual = ["main", "master", self._text("config", "--get", "init.defaultBranch", fine=(0, 1))]
        candidates = [
            named_by_origin,
            *(f"refs/remotes/origin/{name}" for name in usual),
            *(f"refs/heads/{name}" for name in usual),
        ]
        for ref in candidates:
            if self._commit(ref):
                return self._text("rev-parse", "--abbrev-ref=strict", ref)
        return None

    def merge_base(self, one: str, other: str) -> str:
        if base := self._text("merge-base", self.resolve(one), self.resolve(other), fine=(0, 1)):
            return base
        remedy = FETCH_MORE if self._shallow_ends() else "Name a base from which the change started."
        raise UsageError(f"{one} and {other} have no commit in common. {remedy}")

    def commits(self, span: str) -> list[tuple[str, str, str]]:
        """Each commit of "A..B" along first parents, oldest first, with its first parent and its subject."""
        start, dots, end = span.partition("..")
        if not dots or end.startswith("."):
            raise UsageError(f"{span!r} is not a range of commits. Write it as A..B, such as main~5..main.")
        start, end = start or "HEAD", end or "HEAD"
        listing = self._git(
            *("rev-list", "--first-parent", "--reverse", "--no-commit-header", "--encoding=UTF-8"),
            "--format=%H%x00%P%x00%s",
            f"{self.resolve(start)}..{self.resolve(end)}",
            "--",
        )
        commits = []
        for row in listing.split(b"\n")[:-1]:
            commit, parents, subject = row.decode(errors="replace").split("\0", 2)
            if not parents:
                remedy = FETCH_MORE if self._shallow_ends() else f"Start the range in the history of {end}."
                raise UsageError(f"{commit[:7]} in {span} has no parent to be compared with. {remedy}")
            commits.append((commit, parents.split()[0], subject))
        return commits

    def is_dirty(self) -> bool:
        """Whether anything is not committed: an edit, staged or not, or a new file that is not ignored."""
        # Git passes a file through its filter to compare it, and would enter submodules, which have theirs.
        filters = self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", fine=(0, 1))
        status = self._git(
            *("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"),
            "--no-renames",
            settings=dict.fromkeys(split(filters), ""),
        )
        return bool(status)

    def mirror(self, scratch: Path, commits: Collection[str]) -> Mirror:
        """A Workspace in `scratch` with these commits, their history and the tags. Close it after use.

        The objects are copied and not borrowed, because the sandbox sees all of them, and a clone also
        holds its owner's stashes and other branches.
        """
        tips = [self.resolve(commit) for commit in commits]
        tags = parse_refs(self._git("for-each-ref", REF_FORMAT, "refs/tags"))
        scratch.mkdir(parents=True, exist_ok=True)
        root = Path(tempfile.mkdtemp(prefix="clone-", dir=scratch))
        mirror = Mirror(root, scratch, self._git_dir.as_uri(), lambda: "", AUTHOR, time)
        mirror.store.copy_from(
            self._git_dir / "objects",
            self._objects(tips, tags.values()),
            tags=tags,
            shallow_ends=self._shallow_ends(),
        )
        mirror.store.origin, mirror.store.branches = self._origin(), self._default_branch_among(tips)
        self._copy_submodules(tips, mirror.store)
        return mirror

    def _copy_submodules(self, commits: Collection[str], store: MirrorStore) -> None:
        """From those that are checked out here. That takes no login, however private they are."""
        for path, wanted in self._submodules(commits).items():
            folder = self.root / path
            if folder.resolve() != folder.absolute() or not (folder / ".git").exists():
                continue
            with suppress(UsageError):  # a broken one is fetched, like one that is not here
                module = Clone(folder)
                if tips := [commit for commit in wanted if module._commit(commit)]:
                    objects, ends = module._objects(tips, ()), module._shallow_ends()
                    store.copy_from(module._git_dir / "objects", objects, tags={}, shallow_ends=ends)
                    module._copy_submodules(tips, store)

    def _submodules(self, commits: Collection[str]) -> dict[str, set[str]]:
        """The commits that these have at each path that .gitmodules names in the checkout."""
        if not (self.root / ".gitmodules").is_file():
            return {}
        named = self._git("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$", fine=(0, 1, 128))
        paths = [":(literal)" + row.partition("\n")[2] for row in split(named)]
        found: dict[str, set[str]] = {}
        for commit in commits if paths else ():
            for row in split(self._git("ls-tree", "-z", commit, "--", *paths, fine=(0, 128))):
                about, _, path = row.partition("\t")
                mode, _, name = about.split()
                if mode == GITLINK:
                    found.setdefault(path, set()).add(name)
        return found

    def _origin(self) -> str:
        """Its address, without the login that it may hold."""
        url = self._text("config", "--get", "remote.origin.url", fine=(0, 1))
        return re.sub(r"^(https?://)[^/]*@|(?<=://)[^/]*:[^/]*@", r"\1", url, flags=re.IGNORECASE)

    def _default_branch_among(self, commits: Collection[str]) -> dict[str, str]:
        """The default branch, at the last commit that it shares with these."""
        name = self.default_branch()
        shared = self._text("merge-base", self.resolve(name), *commits, fine=(0, 1)) if name else ""
        return {name.removeprefix("origin/"): shared} if name and shared else {}

    def _objects(self, commits: Collection[str], tags: Collection[str]) -> set[str]:
        """What a mirror of these commits is to hold."""
        needed = self._reachable(commits, "--no-walk", "--missing=print")
        if any(name.startswith("?") for name in needed):
            raise UsageError(
                f"{self.root} is a partial clone that lacks files of these commits. "
                "Check each of them out once, or clone without --filter."
            )
        history = self._reachable([*commits, *tags], "--filter=tree:0", "--missing=allow-any")
        recent = self._reachable(commits, f"--max-count={COMMITS_WITH_FILES}", "--missing=allow-any")
        return needed | history | recent

    def _reachable(self, tips: Collection[str], *options: str) -> set[str]:
        names = "".join(f"{tip}\n" for tip in tips).encode()
        listing = self._git("rev-list", "--objects", "--no-object-names", *options, "--stdin", stdin=names)
        return set(listing.decode().split())

    def _commit(self, name: str) -> str | None:
        if "\0" in name:
            return None
        # In two steps, since a name such as ":/fix" would take the suffix for a part of itself.
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        target = found.out.decode().strip()
        if found.code or target.startswith("^"):
            return None
        return self._text("rev-parse", "--verify", "--quiet", f"{target}^{{commit}}", fine=(0, 1)) or None

    def _shallow_ends(self) -> str:
        """Git's list of the commits whose parents a shallow clone lacks."""
        file = self._git_dir / "shallow"
        return file.read_text() if file.exists() else ""

    def _text(self, *args: str, fine: Collection[int] = (0,)) -> str:
        return os.fsdecode(self._git(*args, fine=fine)).removesuffix("\n")

    def _git(
        self,
        *args: str,
        fine: Collection[int] = (0,),
        stdin: bytes = b"",
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        result = self._run(*args, stdin=stdin, settings=settings)
        if result.code not in fine:
            raise Outage(f"git {args[0]} failed in {self.root}: {result.err[-1000:]}")
        return result.out

    def _run(self, *args: str, stdin: bytes = b"", settings: Mapping[str, str] | None = None) -> GitOutput:
        settings = {**NO_PROGRAMS, **(settings or {})}
        return run_as_operator(*args, cwd=self.root, env=READ_ONLY, settings=settings, stdin=stdin)
