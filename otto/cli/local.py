"""What `otto prove` and `otto init` share: gates on commits of the user's clone, with progress on stderr."""

import os
import sys
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from typing import Any

from otto.cli.gates import GatesMaker
from otto.cli.secrets import known_secrets
from otto.cli.settings import Settings
from otto.cli.unexpected import keep_traceback
from otto.journal.words import describe
from otto.model.events import EventKind
from otto.model.policy import Policy
from otto.ports import Clock
from otto.rules import markers
from otto.sandbox import open_sandbox
from otto.text import proof_report
from otto.workspace.clone import Clone
from otto.workspace.scratch import scratch

_SHOWN = ("check", "note", "agent.step", "agent.done")


class LocalProgress:
    """The journal. It keeps no log, and says on stderr what is tried and how each command ended."""

    def __init__(self, settings: Settings) -> None:
        self.secrets = known_secrets(settings)

    def emit(self, kind: EventKind, **fields: Any) -> None:
        if kind in _SHOWN:
            say(self.secrets.redact(f"  {describe({'kind': kind, **fields})}"))

    def unexpected(self, error: BaseException) -> str:
        return keep_traceback(error, time)


class LocalGates(ExitStack):
    """On exit, the working files go."""

    def __init__(self, settings: Settings, clone: Clone, commits: Collection[str], clock: Clock) -> None:
        super().__init__()
        self._settings, self._clone, self._commits, self._clock = settings, clone, commits, clock
        self._makers: dict[bool, GatesMaker] = {}
        self.journal = LocalProgress(settings)

    def __enter__(self) -> "LocalGates":
        self._settings.otto_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as stack:
            self.scratch = stack.enter_context(scratch(self._settings.otto_home / "work"))
            self.workspace = stack.enter_context(closing(self._clone.mirror(self.scratch, self._commits)))
            self.push(stack.pop_all())
        return self

    def maker(self, policy: Policy) -> GatesMaker:
        """Which sandboxes will do depends on whether the policy limits the network."""
        settings, is_open = self._settings, policy.network.open
        if is_open not in self._makers:
            sandbox = open_sandbox(
                settings.otto_sandbox,
                environ=os.environ,
                hidden=[*settings.hidden, self._clone.root],
                services=settings.otto_services,
                open_network=is_open,
            )
            cache = settings.otto_home / "repos" / f"clone-{markers.digest(str(self._clone.root))}" / "gates"
            self._makers[is_open] = GatesMaker(
                settings=settings,
                workspace=self.workspace,
                sandbox=sandbox,
                journal=self.journal,
                secrets=self.journal.secrets,
                clock=self._clock,
                cache=cache,
                scratch=self.scratch,
            )
            self.callback(self._makers[is_open].close)
        for other in self._makers.values():
            if other is not self._makers[is_open]:
                other.close()
        return self._makers[is_open]


def say(text: str) -> None:
    print(proof_report.for_a_terminal(text).rstrip(), file=sys.stderr, flush=True)
