"""Downloading what people attached. GitHub has no API for it.

An attachment's address redirects to a signed one in GitHub's storage. In a private repository only a classic
or OAuth token gets that far, but any token finds an image's signed address in the HTML of its text.
"""

import html
import re
import time
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urljoin, urlsplit

import requests

from otto.github.reader import Reader
from otto.model.tickets import Download
from otto.rules import addresses

_REDIRECTS = 3
_SECONDS = 120  # for one file
_REFUSED = "GitHub did not hand it over"
_ONLY_CLASSIC = "in a private repository GitHub gives such a file only to a classic token"


def download(reader: Reader, attached: Mapping[str, str], most_bytes: int) -> Iterator[tuple[str, Download]]:
    images = {address: node for address, node in attached.items() if addresses.image_id(address)}
    signed = _signed(reader, set(images.values())) if images and reader.is_private else {}
    for address in attached:
        source = signed.get(addresses.image_id(address), address)
        # What is public needs no token. With one, a stranger could name a file of a private repository.
        has_token = reader.is_private and addresses.origin(source) == addresses.origin(reader.url)
        try:
            result = _fetch(source, reader.url, reader.client.login.token if has_token else "", most_bytes)
        except (requests.RequestException, ValueError):
            result = Download(problem="the download failed")
        if result.problem == _REFUSED and has_token and address not in images:
            result = Download(problem=f"it is gone, or Otto's token may not read it: {_ONLY_CLASSIC}")
        yield address, result


def _signed(reader: Reader, texts: set[str]) -> dict[str, str]:
    """By the id of each image."""
    sources = map(html.unescape, re.findall(r'<(?:img|video)\b[^<>]*? src="([^"]+)"', reader.rendered(texts)))
    stored = (source for source in sources if addresses.is_storage(source, reader.url))
    return {id: source for source in stored if (id := addresses.image_id(source))}


def _fetch(address: str, home: str, token: str, most_bytes: int) -> Download:
    """Redirects are followed by hand: each must stay with GitHub, and none gets the token."""
    for _ in range(1 + _REDIRECTS):
        if not (addresses.is_attachment(address, home) or addresses.is_storage(address, home)):
            return Download(problem="GitHub sent Otto to an address that it does not fetch")
        with requests.get(
            address,
            headers={"Authorization": f"token {token}"} if token else {},
            auth=lambda request: request,  # or requests would add what ~/.netrc holds
            allow_redirects=False,
            stream=True,
            timeout=30,
        ) as answer:
            if not answer.is_redirect:
                return _content(answer, home, most_bytes)
            address, token = urljoin(address, answer.headers["location"]), ""
    return Download(problem=_REFUSED)


def _content(answer: requests.Response, home: str, most_bytes: int) -> Download:
    is_page = answer.headers.get("content-type", "").startswith("text/html")
    asks_to_sign_in = is_page and addresses.origin(answer.url) == addresses.origin(home)
    if answer.status_code != 200 or asks_to_sign_in:
        return Download(problem=_REFUSED)
    data, deadline = bytearray(), time.monotonic() + _SECONDS
    for chunk in answer.iter_content(65536):
        data += chunk
        if len(data) > most_bytes:
            return Download(problem=f"it is larger than {most_bytes // 10**6} MB")
        if time.monotonic() > deadline:
            return Download(problem=f"the download took more than {_SECONDS} seconds")
    return Download(unquote(urlsplit(answer.url).path.rpartition("/")[2]), bytes(data))
