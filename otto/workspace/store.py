"""The bare repository that lasts between runs. It holds what GitHub sent, and nothing of an agent's.

No run waits here for a lock of git's, or fails on one. Packs appear by rename, and each fetch writes its
refs under a name of its own. The lasting refs only keep the next fetch small, so a run does without those
that it cannot write. So fetches run side by side, and a kill leaves nothing in the way.
"""

import fcntl
import hashlib
import os
import re
import uuid
import weakref
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from otto.files.removal import remove
from otto.model.errors import Outage
from otto.workspace.addresses import to_fetch
from otto.workspace.command import REF_FORMAT, init, parse_refs, run, update_refs
from otto.workspace.other_remotes import OtherRemotes
from otto.workspace.remote import PassingFailure, Remote

MOST_PACKS = 40
MOST_SEEN = 100  # of the refs that were fetched, the newest keep their history through a repack
LEFT_BY_A_KILL = (
    "refs/incoming",
    "tmp_*",
    "*.lock",
    "refs/*/*.lock",
    "objects/pack/*tmp*",
    "objects/pack/*.keep",
)
NO_SUCH_COMMIT = re.compile(r"not our ref|unadvertised object|couldn't find remote ref")
DAMAGE = re.compile(
    r"^(?!remote:).*(corrupt|bad object|bad tree|bad config|does not match index|too small|inflate"
    r"|unresolved delta|not a git repository|did not send all necessary|missing (blob|tree|commit)"
    r"|(unable to|could not) read (sha1|tree|[0-9a-f]{40})|packed-refs)",
    re.IGNORECASE | re.MULTILINE,
)


class MirrorStore:
    def __init__(self, root: Path, remote: Remote, others: OtherRemotes) -> None:
        self._others = others
        self.root = root
        self.remote = remote
        self.tags: dict[str, str] | None = None  # by full name; fetched once a run, for `git describe`
        self.branches: dict[str, str] = {}  # the tips that this run has fetched, by name, the base's first
        self.origin = remote.url  # what a working copy calls `origin`; empty if there is none
        self.shallow_ends = ""  # git's list of the commits whose parents are missing
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = os.open(root, os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, lock)
        with suppress(BlockingIOError):  # objects may go only while no other run borrows them
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._tidy()
        fcntl.flock(lock, fcntl.LOCK_SH)

    def fetch(self, refs: Collection[str]) -> dict[str, str]:
        """The tips of those of the refs that exist."""
        # Git fails on a plain name that matches nothing, and not on a pattern. A star before the last
        # letter makes a pattern that matches little else.
        patterns = [f"{ref[:-1]}*{ref[-1]}" for ref in refs]
        with_tags = self.tags is None and any(ref.startswith("refs/heads/") for ref in refs)
        if with_tags:
            patterns.append("refs/tags/*")
        tips = self.remote.persist(lambda: self._fetch(patterns))
        found = {ref: tips[ref] for ref in refs if ref in tips}
        # By a hash of the name, so that a branch `a/b` is not in the way of a later branch `a`.
        seen = {f"refs/seen/{_hashed(ref)}": found[ref] for ref in found}
        update_refs(self.root, seen)
        for ref, tip in found.items():
            if ref.startswith("refs/heads/") and not ref.startswith("refs/heads/otto/"):
                self.branches[ref.removeprefix("refs/heads/")] = tip
        if with_tags:
            self.tags = {ref: tip for ref, tip in tips.items() if ref.startswith("refs/tags/")}
            self._keep_only_tags(self.tags.values())
        return found

    def fetch_submodule(self, url: str, commit: str) -> str | None:
        """Returns why it cannot be had, if so. Only an outage of Otto's own GitHub raises."""
        address = to_fetch(url, self.remote.url)
        if not address:
            return f"Otto fetches only from a host on the network, and {url or 'its URL'} names none."
        url, is_own = address
        remote, ref = self._others.at(url, is_on_own_github=is_own), f"refs/modules/{_hashed(url)}"

        def attempt() -> None:
            result = remote.run(
                *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"),
                *("--", url, commit),
                cwd=self.root,
                env={"GIT_ALLOW_PROTOCOL": "https:http"},
                # Another host is not told which commits are here.
                settings={"fetch.unpackLimit": "1"}
                | ({} if is_own else {"fetch.negotiationAlgorithm": "noop"}),
            )
            if NO_SUCH_COMMIT.search(result.err):
                raise Outage(f"{url} does not have {commit[:7]}.")
            if result.code:
                raise remote.failure("fetch from", result)

        try:
            if is_own:
                remote.persist(attempt)
            else:
                attempt()
        except Outage as outage:
            if is_own and isinstance(outage, PassingFailure):
                raise
            return str(outage) if is_own else f"{outage} Otto has no login for that host."
        update_refs(self.root, {ref: commit})
        return None

    def copy_from(
        self, source: Path, objects: Collection[str], *, tags: Mapping[str, str], shallow_ends: str
    ) -> None:
        """Take these objects from another repository's folder of objects, in place of a fetch."""
        escaped = str(source).replace("\\", "\\\\").replace('"', '\\"')
        result = run(
            *("pack-objects", "--quiet", "--window=0", "--delta-base-offset", "objects/pack/pack"),
            cwd=self.root,
            env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{escaped}"'},  # unquoted, a colon would end it
            stdin="".join(f"{name}\n" for name in objects).encode(),
        )
        if result.code:
            raise Outage(f"git could not copy from {source}: {result.err[-1000:]}")
        self.tags = {**(self.tags or {}), **tags}
        self.shallow_ends += shallow_ends

    def failure(self, verb: str, complaint: str) -> Outage:
        """If git's complaint points to damage, the next run starts afresh."""
        message = f"git {verb} failed: {complaint[-1000:]}"
        if not self._points_to_damage(complaint):
            return Outage(message)
        (self.root / "damaged").touch()
        return Outage(f"{message}\nThe mirror may be damaged. Run Otto again, and it will make a new one.")

    def _points_to_damage(self, complaint: str) -> bool:
        # A repository may be called "corrupt".
        return bool(DAMAGE.search(complaint.replace(self.remote.url, "").replace(str(self.root), "")))

    def _fetch(self, patterns: list[str]) -> dict[str, str]:
        inbox = f"refs/incoming/{uuid.uuid4().hex}/"
        try:
            result = self.remote.run(
                *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", self.remote.url),
                *(f"+{pattern}:{inbox}{pattern}" for pattern in patterns),
                cwd=self.root,
                settings={"fetch.unpackLimit": "1"},
            )
            if self._points_to_damage(result.err):
                self._empty()
                raise PassingFailure(f"The mirror in {self.root} is damaged: {result.err[-1000:]}")
            if result.code:
                raise self.remote.failure("fetch from", result)
            return {ref.removeprefix(inbox): tip for ref, tip in self._refs(inbox).items()}
        finally:
            remove(self.root / inbox)

    def _refs(self, prefix: str, *options: str) -> dict[str, str]:
        result = run("for-each-ref", REF_FORMAT, *options, prefix, cwd=self.root)
        if result.code:
            raise self.failure("for-each-ref", result.err)
        return parse_refs(result.out)

    def _keep_only_tags(self, tips: Collection[str]) -> None:
        wanted = {f"refs/tags/{tip}": tip for tip in tips}
        kept = self._refs("refs/tags/")
        update_refs(self.root, {ref: wanted.get(ref) for ref in wanted.keys() ^ kept.keys()})

    def _tidy(self) -> None:
        for pattern in LEFT_BY_A_KILL:
            for path in self.root.glob(pattern):
                remove(path)
        listed = run("for-each-ref", cwd=self.root)  # it fails in a new folder too
        if listed.code or "broken ref" in listed.err or (self.root / "damaged").exists():
            self._empty()
        if len(list(self.root.glob("objects/pack/*.pack"))) > MOST_PACKS:
            newest_first = list(self._refs("refs/seen/", "--sort=-committerdate"))
            update_refs(self.root, dict.fromkeys(newest_first[MOST_SEEN:]))
            if run("repack", "-adqn", "--no-write-bitmap-index", cwd=self.root).code:
                self._empty()

    def _empty(self) -> None:
        # Refs go first, so that a kill in between leaves no ref without its history. The objects
        # folder itself stays, because sandboxes have it mounted.
        for pattern in ("refs", "packed-refs", "objects/*", "damaged"):
            for path in self.root.glob(pattern):
                remove(path)
        # `git init` takes a lock, and keeps a damaged HEAD. So it works aside, and its files are moved in.
        fresh = self.root / f"tmp_{uuid.uuid4().hex}"
        init(fresh, "--bare")
        for path in sorted(fresh.rglob("*")):
            target = self.root / path.relative_to(fresh)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                path.replace(target)
        remove(fresh)


def _hashed(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()
