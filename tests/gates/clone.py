"""A user's own clone, with a branch `work` to commit on, in which `otto prove` runs."""

import subprocess

from otto.sandbox import available

IDENTITY = {
    f"GIT_{who}_{what}": "m@example.invalid" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Checkout:
    def __init__(self, world, files):
        self.world, self.folder = world, world.folder / "cwd"
        self.write(files)
        self.sh("git init -qb main")
        self.base = self.commit(":", "Start")
        self.sh("git switch -qc work")

    def write(self, files):
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)

    def sh(self, script):
        environ = self.world.environ | IDENTITY
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=environ, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, script, subject="Change"):
        return self.sh(f"{script}\ngit add -A\ngit commit -qm '{subject}'\ngit rev-parse HEAD")

    def fingerprint(self):
        return {path: path.lstat().st_ctime_ns for path in self.folder.rglob("*")}

    def start(self, *arguments, **environ):
        without_github = dict.fromkeys(["GITHUB_TOKEN", "GITHUB_REPOSITORY", "GITHUB_API_URL"])
        sandbox = {"OTTO_SANDBOX": "auto" if available() else "none"}
        return self.world.start("prove", *arguments, **without_github | sandbox | environ)

    def prove(self, *arguments, **environ):
        return self.start(*arguments, **environ).wait()
