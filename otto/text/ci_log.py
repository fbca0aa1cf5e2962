"""The steps that failed in the log of an Actions job. Any other text is one step without a heading."""

import re

from otto.text.clean import plain
from otto.text.excerpt import excerpt

_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?", re.MULTILINE)
_STEP = re.compile(r"^(?=##\[group\]Run |Post job cleanup\.$)", re.MULTILINE)
_OPENING = re.compile(r"##\[group\](Run .*)\n(?s:.*?^##\[endgroup\]\n)?", re.MULTILINE)
_ERROR = re.compile(r"^##\[error\]", re.MULTILINE)
_NOISE = re.compile(r"^##\[(?:endgroup\]|debug\].*)\n|^##\[(?:group|error)\]", re.MULTILINE)
_MOST_STEPS = 3


def failed_steps(log: str) -> list[tuple[str, str]]:
    """Each with its heading, and its output without the echo of its script and settings."""
    text = _TIMESTAMP.sub("", plain(log))
    found = []
    for step in _STEP.split(text):
        if _ERROR.search(step):
            opening = _OPENING.match(step)
            output = step[opening.end() :] if opening else step
            output = output.partition("\nCleaning up orphan processes")[0]
            found.append((opening[1] if opening else "", _NOISE.sub("", output).strip("\n")))
    return found[:_MOST_STEPS] or [("", text)]


def shown(steps: list[tuple[str, str]], limit: int) -> str:
    parts = (f"{heading[:200]}\n{excerpt(output, limit // len(steps))}" for heading, output in steps)
    return "\n\n".join(part.strip("\n") for part in parts)
