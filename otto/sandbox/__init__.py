"""Where untrusted programs run: the agent, `setup` and the gates (promise 8). See docs/sandbox.md."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from otto.model.errors import UsageError
from otto.sandbox.base import Unconfined
from otto.sandbox.bubblewrap import Bubblewrap
from otto.sandbox.srt import Srt
from otto.sandbox.user import OtherUser

KINDS = {kind.name: kind for kind in (Bubblewrap, Srt, OtherUser, Unconfined)}


def open_sandbox(
    kind: str,
    *,
    environ: Mapping[str, str],
    hidden: Sequence[Path],
    services: Sequence[str] = (),
    open_network: bool = False,
    repository: Path | None = None,
) -> Unconfined:
    """The sandbox that OTTO_SANDBOX names. Raises UsageError, with a remedy, if it cannot work here.

    With `open_network`, which is the policy's `network.open`, it need not be able to limit the network.
    `repository` is Otto's folder for the repository whose jobs these are.
    """
    name = kind.strip().lower() or "auto"
    if name == "auto":
        name = "srt" if sys.platform == "darwin" else "bwrap"
    if name not in KINDS:
        raise UsageError(f"OTTO_SANDBOX is {kind!r}. It must be one of: auto, {', '.join(KINDS)}.")
    sandbox = KINDS[name](environ, hidden, services, repository)
    if not open_network:
        sandbox.check_network()
    return sandbox


def available() -> bool:
    """Whether this machine has a sandbox that Otto would use by default."""
    try:
        open_sandbox("auto", environ=os.environ, hidden=())
    except UsageError:
        return False
    return True
