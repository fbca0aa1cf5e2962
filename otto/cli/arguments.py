"""The command line. It imports nothing heavy, so that `otto --help` is quick."""

import math
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path


def _number(
    kind: Callable[[str], float], wanted: str, fits: Callable[[float], bool]
) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if math.isfinite(value := kind(text)) and fits(value):
                return value
        except (ValueError, OverflowError):
            pass
        raise ArgumentTypeError(f"{text!r} is not {wanted}")

    return read


_count = _number(int, "a whole number above 0 (every bound is finite)", lambda value: value > 0)
_amount = _number(float, "a number above 0 (every bound is finite)", lambda value: value > 0)
_share = _number(float, "a number from 0 to 1", lambda value: 0 <= value <= 1)
_issue = _number(
    lambda text: int(text.removeprefix("#")), "an issue's number", lambda value: 0 < value < 2**31
)
_days = _number(int, "a number of days from 1 to 365", lambda value: 0 < value <= 365)

# Options may stand before or after the command, so the parsers set no defaults of their own.
_DEFAULTS = {
    **dict.fromkeys(("tickets", "open_prs", "hours", "tokens", "max_cost", "ticket", "env_file")),
    **{"repo": [], "notify": [], "dry_run": False, "json": False, "mode": "full", "confidence": 0.7},
}


def _common() -> ArgumentParser:
    parser = ArgumentParser(add_help=False, argument_default=SUPPRESS)
    add = parser.add_argument
    add(
        "--repo",
        action="extend",
        nargs="+",
        metavar="OWNER/NAME",
        help="default: GITHUB_REPOSITORY, or origin",
    )
    add("--env-file", type=Path, metavar="F", help="read more environment variables from this file")
    return parser


def _running() -> ArgumentParser:
    parser = ArgumentParser(add_help=False, argument_default=SUPPRESS, parents=[_common()])
    add = parser.add_argument
    add("--max", "--max-sessions", dest="tickets", type=_count, metavar="N", help="tickets in this run")
    add("--ticket", type=_issue, metavar="N", help="work on this issue only, even if the base is red")
    add("--dry-run", action="store_true", help="list the queue and the next step, and write nothing")
    add("--json", action="store_true", help="print one line of JSON for each repository")
    add("--open-prs", type=_count, metavar="N", help="pull requests that may wait for a review")
    add("--mode", type=str.lower, choices=("full", "semi"), help="semi: ask before each plan and deployment")
    add("--notify", action="append", metavar="email|url|URL", help="send the report through Apprise")
    add("--max-hours", dest="hours", type=_amount, metavar="H", help="hours for this run")
    add("--max-cost", type=_amount, metavar="USD", help="dollars for this run")
    add("--max-tokens", dest="tokens", type=_count, metavar="N", help="tokens for this run")
    add(
        "--confidence-threshold", dest="confidence", type=_share, metavar="X", help="of triage (default: 0.7)"
    )
    return parser


def parse(argv: Sequence[str] | None) -> Namespace:
    common, running = _common(), _running()
    parser = ArgumentParser(
        prog="otto",
        description="Turn GitHub issues labelled ulk:auto into draft pull requests. Alone: one run.",
        parents=[running],
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, help: str, *parents: ArgumentParser) -> ArgumentParser:
        return commands.add_parser(name, help=help, description=help, parents=parents, allow_abbrev=False)

    daemon = command("daemon", "run again and again, on a schedule", running)
    when = daemon.add_mutually_exclusive_group(required=True)
    when.add_argument("--cron", metavar="LINE", help='five crontab fields in local time, such as "0 2 * * *"')
    when.add_argument("--every", metavar="TIME", help="poll this often, such as 60s")
    daemon.add_argument("--jobs", type=_count, default=4, metavar="N", help="at most N at once (default: 4)")
    init = command(
        "init", "try the tests, write otto.toml, create the labels, offer a nightly workflow", common
    )
    init.add_argument("--workflow", action="store_true", help="write the nightly workflow without asking")
    init.add_argument("--agent", action="store_true", help="if no test command works, let the agent find one")
    command("doctor", "try the token, agent, sandbox and gates, without spending anything", common)
    prove = command("prove", "run the gates on this clone's commits; needs no token or agent")
    which = prove.add_mutually_exclusive_group()
    which.add_argument("--base", metavar="REF", help="judge HEAD against this (default: the default branch)")
    which.add_argument("--each", metavar="A..B", help="judge each of these commits against its parent")
    prove.add_argument(
        "--policy", type=Path, metavar="F", help="use this file instead of the base's otto.toml"
    )
    prove.add_argument("--json", action="store_true", default=SUPPRESS, help="one line for each change")
    prove.add_argument(
        "--env-file", type=Path, metavar="F", default=SUPPRESS, help="more environment variables"
    )
    demo = command("demo", "watch Otto work on a stand-in GitHub; needs no key")
    demo.add_argument("story", nargs="?", choices=("goal",), help="play a month's goal instead")
    command("status", "show the queue, the lease, open pull requests and the day's spend", common)
    command("inbox", "list what waits for a person", common)
    for verb in ("approve", "reject"):
        command(verb, f"{verb} what Otto last asked about on an issue", common).add_argument(
            "number", type=_issue
        )
    goal = command("goal", "plan a goal as several tickets", running)
    goal.add_argument("text")
    goal.add_argument("--days", type=_days, default=30, metavar="D", help="default: 30")
    replay = command("replay", "step through a past run", common)
    replay.add_argument("run", nargs="?", help='an id, a log file or "all"; default: the latest')
    replay.add_argument("--html", type=Path, metavar="F", help="write a self-contained page instead")
    return Namespace(**_DEFAULTS | vars(parser.parse_args(argv)))
