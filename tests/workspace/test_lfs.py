import hashlib

from tests.needs import program
from tests.workspace.origin import MAIN, git, write


def test_large_files_arrive_whole_and_leave_as_pointers(origin, open_mirror, new_lease):
    program("git-lfs")
    url = origin.bare.as_uri()
    origin.git("lfs", "install", "--local")
    origin.git("remote", "add", "origin", url)
    write(origin.clone, {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "old"})
    write(origin.clone, {".lfsconfig": "[lfs]\nfetchexclude = *\n"})
    origin.git("add", ".")
    origin.git("commit", "-qm", "Assets")
    origin.git("push", "-q", "origin", "main")
    mirror = open_mirror(url)
    base = mirror.fetch(MAIN)[MAIN]
    copy = mirror.copy("agent", base)
    assert (copy.place.path / "a.bin").read_text() == "old"
    assert git(copy.place.path, "status", "--porcelain") == ""

    write(copy.place.path, {"a.bin": "new"})
    commit = mirror.commit(copy.tree(), [base], "Work")
    lease = new_lease(mirror)
    lease.take()
    lease.push({"refs/heads/otto/fix": commit})

    digest = hashlib.sha256(b"new").hexdigest()
    assert digest.encode() in mirror.read(commit, "a.bin")
    assert next(origin.bare.glob(f"lfs/objects/*/*/{digest}")).read_text() == "new"
    assert (mirror.copy("gates", commit).place.path / "a.bin").read_text() == "new"
