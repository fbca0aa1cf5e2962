"""Attachments, as GitHub's users report them, since it documents no API for them.

An attachment's address redirects to a signed one on another host. In a private repository it does so only for
a classic or OAuth token. Any token can get an image's signed address from the HTML of a text that shows it.
"""

import html
import re
from pathlib import PurePosixPath
from urllib.parse import quote

from otto.sim.hosting import Hosting
from otto.sim.state import RepoProfile
from otto.sim.wire import Request, Response

PREFIX = "/user-attachments/"
_IMAGE = re.compile(rf"https?://[^/\s]+({PREFIX}assets/[0-9a-f-]{{36}})")


def serve(hub: Hosting, request: Request, secret: str) -> Response:
    upload = hub.uploads.get(request.path)
    token = hub.tokens.get(secret) if secret.startswith(("ghp_", "gho_")) else None
    if not upload or (upload.repo.private and not (token and token.sees(upload.repo))):
        return Response(404, b"Not Found", {"Content-Type": "text/plain"})
    return Response(302, None, {"Location": _signed(hub, request.path)})


def rendered(hub: Hosting, repo: RepoProfile, markdown: str) -> str:
    """Only the images of this repository become HTML. The rest is escaped."""

    def image(address: re.Match[str]) -> str:
        upload = hub.uploads.get(address[1])
        if not upload or upload.repo.id != repo.id:
            return address[0]
        return f'<img src="{html.escape(_signed(hub, address[1]))}">'

    return f"<p>{_IMAGE.sub(image, html.escape(markdown))}</p>"


def _signed(hub: Hosting, path: str) -> str:
    upload = hub.uploads[path]
    name = quote(upload.name)
    if path.startswith(f"{PREFIX}assets/"):
        name = f"{hub.next_id()}-{path.rpartition('/')[2]}{PurePosixPath(upload.name).suffix}"
    return hub.signed_link(name, upload.data, seconds=300)
