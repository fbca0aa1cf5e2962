"""A real bare git repository. What a commit holds never changes, so it is read once."""

import os
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

Files = Mapping[str, str | bytes | None]

# No garbage collection also means that refs stay plain files, which are read without starting git.
_CONFIG = """\
[core]
bare = true
fsync = none
[gc]
auto = 0
[fastimport]
unpackLimit = 0
[receive]
autogc = false
hideRefs = refs/pull
unpackLimit = 1
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
"""


class SimTreeEntry(NamedTuple):
    type: str
    oid: str


class Commit(NamedTuple):
    sha: str
    author: str
    message: str


class Store:
    def __init__(self, path: Path, branch: str) -> None:
        self.path = path
        (path / "objects").mkdir(parents=True)
        (path / "refs").mkdir()
        (path / "config").write_text(_CONFIG)
        (path / "HEAD").write_text(f"ref: refs/heads/{branch}\n", encoding="utf-8")
        self.tree = cache(self._tree)
        self.blob = cache(self._blob)
        self.merged_tree = cache(self._merged_tree)

    def run(self, *arguments: str, data: bytes = b"", **variables: str) -> subprocess.CompletedProcess[bytes]:
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(self.path), **variables}
        return subprocess.run(["git", *arguments], input=data, env=env, capture_output=True, check=False)

    def git(self, *arguments: str, data: bytes = b"", **variables: str) -> str:
        done = self.run(*arguments, data=data, **variables)
        if done.returncode:
            raise RuntimeError(f"git {arguments[0]}: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace")

    def ref(self, name: str) -> str | None:
        if ".." in name:
            return None
        try:
            return (self.path / name).read_text().strip()
        except (OSError, ValueError):
            return None

    def refs(self) -> dict[str, str]:
        names = sorted(str(file.relative_to(self.path)) for file in (self.path / "refs").rglob("*"))
        return {name: sha for name in names if not name.endswith(".lock") and (sha := self.ref(name))}

    def set_ref(self, name: str, sha: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        draft = self.path / "next-ref"
        draft.write_text(sha + "\n")
        draft.replace(self.path / name)

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, a full ref or any other revision names."""
        known = self.ref(name if name.startswith("refs/") else f"refs/heads/{name}")
        if known:
            return known
        done = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return done.stdout.decode().strip() or None

    def commit(self, ref: str, parent: str | None, files: Files, message: str, by: str, at: int) -> str:
        def block(content: str | bytes) -> bytes:
            data = content.encode() if isinstance(content, str) else content
            return b"data %d\n%b\n" % (len(data), data)

        script = [f"commit {ref}\ncommitter {by} <{by}@example.com> {at} +0000\n".encode(), block(message)]
        if parent:
            script.append(f"from {parent}\n".encode())
        for path, content in files.items():
            quoted = b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            if content is None:
                script.append(b"D %b\n" % quoted)
            else:
                mode = b"755" if content[:2] in ("#!", b"#!") else b"644"
                script += [b"M %b inline %b\n" % (mode, quoted), block(content)]
        self.git("fast-import", "--quiet", "--force", data=b"".join(script))
        return self.refs()[ref]

    def commit_tree(self, tree: str, parents: list[str], message: str, by: str, at: int) -> str:
        who = {"NAME": by, "EMAIL": f"{by}@example.com", "DATE": f"{at} +0000"}
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
        options = [word for parent in parents for word in ("-p", parent)]
        return self.git("commit-tree", tree, *options, data=message.encode(), **env).strip()

    def log(self, *revisions: str) -> list[Commit]:
        records = self.git("log", "-z", "--format=%H%n%an%n%B", *revisions, "--").split("\0")
        return [Commit(*record.split("\n", 2)) for record in records if record]

    def contains(self, tip: str, sha: str) -> bool:
        return self.run("merge-base", "--is-ancestor", sha, tip).returncode == 0

    def _tree(self, sha: str) -> dict[str, SimTreeEntry]:
        lines = self.git("ls-tree", "-r", "-t", "-z", sha).split("\0")
        rows = (line.split("\t", 1) for line in lines if line)
        return {path: SimTreeEntry(*facts.split()[1:]) for facts, path in rows}

    def _blob(self, oid: str) -> bytes:
        return self.run("cat-file", "blob", oid).stdout

    def _merged_tree(self, base: str, head: str) -> str | None:
        """None if the two conflict."""
        done = self.run("merge-tree", "--write-tree", base, head)
        if done.returncode == 129:
            raise RuntimeError("The stand-in GitHub needs git 2.38 or later to merge.")
        return None if done.returncode else done.stdout.decode().strip()
