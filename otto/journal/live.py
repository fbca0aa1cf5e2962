"""The live panel. Everything foreign goes in as Text, which Rich never reads as markup."""

import time
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self, TextIO, get_args

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from otto.journal.words import FOR_REPLAY_ONLY, LogEvent, describe, money, one_line, tone
from otto.model.events import Phase

_PHASES: tuple[str, ...] = get_args(Phase)
_PANEL_ONLY = {*FOR_REPLAY_ONLY, "phase", "queue", "waiting"}  # not kept above the panel
_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "": ""}


@dataclass(frozen=True)
class _RunState:
    """Frozen, because Rich draws it from a thread of its own."""

    began: float = field(default_factory=time.monotonic)
    phase: str = _PHASES[0]
    seen: frozenset[str] = frozenset()
    ticket: str = ""
    steps: tuple[str, ...] = ()
    cost_usd: float = 0.0
    estimated: bool = False

    def after(self, event: LogEvent) -> Self:
        match event["kind"]:
            case "phase":
                earlier = _PHASES[: _PHASES.index(event["name"])]
                return replace(self, phase=event["name"], seen=(self.seen | {self.phase}) & set(earlier))
            case "ticket.started":
                return replace(self, ticket=f"#{event.get('ticket')} {describe(event)}", steps=())
            case "ticket.done":
                return replace(self, ticket="", steps=())
            case "agent.done":
                cost = self.cost_usd + (event.get("cost_usd") or 0)
                return replace(self, cost_usd=cost, estimated=self.estimated or bool(event.get("estimated")))
            case "agent.prompt" | "agent.step":
                return replace(self, steps=(*self.steps[-2:], describe(event)))
        return self

    def panel(self, repo: str) -> Panel:
        phases = Text(" ").join(self._mark(phase) for phase in _PHASES)
        rows = [Text(step, "dim") for step in self.steps]
        if self.ticket:
            rows.insert(0, Text(self.ticket, "bold"))
        for row in rows:
            row.no_wrap, row.overflow = True, "ellipsis"
        elapsed = timedelta(seconds=int(time.monotonic() - self.began))
        return Panel(
            Group(phases, *rows),
            title=Text(f"Otto · {one_line(repo)}"),
            title_align="left",
            subtitle=Text(f"{elapsed} · {money(self.cost_usd, self.estimated)}"),
            subtitle_align="right",
            border_style="cyan",
        )

    def _mark(self, phase: str) -> Text:
        if phase == self.phase:
            return Text.assemble((f"[{phase}]", "bold cyan"))
        return Text.assemble((phase, "green" if phase in self.seen else "dim"))


class LivePanels(Live):
    """One panel for each repository at work, below a scrolling list of what has happened."""

    def __init__(self, stream: TextIO) -> None:
        self._runs: dict[str, _RunState] = {}
        console = Console(file=stream, force_terminal=True, highlight=False)
        super().__init__(console=console, transient=True, redirect_stdout=False)

    def show(self, event: LogEvent) -> None:
        repo = event["repo"]
        self._runs[repo] = self._runs.get(repo, _RunState()).after(event)
        if event["kind"] not in _PANEL_ONLY:
            place = one_line(repo) if len(self._runs) > 1 else ""
            if event.get("ticket"):
                place += f"#{event['ticket']}"
            line = Text.assemble((f"{datetime.fromtimestamp(event['at']):%H:%M:%S} ", "dim"))
            if place:
                line.append(f"{place} ", "bold")
            line.append(describe(event), _STYLES[tone(event)])
            self.console.print(line)
        if event["kind"] == "run.ended":
            del self._runs[repo]

    def get_renderable(self) -> Group:
        return Group(*(run.panel(repo) for repo, run in self._runs.copy().items()))
