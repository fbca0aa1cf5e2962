"""Red checks that no commit could mend. In doubt, a check is the code's."""

import re
from typing import Literal

Need = Literal["label", "title", "milestone", "signature", "approval", "ready", "runner"]

_PULL = r"(?:pr|pull request)s?"
# For each need: how such a check or its step is called, and what it prints.
_NEEDS: dict[Need, tuple[str, str]] = {
    "label": (
        rf"^(?:(?:{_PULL}|required?|check|enforce|verify|has|changelog) )*label(?:s|er)?(?: check(?:er)?)?$"
        r"|\b(?:required?|enforce) labels?\b|\blabel (?:checker|enforcer)\b",
        rf"^label error\b|\b{_PULL} (?:must have|needs|requires|is missing|has no)\b.{{0,60}}\blabels?\b",
    ),
    "title": (rf"\b{_PULL} title\b|\bsemantic {_PULL}\b|^title check$", rf"\b{_PULL} title\b"),
    "milestone": (r"^(?:check |require )?milestone(?: check)?$", rf"\b{_PULL}\b.{{0,40}}\bmilestone\b"),
    "signature": (r"\b(?:cla|easycla|dco)\b", r"\bcontributor license agreement\b"),
    "approval": (
        r"^(?:require |required |check )?approvals?$|^(?:pullapprove|policy bot)\b",
        r"\b(?:needs|requires|waiting for)\b.{0,20}\b(?:approvals?|approving reviews?)\b",
    ),
    "ready": (
        r"^(?:wip|do not merge|draft check|block draft)$",
        rf"\b{_PULL} is (?:still )?(?:a |in )?draft\b",
    ),
    "runner": (
        r"(?!)",
        r"\bjob was not (?:started|acquired)\b|\brunner\b.{0,80}\b(?:lost communication|shutdown signal)\b",
    ),
}
# A check may offer a label as the way round something that a commit can give.
_MENDABLE = re.compile(
    r"\b(?:entry|entries|fragment|changeset|news file|assert\w*|traceback|expected)\b|\w\.(?:md|rst)\b"
    r"|\w\.\w+:\d+|\b(?:update|modify|edit) (?:the )?changelog\b|::test"
)
_SHORT = 1000  # a check about the pull request says its piece in a few lines


def need_of(name: str, steps: list[tuple[str, str]]) -> Need | None:
    """`steps` are those that failed, each with its heading and what it printed."""
    needs = {_need_of_step(name, heading, output) for heading, output in steps}
    return needs.pop() if len(needs) == 1 else None


def _need_of_step(name: str, heading: str, output: str) -> Need | None:
    said = output.strip().lower()
    if _MENDABLE.search(said) or len(said) > _SHORT:
        return None
    for need, (called, prints) in _NEEDS.items():
        is_called = any(re.search(called, _words(text)) for text in (name, heading))
        if is_called or re.search(prints, said, re.MULTILINE):
            return need
    return None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text[:300].lower()))
