"""A bare repository that plays GitHub, and a person's clone of it."""

import os
import subprocess

PLAIN = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
MAIN = "refs/heads/main"
AUTHOR = ("Otto", "otto@example.invalid")
TOKEN = "ghp_notARealToken"


def git(where, *args):
    done = subprocess.run(["git", *args], cwd=where, env=PLAIN, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout).strip()


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


class Origin:
    def __init__(self, folder):
        self.bare, self.clone = folder / "origin.git", folder / "clone"
        git(folder, "init", "-q", "--template=", "--bare", "-b", "main", self.bare)
        git(folder, "init", "-q", "--template=", "-b", "main", self.clone)

    def git(self, *args):
        return git(self.clone, "-c", "user.name=maintainer", "-c", "user.email=m@example.invalid", *args)

    def commit(self, files, ref=MAIN, message="Change"):
        write(self.clone, files)
        self.git("add", "-f", "--ignore-removal", ".")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        self.git("push", "-qf", self.bare, f"HEAD:{ref}")
        return self.git("rev-parse", "HEAD")

    def refs(self):
        return dict(line.split()[::-1] for line in git(self.bare, "show-ref").splitlines())

    def hook(self, name, text):
        return script(self.bare / "hooks" / name, text)
