"""`otto doctor`: try all that a run needs, without paying for a model or changing anything on GitHub."""

import os
import re
import shutil
import tempfile
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from otto.agents import choose
from otto.agents.command import script_of
from otto.cli import app_link
from otto.cli.notify import Notifier
from otto.cli.rehearsal import rehearse
from otto.cli.settings import Settings, load
from otto.cli.survey import NoJournal
from otto.cli.wiring import Connection, Toolbox
from otto.github import ci
from otto.loop.house import House
from otto.loop.obstacles import Obstacles
from otto.model.errors import OttoError, Outage, Refused, UsageError, exit_code
from otto.model.jobs import Place, ProcessSpec
from otto.model.policy import AgentPolicy, Policy
from otto.ports import Clock
from otto.rules import policy as policy_rules
from otto.rules import refusals
from otto.rules.refusals import SAMPLE_BRANCH, Push
from otto.sandbox import open_sandbox
from otto.text.clean import plain
from otto.text.commit import Wording
from otto.workspace import command
from otto.workspace.push import admit
from otto.workspace.scratch import scratch

_SAMPLE_TITLE = "Add a cart"
_INVALID = re.compile("Validation Failed|Invalid request")


class Limitation(Exception):
    """Otto can work, but does less than it could."""


def main(arguments: Namespace, clock: Clock) -> int:
    settings, code = load(arguments.env_file), 0
    for repo in settings.repositories(arguments.repo):
        print(repo)
        with Checkup(settings, repo, clock) as checkup:
            code = max(code, checkup.run())
    print("Otto cannot work yet: see what FAILED." if code else "Otto is ready.")
    return code


class Checkup(ExitStack):
    """Each check returns what it saw, or raises an error that holds the remedy."""

    def __init__(self, settings: Settings, repo: str, clock: Clock) -> None:
        super().__init__()
        self.settings, self.repo, self.clock = settings, repo, clock
        self.policy = Policy()  # the defaults, until the repository's own is read
        self.redact: Callable[[str], str] = str
        self.passed: set[str] = set()

    def run(self) -> int:
        """Print a line for each check. Returns the exit status."""
        code = 0
        for name, check, needs in self._checks():
            if missing := [need for need in needs if need not in self.passed]:
                self._print("-", name, f"Not tried without: {', '.join(missing)}.")
                continue
            try:
                seen = check()
            except Limitation as limitation:
                self._print("note", name, str(limitation))
            except (OttoError, OSError) as error:
                self._print("FAILED", name, str(error))
                code = max(code, exit_code(error))
            else:
                self._print("ok", name, seen)
                self.passed.add(name)
        return code

    def _checks(self) -> Iterator[tuple[str, Callable[[], str], Sequence[str]]]:
        """Each one's name, its function, and the checks that must have passed before it."""
        yield "git", self._git, []
        yield "token", self._token, []
        yield "name", self._name, ["token"]
        yield "policy", self._policy, ["token"]
        yield "push", self._push, ["git", "token"]
        yield "issues", self._issues, ["token"]
        yield "pulls", self._pulls, ["token", "push"]
        yield "rules", self._rules, ["git", "policy"]
        yield "signing", self._signing, ["git", "policy"]
        yield "style", self._style, ["git", "policy"]
        yield "ci", self._ci, ["git", "policy"]
        yield "checks", self._red_checks, ["git", "token"]
        yield "sandbox", self._sandbox, []
        has_a_cli = any(shutil.which(name) for name in choose.CLIS)
        yield "agent", self._agent, [] if has_a_cli else ["policy"]
        yield "gates", self._gates, ["git", "policy", "sandbox"]
        if self.settings.otto_notify_url:
            yield "notify", self._notify, []

    def _print(self, mark: str, name: str, text: str) -> None:
        text = textwrap.indent(self.redact(plain(text)), " " * 19).strip()
        print(f"  {mark:<8}{name:<9}{text}", flush=True)

    def _git(self) -> str:
        return command.run("version", cwd=Path("/")).out.decode(errors="replace")

    def _token(self) -> str:
        self.connection = self.enter_context(Connection(self.settings, self.repo, self.clock))
        self.redact, self.client = self.connection.secrets.redact, self.connection.github.client
        self.client.deadline = self.clock.time()  # a person is waiting
        self.repository, _ = self.connection.github.backlog(policy_rules.FILES)
        self.tools = Toolbox(self.connection, self.repository, self.policy, NoJournal())
        return f"Reads {self.repository.name} as {self.repository.login}."

    def _policy(self) -> str:
        root, branch = self.repository.root, self.repository.default_branch
        self.policy = self.tools.policy = policy_rules.load(root, self.repository.files, {})
        if policy_rules.FILE in root:
            return f"otto.toml on {branch}."
        return f"Detected: {branch} has no otto.toml."

    def _tip(self, branch: str) -> str:
        if not (tips := self.tools.workspace.fetch(f"refs/heads/{branch}")):
            raise UsageError(f"There is no branch `{branch}`. Correct `base` in otto.toml.")
        return tips.popitem()[1]

    def _push(self) -> str:
        """GitHub decides on access in the handshake, and a dry run ends there."""
        mirror = self.tools.workspace
        refspecs = admit({"refs/otto/doctor": self._tip(self.repository.default_branch)}, ())
        tried = mirror.remote.run(
            "push", "--dry-run", "--", mirror.remote.url, *refspecs, cwd=mirror.repository.path, timeout=60
        )
        if tried.code:
            raise Outage(f"The token needs Contents: write, and its user write access.\n{tried.err}")
        return "The token may push."

    def _issues(self) -> str:
        """GitHub checks the permission first, and only then finds the request invalid."""
        if "push" not in self.passed or not self.client.login.may_write("issues"):
            try:
                self.client.write("POST", "/issues", {"title": ""}, look=None)
            except OttoError as error:
                if not (isinstance(error, Refused) and _INVALID.search(str(error))):
                    raise Outage(f"{error} Turn Issues on, and give the token Issues: write.") from None
        return "The token has Issues: write."

    def _pulls(self) -> str:
        if reason := self.connection.github.pull_refusal():
            raise Outage(reason)
        return "The token has Pull requests: write."

    @property
    def _obstacles(self) -> Obstacles:
        return Obstacles(self.connection.github, self.tools.workspace, self.repository, self.policy)

    @property
    def _house(self) -> House:
        return House(self.connection.github, self.tools.workspace, self.repository, self.policy)

    def _name(self) -> str:
        login = self.repository.login
        if login.endswith("[bot]"):
            return f"Otto writes as {login}, so people are notified of its drafts and can approve them."
        is_organization = app_link.of_an_organization(self.connection)
        raise Limitation(
            f"Otto writes as {login}. If that is you, GitHub notifies you of none of its drafts and "
            "questions, and lets you neither approve a draft nor request changes.\n"
            + app_link.advice(self.settings, self.repository.name, is_organization)
        )

    def _signing(self) -> str:
        workspace, base = self.tools.workspace, self.policy.base_of(self.repository)
        if operator := workspace.signer():
            self._house.try_the_key(self._tip(base))
            return f"Your git signs Otto's commits, with {operator} as their committer."
        return (
            "GitHub signs Otto's commits." if self._house.signer(base) else "Otto's commits are not signed."
        )

    def _wording(self) -> Wording:
        base = self.policy.base_of(self.repository)
        style = self._house.style(self._tip(base), base)
        return self._house.wording(style, 1, "feature", self.policy.agent.name or "agent")

    def _style(self) -> str:
        wording = self._wording()
        sources = ["otto.toml"] if self.policy.title else wording.style.sources
        why = f", going by {', '.join(sources)}" if sources else ""
        return f"A title looks like `{wording.title([_SAMPLE_TITLE])}`{why}."

    def _rules(self) -> str:
        obstacles, signer = self._obstacles, self._house.signer(self.policy.base_of(self.repository))
        push = Push(SAMPLE_BRANCH, self.repository.email, None, signer=signer)
        reasons = [
            refusals.of_the_repository(self.repository),
            obstacles.to_the_push(push),
            obstacles.to_the_draft(signs=bool(signer)),
        ]
        if any(reasons):
            raise Outage("\n".join(filter(None, reasons)))
        if reason := obstacles.to_the_push(replace(push, message=self._wording().message([_SAMPLE_TITLE]))):
            raise Limitation(f"A ticket is skipped unless its title satisfies a rule.\n{reason}")
        return "No rule that Otto can see would refuse its branch or its draft."

    def _ci(self) -> str:
        base = self.policy.base_of(self.repository)
        tips = self._tip(base), self._tip(self.repository.default_branch)
        if reason := self._obstacles.in_ci(*tips, SAMPLE_BRANCH, base, draft=True):
            raise Outage(reason)
        accepted = f", apart from {', '.join(self.policy.ci_secrets)}" if self.policy.ci_secrets else ""
        return f"No workflow that Otto would start gives a secret to the agent's code{accepted}."

    def _red_checks(self) -> str:
        if lacking := ci.unreadable(self.client, self._tip(self.repository.default_branch)):
            raise Limitation(
                "Otto will miss red CI on its drafts, and so will not repair it. "
                f"Give the token read access to {' and '.join(lacking)}."
            )
        return "The token can see red CI."

    def _sandbox(self) -> str:
        settings = self.settings
        self.sandbox = open_sandbox(
            settings.otto_sandbox,
            environ=os.environ,
            hidden=settings.hidden,
            services=settings.otto_services,
            open_network=self.policy.network.open,
        )
        settings.otto_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.scratch = self.enter_context(scratch(settings.otto_home / "work"))
        self._start(["sh", "-c", ":"], "Nothing starts in the sandbox. See docs/sandbox.md.")
        if self.sandbox.name == "none":
            return "None: the agent can read whatever you can."
        return self.sandbox.name

    def _agent(self) -> str:
        agents = dict.fromkeys(policy_rules.every_agent(self.policy).values())
        return "\n".join(dict.fromkeys(map(self._one_agent, agents)))

    def _one_agent(self, agent: AgentPolicy) -> str:
        name = agent.name or choose.first_on_path(os.environ)
        if problem := choose.diagnose(agent, os.environ):
            raise Outage(problem)
        if (script := script_of(agent)) and not self._exists(script):
            raise Outage(f"The agent's script {script} is missing. Correct `command` in otto.toml.")
        for variable in (*self.settings.otto_agent_env, *self.settings.otto_gate_env):
            if variable not in os.environ:
                raise UsageError(
                    f"OTTO_AGENT_ENV or OTTO_GATE_ENV names {variable}, which is not set. Set it."
                )
        program = agent.command[0] if name == "command" else name
        if "sandbox" not in self.passed or "/" in program:  # a path is the repository's, or lent to each call
            return f"{program} was not started."
        if name != "command":
            return rehearse(agent, self.sandbox, self.clock, self.scratch)
        remedy = (
            f"{program} does not start in the sandbox. Install it where docs/sandbox.md says a job can see."
        )
        return self._start(["sh", "-c", 'command -v "$0"', program], remedy)  # starting it might spend

    def _exists(self, script: str) -> bool:
        if script.startswith("/"):
            return Path(script).exists()
        tip = self._tip(self.policy.base_of(self.repository))
        return self.tools.workspace.read(tip, os.path.normpath(script)) is not None

    def _start(self, argv: Sequence[str], remedy: str) -> str:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        place, output = Place(folder / "work", folder / "home"), folder / "output"
        place.path.mkdir()
        place.home.mkdir()
        finished = self.sandbox.run(ProcessSpec(argv, place, frozenset(), 60, output))
        said = output.read_text(errors="replace").strip()[-1000:]
        if finished.code:
            raise Outage(f"{remedy}\n{said}")
        return said.rpartition("\n")[2]

    def _gates(self) -> str:
        base = self.policy.base_of(self.repository)
        if failed := self.tools.gates.check_base(self._tip(base)):
            raise Outage(
                f"{failed.name}: `{failed.command}` exits {failed.code}. "
                f"Make it pass on {base}, or correct it in otto.toml.\n{failed.output}"
            )
        policy = self.tools.policy  # by now with the commands that were detected
        ran = ["setup", *policy.gates] if policy.setup else policy.gates
        lines = [f"Green on {base}: {', '.join(ran)}."]
        if not self.policy.gates:
            lines.append(f"Detected the test command `{policy.gates['test']}`.")
        return "\n".join([*lines, *(f"Left out. {each}" for each in self.tools.left_out)])

    def _notify(self) -> str:
        Notifier(["url"], self.settings)
        return "Apprise knows the URL. Nothing was sent."
