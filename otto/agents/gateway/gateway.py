"""The gateway for one call of an agent, from its start until the bill."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack

from otto.agents.gateway.account import Account
from otto.agents.gateway.faults import Fault
from otto.agents.gateway.prices import Prices
from otto.agents.gateway.relay import Relay
from otto.agents.gateway.server import serving
from otto.agents.gateway.service import Service
from otto.model.jobs import Allowance
from otto.model.policy import AgentPolicy
from otto.ports import Clock

PATIENCE = 240  # seconds; most CLIs give up on a request after five minutes


class Gateway(ExitStack):
    def __init__(
        self,
        service: Service,
        policy: AgentPolicy,
        allowance: Allowance,
        *,
        web: bool,
        clock: Clock,
        note: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.placeholder = f"otto-{secrets.token_hex(16)}"
        self.account = Account(allowance, Prices(service.provider, policy.usd_per_million))
        self.relay = Relay(
            service,
            self.account,
            placeholder=self.placeholder,
            patience=min(PATIENCE, policy.stall / 2),
            clock=clock,
            note=note,
        )
        self.callback(self.relay.close)
        self.callback(self.account.close)
        self.address = self.enter_context(serving(self.relay, self.placeholder, web=web))

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def fault(self, *, cli_failed: bool) -> Fault | None:
        """What ended the call on the service's side. An error that the CLI got over does not count."""
        self.account.settle()
        return self.relay.last_fault() if cli_failed and not self.relay.capped else None
