"""Where the adapters meet the loop."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from otto.cli.secrets import known_secrets
from otto.cli.settings import Settings
from otto.github.api import Api
from otto.github.client import Client
from otto.github.login import AppLogin, Login
from otto.loop.preflight import preflight
from otto.loop.run import Run
from otto.model.errors import UsageError
from otto.model.options import Options
from otto.model.policy import Policy
from otto.model.tickets import Repository
from otto.ports import Agents, Clock, Journal, Sandbox
from otto.rules import markers
from otto.sandbox import open_sandbox
from otto.workspace.lease import GitLease
from otto.workspace.mirror import Mirror
from otto.workspace.scratch import scratch

if TYPE_CHECKING:
    from otto.cli.gates import GatesMaker
    from otto.gates.gates import Gates


class Connection(ExitStack):
    """One repository, reached with the operator's credentials. On exit, the working files go."""

    def __init__(self, settings: Settings, repo: str, clock: Clock) -> None:
        super().__init__()
        self.settings, self.clock = settings, clock
        self.secrets = known_secrets(settings)
        if key := settings.app_key():
            login: Login = AppLogin(
                settings.otto_app_id, key, settings.github_api_url, repo, clock, self.secrets.add
            )
        else:
            login = Login(settings.token())
            self.secrets.add(login.token)
        self.github = Api(Client(settings.github_api_url, repo, login, clock, self.secrets.redact))

    def preflight(self, journal: Journal, options: Options) -> Run:
        def outfit(repository: Repository, policy: Policy) -> Toolbox:
            self.toolbox = Toolbox(self, repository, policy, journal)
            return self.toolbox

        return preflight(self.github, journal, self.clock, self.secrets, options, outfit)


@dataclass
class Toolbox:
    """The loop's Tools. Each is made when it is first needed."""

    connection: Connection
    repository: Repository
    policy: Policy  # without [gates] in otto.toml, the first use of `gates` completes it
    journal: Journal
    left_out: tuple[str, ...] = ()  # what the detected commands do not check

    @cached_property
    def _folder(self) -> Path:
        name = f"{self.repository.name.replace('/', '--')}-{markers.digest(self.repository.url)[:8]}"
        return self.connection.settings.otto_home / "repos" / name

    @cached_property
    def scratch(self) -> Path:
        self.connection.settings.otto_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.connection.enter_context(scratch(self.connection.settings.otto_home / "work"))

    @cached_property
    def workspace(self) -> Mirror:
        login, repository = self.connection.github.client.login, self.repository
        author = (repository.login, repository.email)
        mirror = Mirror(
            self._folder / "mirror",
            self.scratch,
            f"{repository.url}.git",
            lambda: login.token,
            author,
            self.connection.clock,
            login.renew,
            for_reading=login.for_reading,
        )
        self.connection.callback(mirror.close)
        return mirror

    @cached_property
    def lease(self) -> GitLease:
        connection, seconds = self.connection, self.connection.settings.otto_lease_seconds
        never = (self.repository.default_branch, self.policy.base_of(self.repository))
        return GitLease(self.workspace, seconds=seconds, now=connection.github.now, never=never)

    @cached_property
    def sandbox(self) -> Sandbox:
        settings = self.connection.settings
        return open_sandbox(
            settings.otto_sandbox,
            environ=os.environ,
            hidden=settings.hidden,
            services=settings.otto_services,
            open_network=self.policy.network.open,
            repository=self._folder,
        )

    @cached_property
    def _maker(self) -> "GatesMaker":
        # Imported late, so that a dry run or an idle poll does not load tree-sitter.
        from otto.cli.gates import GatesMaker

        maker = GatesMaker(
            settings=self.connection.settings,
            workspace=self.workspace,
            sandbox=self.sandbox,
            journal=self.journal,
            secrets=self.connection.secrets,
            clock=self.connection.clock,
            cache=self._folder / "gates",
            scratch=self.scratch,
        )
        self.connection.callback(maker.close)
        return maker

    @cached_property
    def gates(self) -> "Gates":
        if not self.policy.gates:
            self.policy, self.left_out = self._maker.complete(self.policy, self._tip_of_the_base())
        return self._maker.gates_for(self.policy, self.left_out)

    def _tip_of_the_base(self) -> str:
        branch = self.policy.base_of(self.repository)
        if not (tips := self.workspace.fetch(f"refs/heads/{branch}")):
            raise UsageError(f"{self.repository.name} has no branch `{branch}`. Correct `base` in otto.toml.")
        return tips.popitem()[1]

    @cached_property
    def agents(self) -> Agents:
        return self._maker.agents_for(self.policy)

    def free_bytes(self) -> int:
        return int(min(psutil.virtual_memory().available, psutil.disk_usage(str(self.scratch)).free))
