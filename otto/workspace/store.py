"""The bare repository that lasts between runs. It holds what GitHub sent, and nothing of an agent's.

Git takes no lock here that another process could want: packs appear by rename, and each fetch writes
its refs under a name of its own. So fetches run side by side, and a kill leaves nothing in the way.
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
from otto.workspace.command import run
from otto.workspace.remote import Hiccup, Remote

BARE = {"HEAD": "ref: refs/heads/unborn\n", "config": "[core]\nrepositoryformatversion = 0\nbare = true\n"}
MOST_PACKS = 40
KEEP_SECONDS = 7 * 86400  # how long the history of a ref that nobody asks for stays
DAMAGE = re.compile(
    r"^(?!remote:).*(corrupt|bad object|bad tree|bad config|does not match index|too small|inflate"
    r"|unresolved delta|not a git repository|did not send all necessary|missing (blob|tree|commit)"
    r"|(unable to|could not) read (sha1|tree|[0-9a-f]{40})|packed-refs)",
    re.IGNORECASE | re.MULTILINE,
)


def lay_out(git_dir: Path, files: Mapping[str, str]) -> None:
    """Write a repository's files, each at one stroke. It is what `git init` does, without a process."""
    for folder in ("objects/info", "objects/pack", "refs/heads"):
        (git_dir / folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        draft = git_dir / f"tmp_{uuid.uuid4().hex}"
        draft.write_bytes(os.fsencode(text))
        (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(git_dir / name)


def quoted(path: Path) -> str:
    """As git reads it in a list of paths, where a colon would end it."""
    escaped = str(path).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


class Store:
    def __init__(self, root: Path, remote: Remote) -> None:
        self.root = root
        self.tags: str | None = None  # as a packed-refs file; fetched once a run, for `git describe`
        self.shallow_ends = ""  # git's list of the commits whose parents are missing
        self.remote = remote
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = os.open(root, os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, lock)
        with suppress(BlockingIOError):  # objects may go only while no other run borrows them
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._tidy()
        fcntl.flock(lock, fcntl.LOCK_SH)
        lay_out(root, BARE)

    def fetch(self, refs: Collection[str]) -> dict[str, str]:
        with_tags = self.tags is None and any(ref.startswith("refs/heads/") for ref in refs)
        # Only a pattern may match nothing. With the star inside the name, it matches little else.
        patterns = [f"{ref[:-1]}*{ref[-1]}" for ref in refs] + ["refs/tags/*"] * with_tags
        tips = self.remote.persist(lambda: self._fetch(patterns))
        found = {ref: tips[ref] for ref in refs if ref in tips}
        files = {
            f"refs/seen/{hashlib.sha256(os.fsencode(r)).hexdigest()}": f"{t}\n" for r, t in found.items()
        }
        if with_tags:
            tags = "".join(f"{tips[ref]} {ref}\n" for ref in sorted(tips) if ref.startswith("refs/tags/"))
            self.tags = files["packed-refs"] = tags
        lay_out(self.root, files)
        return found

    def copy_from(
        self, source: Path, objects: Collection[str], *, tags: Mapping[str, str], shallow_ends: str
    ) -> None:
        """Take these objects from another repository's folder of objects, in place of a fetch."""
        result = run(
            *("pack-objects", "--quiet", "--window=0", "--delta-base-offset", "objects/pack/pack"),
            cwd=self.root,
            env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(source)},
            stdin="".join(f"{name}\n" for name in objects).encode(),
        )
        if result.code:
            raise Outage(f"git could not copy from {source}: {result.err[-1000:]}")
        self.tags = "".join(f"{tags[ref]} {ref}\n" for ref in sorted(tags))
        self.shallow_ends = shallow_ends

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
        inbox = f"refs/incoming/{uuid.uuid4().hex}"
        try:
            result = self.remote.run(
                *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", self.remote.url),
                *(f"+{pattern}:{inbox}/{pattern}" for pattern in patterns),
                cwd=self.root,
                settings={"fetch.unpackLimit": "1"},
            )
            if self._points_to_damage(result.err):
                self._empty()
                raise Hiccup(f"The mirror in {self.root} is damaged: {result.err[-1000:]}")
            if result.code:
                raise self.remote.failure("fetch from", result)
            files = filter(Path.is_file, (self.root / inbox).rglob("*"))
            return {str(file.relative_to(self.root / inbox)): file.read_text().strip() for file in files}
        finally:
            remove(self.root / inbox)

    def _tidy(self) -> None:
        if (self.root / "damaged").exists():
            self._empty()
        for leftover in ("refs/incoming", "tmp_*", "objects/pack/*tmp*", "objects/pack/*.keep"):
            for path in self.root.glob(leftover):
                remove(path)
        if len(list(self.root.glob("objects/pack/*.pack"))) > MOST_PACKS:
            asked = {ref: ref.stat().st_mtime for ref in self.root.glob("refs/seen/*")}
            horizon = max(asked.values(), default=0) - KEEP_SECONDS
            for ref, when in asked.items():
                if when < horizon:
                    ref.unlink()
            if run("repack", "-adqn", "--no-write-bitmap-index", cwd=self.root).code:
                self._empty()

    def _empty(self) -> None:
        # Refs go first, so that a kill in between leaves no ref without its history. The objects
        # folder itself stays, because sandboxes have it mounted.
        for pattern in ("refs", "packed-refs", "objects/*", "damaged"):
            for path in self.root.glob(pattern):
                remove(path)
        lay_out(self.root, BARE)
