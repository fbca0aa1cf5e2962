"""What a maintainer is told when an agent stops over a protected path."""

import re

from otto.model.policy import Policy
from otto.rules.paths import Layout
from otto.text import clean


def remedy(words: str, policy: Policy) -> str:
    """Empty unless the agent's words name such a path."""
    layout = Layout(policy)
    names = dict.fromkeys(word.rstrip("./").removeprefix("./") for word in re.findall(r"[\w./-]+", words))
    paths = [name for name in names if re.search(r"[./]|^CODEOWNERS$", name) and layout.protects(name)]
    if not paths:
        return ""
    named = ", ".join(clean.code(path[:200]) for path in paths[:5])
    return (
        f"Otto may not change {named}. If this ticket needs that, make the edit yourself, "
        "or list the path under `paths.allowed` in `otto.toml`."
    )
