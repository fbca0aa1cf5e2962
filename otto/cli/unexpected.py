"""An unexpected error outside a run, where there is no run's log to keep its traceback."""

import os

from otto.agents import choose
from otto.cli.settings import Home
from otto.journal.log import log_error
from otto.ports import Clock
from otto.rules.secrets import Secrets


def keep_traceback(error: BaseException, clock: Clock) -> str:
    """Write it to a log of its own. Returns what to tell the user."""
    # The settings may be what failed, so any variable but a path is taken for a secret.
    values = [value for value in os.environ.values() if not os.path.exists(value)]  # noqa: PTH110 - never raises
    secrets = Secrets([*values, *choose.secrets(os.environ)])
    return log_error(Home().otto_home, error, clock=clock, redact=secrets.redact)
