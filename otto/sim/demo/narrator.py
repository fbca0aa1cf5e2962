"""Tells a story from Otto's events. Without a terminal it is plain text, and Markdown stays as written."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text
from rich.theme import Theme

from otto.journal.words import LogEvent, money, outcome
from otto.rules.gates.words import counted

WIDEST = 100
_MARKS = {"green": "✓", "red": "✗", "yellow": "!", "cyan": "›", "": "·", "dim": " "}
_CALM = Theme(
    {
        "markdown.code": "cyan",
        "markdown.h3": "bold",
        "markdown.block_quote": "italic",
        "markdown.table.border": "dim",
        "markdown.table.header": "bold",
    }
)
_DETAILS = re.compile(r"<details>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
SpokenLine = tuple[str, str]  # a colour, and the words


class Narrator:
    def __init__(self, console: Console) -> None:
        self.console = console
        self._margin = " "
        console.width = min(console.width, WIDEST) if console.is_terminal else WIDEST
        console.push_theme(_CALM)

    def introduce(self, *, sandboxed: bool) -> None:
        where = (
            "Agent and tests run in the sandbox."
            if sandboxed
            else "This machine has no sandbox, so agent and tests run without one."
        )
        self.console.print(Text.assemble(("Otto", "bold cyan"), " on acme/shop, at a stand-in GitHub"))
        self.console.print(
            Text("The loop, git and the tests are real. The agent and its costs are scripted.")
        )
        self.console.print(Text(where))

    def heading(self, text: str) -> None:
        self.console.print(Text(f"\n{text}", "bold"))

    def date(self, text: str) -> None:
        """It goes in the margin of the next line, if there is one."""
        self._margin = text + " "

    def say(self, colour: str, words: str) -> None:
        lead = Text.assemble((self._margin, "dim"), " ", (_MARKS[colour], colour or "dim"), " ")
        self._margin = " " * len(self._margin)
        text = Text(words, colour if colour in ("cyan", "dim") else "")
        text.highlight_regex(r"#\d+", "bold")
        for line in text.wrap(self.console, max(self.console.width - len(lead), 10)):
            line.rstrip()
            self.console.print(lead + line)
            lead = Text(" " * len(lead))

    def person(self, words: str) -> None:
        self.say("cyan", words)

    def tell(self, lines: Iterable[SpokenLine]) -> None:
        for line in lines:
            self.say(*line)

    def waiting(self) -> AbstractContextManager[object]:
        if not self.console.is_terminal:
            return nullcontext()
        return self.console.status(Text("Otto is working", "dim"), spinner_style="cyan")

    def document(self, title: str, body: str) -> None:
        body = re.sub(r"<!-- otto:.*-->", "", body).strip()
        if not self.console.is_terminal:
            self.console.out(f"\n{title}\n\n{body}", highlight=False)
            return
        page = Markdown(_DETAILS.sub(_fold, body), code_theme="ansi_dark", hyperlinks=False)
        panel = Panel(page, title=Text(title, "not dim bold"), title_align="left", border_style="dim")
        self.console.print(Padding(panel, (1, 0, 0, 0)))

    def link(self, words: str, page: Path) -> None:
        self.console.print(Text(f"\n{words}"))
        self.console.print(Text(page.as_uri(), "cyan"), soft_wrap=True)


def _fold(details: re.Match[str]) -> str:
    """As a reviewer who has opened the receipt sees it."""
    summary, inside = details.groups()
    return f"### ▾ {summary}\n{inside}" if summary.startswith("Receipt") else f"▸ {summary}"


def ending(done: LogEvent, name: str) -> SpokenLine:
    """How the ticket of that name ended."""
    if done["outcome"] != "shipped":
        return "yellow", f"{name} is {outcome(done)}. {done['reason']}"
    facts = []
    if done["proof"] != "not-applicable":
        facts.append(done["proof"].replace("-", " "))
    if done["retries"]:
        facts.append(counted(done["retries"], "retry", "retries"))
    facts.append(money(done["cost_usd"]))
    return "green", f"{name} ships as draft #{done['pull']}: {', '.join(facts)}"
