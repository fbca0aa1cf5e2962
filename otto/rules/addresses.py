"""What a text points to: issues, and files that were attached on GitHub."""

import re

_NUMBER = r"([1-9]\d{0,8})(?![A-Za-z0-9_])"
_REPO = r"([A-Za-z0-9][\w-]{0,38}/[\w.-]{1,100})"
ISSUE = re.compile(
    rf"https?://[^/\s]+/{_REPO}/(?:issues|pull)/{_NUMBER}|(?<![\w/&#.-])(?:{_REPO}?#|GH-){_NUMBER}",
    re.ASCII | re.IGNORECASE,
)
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ATTACHED = re.compile(
    rf"/(?:user-attachments|{_REPO}|storage/user/\d+)/(?:assets/(?:\d+/)?{_ID}|files/(?:\d+/[^/?#\\]+|{_ID}))"
)
_GITHUBS_STORAGE = re.compile(
    r"https://(?:[\w-]+\.githubusercontent\.com|github-production-[\w-]+\.s3\.amazonaws\.com)", re.ASCII
)
_OLDER_IMAGES = re.compile(r"https://(?:private-)?user-images\.githubusercontent\.com/")
_ORIGIN = re.compile(r"(https?)://([a-z0-9.-]+)(?::\d+)?(?=/)", re.IGNORECASE)


def issues_in(text: str, repo: str) -> list[tuple[str, int]]:
    """Each once, as its repository in lower case and its number. `repo` itself is given as ""."""
    found = (((m[1] or m[3] or "").lower(), int(m[2] or m[4])) for m in ISSUE.finditer(text))
    return list(dict.fromkeys(("" if name == repo.lower() else name, number) for name, number in found))


def origin(address: str) -> str:
    """Empty for an address with a user's name or anything else that two parsers might read differently."""
    found = _ORIGIN.match(address)
    return found[0].lower() if found else ""


def is_attachment(address: str, home: str) -> bool:
    """`home` is the repository's own address."""
    if origin(home) == "https://github.com" and _OLDER_IMAGES.match(address):
        return True
    return origin(address) == origin(home) and bool(_ATTACHED.fullmatch(address[len(origin(home)) :]))


def is_storage(address: str, home: str) -> bool:
    """Where an attachment's address may lead. An Enterprise Server keeps its files under its own name."""
    if origin(home) == "https://github.com":
        return bool(_GITHUBS_STORAGE.fullmatch(origin(address)))
    theirs, ours = _ORIGIN.match(address.lower()), _ORIGIN.match(home.lower())
    if not theirs or not ours or theirs[0] == ours[0]:
        return False
    return theirs[1] == ours[1] and f".{theirs[2]}".endswith(f".{ours[2]}")


def image_id(address: str) -> str:
    """The same in the address that a text has and in the signed one. Empty for other files."""
    found = re.search(rf"({_ID})(?:\.\w+)?$", address.partition("?")[0])
    return found[1] if found else ""
