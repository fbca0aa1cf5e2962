"""Where a submodule is fetched from, and whether that is the GitHub that the token is for."""

import re

_SSH_OR_GIT = re.compile(
    r"(?:(?:ssh|git\+ssh|git)://(?:[^@/]*@)?([^:/]+)(?::\d*)?/|(?:[^@/]*@)?([\w.-]+):(?![:/]/?)/?)(.*)",
    re.IGNORECASE,
)
_WEB = re.compile(r"(https?)://(?:[^/]*@)?([\w.:\[\]-]+)(/[^\s?#]*)", re.IGNORECASE)
_OWNER_AND_NAME = re.compile(r"/[\w-]+/(?!\.+/?\Z)[\w.-]+/?", re.ASCII)


def resolve(url: str, origin: str) -> str:
    """A URL of .gitmodules as git reads it: one that starts with a dot is relative to `origin`.

    Empty if `origin` is no address on a network.
    """
    if not url.startswith(("./", "../")):
        return url
    web = _WEB.fullmatch(on_the_web(origin) or "")
    if not web:
        return ""
    names = web[3].rstrip("/").split("/")
    for name in url.rstrip("/").split("/"):
        if name == ".." and len(names) == 1:
            return ""  # it would lead to another host
        if name == "..":
            names.pop()
        elif name != ".":
            names.append(name)
    return f"{web[1]}://{web[2]}{'/'.join(names)}"


def on_the_web(url: str) -> str | None:
    """The same repository over HTTP(S) and with no login, since Otto has no SSH key."""
    if web := _WEB.fullmatch(url):
        return f"{web[1]}://{web[2]}".lower() + web[3]
    if other := _SSH_OR_GIT.fullmatch(url):
        return f"https://{(other[1] or other[2]).lower()}/{other[3]}"
    return None


def to_fetch(url: str, remote: str) -> tuple[str, bool] | None:
    """The address to ask, and whether the token of `remote` goes along. None if Otto does not fetch it."""
    wanted, own = _WEB.fullmatch(on_the_web(url) or ""), _WEB.fullmatch(remote)
    if not wanted:
        return None
    scheme, host, path = wanted.groups()
    if own and _is_same_host(host, own[2].lower(), is_web=bool(_WEB.fullmatch(url))):
        # Only a repository's own address, and no page that could redirect to another host.
        return f"{own[1]}://{own[2]}{path}", bool(_OWNER_AND_NAME.fullmatch(path))
    is_plain = own is not None and own[1] == "http"
    return f"{scheme if is_plain else 'https'}://{host}{path}", False


def _is_same_host(host: str, own: str, *, is_web: bool) -> bool:
    """SSH has a port of its own, so there only the name counts."""
    return host.removeprefix("www.") == (own if is_web else re.sub(r":\d+$", "", own))
