"""Git's smart HTTP protocol, with GitHub's refusals in front of the real `git`."""

import re

from otto.sim.hosting import Hosting
from otto.sim.repo import Repo
from otto.sim.state import Token
from otto.sim.wire import NOTHING, Request, Response, Update

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_UPDATE = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\0\n]+)")


def updates(request: Request) -> list[Update]:
    if not request.path.endswith("/git-receive-pack"):
        return []
    matches = map(_UPDATE.match, _split(request.data)[0])
    return [Update(*(part.decode(errors="replace") for part in match.groups())) for match in matches if match]


def serve(hub: Hosting, request: Request, token: Token | None) -> Response:
    name, action = PATH.findall(request.path)[0]
    service = request.query.get("service", "") if action == "info/refs" else action
    repo, pushing = hub.repos.get(name.lower()), service == "git-receive-pack"
    if not token and (pushing or not repo or repo.private or "authorization" in request.headers):
        return _text(401, "Invalid username or token.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if not repo or (token and not token.sees(repo)):
        return _text(404, "Repository not found.")
    if service not in ("git-upload-pack", "git-receive-pack"):
        return _text(403, "Please upgrade your git client.")
    if token and pushing and not (repo.may(token.user, "write") and token.allows("contents", write=True)):
        return _text(403, f"Permission to {repo.name}.git denied to {token.user.login}.")
    if token and repo.private and not token.allows("contents"):
        return _text(403, "Write access to repository not granted.")
    if pushing and repo.archived:
        return _text(403, "This repository was archived so it is read-only.")
    if action == "info/refs":
        refs = _git(repo, request, service, "--advertise-refs")
        if not refs.startswith(b"000eversion 2"):
            refs = _packet(f"# service={service}\n".encode()) + b"0000" + refs
        return Response(200, refs, {"Content-Type": f"application/x-{service}-advertisement"})
    result = _push(repo, request, token) if token and request.updates else _git(repo, request, service)
    return Response(200, result, {"Content-Type": f"application/x-{service}-result"})


def _git(repo: Repo, request: Request, service: str, *options: str) -> bytes:
    command = [
        "-c",
        f"receive.advertiseAtomic={repo.atomic}",
        service.removeprefix("git-"),
        "--stateless-rpc",
    ]
    protocol = request.headers.get("git-protocol", "")
    path = str(repo.store.path)
    return repo.store.run(*command, *options, path, data=request.data, GIT_PROTOCOL=protocol).stdout


def _push(repo: Repo, request: Request, token: Token) -> bytes:
    with repo.hub.lock:
        for update in request.updates:
            if violations := _violations(repo, request, token, update):
                lines = [f"error: GH013: Repository rule violations found for {update.ref}.", *violations, ""]
                return _decline(request, "push declined due to repository rule violations", "\n".join(lines))
        if path := _forbidden_workflow(repo, request, token):
            who, what = ("GitHub App", "`workflows` permission")
            if not token.user.is_bot:
                who, what = ("Personal Access Token", "`workflow` scope")
            return _decline(
                request, f"refusing to allow a {who} to create or update workflow `{path}` without {what}"
            )
        before = {update.ref: repo.store.ref(update.ref) or NOTHING for update in request.updates}
        result = _git(repo, request, "git-receive-pack")
        after = [Update(old, repo.store.ref(ref) or NOTHING, ref) for ref, old in before.items()]
        repo.pushed([update for update in after if update.old != update.new], token.user.login)
        return result


def _violations(repo: Repo, request: Request, token: Token, update: Update) -> list[str]:
    rulesets = [
        each
        for each in repo.rulesets_for(update.ref).values()
        if each.bypass.get(token.user.login) != "always"
    ]
    commits = []
    if rulesets and update.new != NOTHING:
        repo.store.run("unpack-objects", "-q", data=_split(request.data)[1])
        log = repo.store.git("log", "-z", "--format=%H%n%ae%n%ce%n%B", update.new, "--not", "--branches")
        records = (record.split("\n", 3) for record in log.split("\0") if record)
        commits = [[*facts, _signature(repo, sha)] for sha, *facts in records]
    is_new = update.old == NOTHING
    return [f"- {said}" for each in rulesets for said in each.violations(update.ref, commits, is_new=is_new)]


def _signature(repo: Repo, sha: str) -> str:
    header = repo.store.git("cat-file", "commit", sha).partition("\n\n")[0]
    return header.partition("\ngpgsig ")[2]


def _forbidden_workflow(repo: Repo, request: Request, token: Token) -> str | None:
    if token.allows("workflows", write=True) and token.user.login != "github-actions[bot]":
        return None
    repo.store.run("unpack-objects", "-q", data=_split(request.data)[1])
    for old, new, ref in request.updates:
        if new == NOTHING:
            continue
        if old != NOTHING and ref.startswith("refs/heads/"):
            # A branch is compared with itself, so merging in someone else's change counts too.
            changes = [old, new]
        else:
            # Any other ref is compared with the default branch, though its own commits touch no workflow.
            changes = ["--diff-filter=d", repo.sha(repo.default_branch), new]
        done = repo.store.run("diff", "--name-only", *changes, "--", ".github/workflows")
        if paths := done.stdout.decode().strip().splitlines():
            return paths[0]
    return None


def _decline(request: Request, reason: str, notice: str = "") -> bytes:
    lines = ["unpack ok\n", *(f"ng {update.ref} {reason}\n" for update in request.updates)]
    report = b"".join(_packet(line.encode()) for line in lines) + b"0000"
    if not any(b"side-band" in line for line in _split(request.data)[0]):
        return report
    return _packet(b"\2" + notice.encode()) + _packet(b"\1" + report) + b"0000"


def _split(data: bytes) -> tuple[list[bytes], bytes]:
    """The lines of a push, and the pack that follows them."""
    lines, at = [], 0
    while size := int(data[at : at + 4] or b"0", 16):
        lines.append(data[at + 4 : at + size])
        at += size
    return lines, data[at + 4 :]


def _packet(data: bytes) -> bytes:
    return b"%04x%b" % (len(data) + 4, data)


def _text(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return Response(status, f"{text}\n".encode(), {"Content-Type": "text/plain", **(headers or {})})
