"""Commits made through the API. GitHub signs those of a bot that names no author of its own."""

from otto.sim.rest.call import RestCall, Route
from otto.sim.wire import Refusal, Response

_SIGNATURE = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n c3RhbmQtaW4=\n -----END PGP SIGNATURE-----"


def create_commit(call: RestCall) -> Response:
    store, user, when = call.repo.store, call.token.user, f"{call.hub.now()} +0000"
    tree, parents = call.field("tree"), call.body.get("parents", [])
    if store.run("cat-file", "-e", f"{tree}^{{tree}}").returncode:
        raise Refusal(422, "Tree SHA does not exist")
    if any(store.run("cat-file", "-e", f"{parent}^{{commit}}").returncode for parent in parents):
        raise Refusal(422, "Parent SHA does not exist or is not a commit object")
    signs = user.is_bot and call.body.keys().isdisjoint({"author", "committer", "signature"})
    author = f"{user.login} <{user.id}+{user.login}@users.noreply.github.com>"
    header = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {author} {when}"]
    header += (
        [f"committer GitHub <noreply@github.com> {when}", _SIGNATURE]
        if signs
        else [f"committer {author} {when}"]
    )
    text = "\n".join([*header, "", call.field("message")])
    sha = store.git("hash-object", "-w", "-t", "commit", "--stdin", data=text.encode()).strip()
    verification = {"verified": signs, "reason": "valid" if signs else "unsigned"}
    return Response(201, {"sha": sha, "tree": {"sha": tree}, "verification": verification})


ROUTES = [Route("POST", "/git/commits", create_commit, "contents", "write")]
