"""A scripted `command` agent: `python agent.py SCRIPT.json`. It needs only the standard library.

The script is a list of rules. The first whose `role` fits, and whose `when` texts are all in the prompt,
runs its `shell` in the working copy, prints its `answer` and exits with its `exit`. Shell commands get
the prompt on their standard input. With no rule, triage says go and the review finds nothing.
"""

import json
import os
import sys

TYPE_CHECKING = False  # without importing typing, for a quick start
if TYPE_CHECKING:
    from typing import Any

DEFAULTS = {"triage": {"verdict": "go", "kind": "fix"}, "review": {"findings": []}}


def main() -> int:
    role, prompt = os.environ["OTTO_ROLE"], sys.stdin.buffer.read()
    with open(sys.argv[1], "rb") as script:  # noqa: PTH123 - importing pathlib would double the start-up time
        rules = json.load(script)
    fitting = (rule for rule in rules if rule["role"] == role)
    rule: dict[str, Any] = next(
        (rule for rule in fitting if all(text.encode() in prompt for text in rule.get("when", ()))), {}
    )
    if "shell" in rule:
        import subprocess

        subprocess.run(rule["shell"], shell=True, input=prompt, check=False)
    if (answer := rule.get("answer", DEFAULTS.get(role))) is not None:
        print(f"\n{json.dumps(answer)}")
    return int(rule.get("exit", 0))


if __name__ == "__main__":
    sys.exit(main())
